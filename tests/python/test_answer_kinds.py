"""Several answers, numbers and scales: against known truths and against PyMC."""

import json

import numpy as np
import polars as pl
import pytest
from building import EXAMPLES, ROOT, mrpw_build, read_text, write_study
from scipy.special import expit, softmax

STUDY = """
name: kinds
surveys: [{name: s, path: survey.csv}]
questions:
  - {name: party, column: party, answers: {a: 0, b: 1, c: 2}}
  - {name: reordered, column: party, answers: {c: 2, a: 0, b: 1}}
  - {name: agree, column: agree, ordered: true, answers: {one: 0, two: 1, three: 2, four: 3}}
  - {name: rating, column: rating, numeric: {min: -100, max: 200}}
  - {name: i0, column: i0, <<: &item {positive: 1, negative: 0, geographies: []}}
  - {name: i1, column: i1, <<: *item}
  - {name: i2, column: i2, <<: *item}
  - {name: i3, column: i3, <<: *item}
  - {name: i4, column: i4, <<: *item}
scales: [{name: score, questions: [i0, i1, i2, i3, i4], rises_with: i0}]
geographies: [{name: g, frame: {path: frame.csv}, areas: {path: areas.csv}}]
model: {formula: x + sex + (1 | area)}
"""
SLOPES, INTERCEPTS = np.array([1.5, -1.0, 2.0, 0.8, -1.3]), np.array([0.0, 0.5, -1.0, 1.0, 0.3])


def simulate(folder, areas, size, text=STUDY):
    rng = np.random.default_rng(8)
    x, area, sex = rng.normal(size=areas), rng.integers(0, areas, size), rng.integers(0, 2, size)

    def effect():
        return (0.3 * x + rng.normal(0, 0.3, areas))[:, None] + [0, 0.4]

    def choice(chances):
        return (rng.random(size)[:, None] > chances[area, sex].cumsum(axis=1)).sum(axis=1)

    party = softmax(np.stack([0 * effect(), effect() - 1, -effect() - 0.5], axis=2), axis=2)
    agree = np.diff(expit(np.array([-50, -1, 0, 1.2, 50]) - effect()[..., None]), axis=2)
    rating, latent = 50 + 20 * effect(), effect()
    scores = latent[area, sex] + rng.normal(size=size)
    items = rng.binomial(1, expit(scores[:, None] * SLOPES + INTERCEPTS)).astype(float)
    items[rng.random(items.shape) < 0.15] = np.nan
    survey = pl.DataFrame(
        {
            "area_id": area,
            "sex": sex,
            "party": choice(party),
            "agree": choice(agree),
            "rating": rating[area, sex] + rng.normal(0, 20, size),
            **{f"i{j}": column for j, column in enumerate(items.T)},
        }
    )
    frame = pl.DataFrame(
        {"area_id": np.repeat(np.arange(areas), 2), "sex": np.tile([0, 1], areas), "count": 50}
    )
    study = write_study(
        folder,
        text,
        survey_csv=survey.fill_nan(None),
        frame_csv=frame,
        areas_csv=pl.DataFrame({"area_id": np.arange(areas), "x": x}),
    )
    spread = np.sqrt(1 + latent[area, sex].var())
    truths = {
        "party": party,
        "agree": agree,
        "rating": rating[..., None],
        "score": (latent[..., None] - latent[area, sex].mean()) / spread,
    }
    return (
        mrpw_build(study, folder / "out").succeeded(),
        {k: v.mean(axis=1) for k, v in truths.items()},
        survey,
        x,
        spread,
    )


def published(build, name, column):
    """Areas by answers."""
    if name == "score":
        rows = build.table("scale_estimates").with_columns(answer_number=1)
    else:
        rows = build.table("estimates", question=name).join(
            build.table("questions"), on=["question", "answer"]
        )
    rows = rows.sort(pl.col("area_id").cast(int), "answer_number")
    return rows[column].to_numpy().reshape(rows["area_id"].n_unique(), -1)


@pytest.fixture(scope="module")
def large(folder):
    return simulate(folder, 600, 24_000)


@pytest.mark.parametrize("name", ["party", "agree", "rating", "score"])
def test_the_truth_is_recovered_and_covered(large, name):
    build, truths, *_ = large
    estimate, lower, upper = (
        published(build, name, column) for column in ("estimate", "lower_90", "upper_90")
    )
    assert np.corrcoef(estimate[:, 0], truths[name][:, 0])[0, 1] > 0.5
    assert abs(estimate - truths[name]).mean() < published(build, name, "sd").mean()
    assert 0.85 <= ((lower < truths[name]) & (truths[name] < upper)).mean() <= 0.95


def test_shares_add_up_in_every_draw_and_the_study_s_order_is_of_no_account(large):
    build = large[0]
    draws = np.array(
        build.table("estimate_draws", question="agree", area_id="3")["draws"].to_list()
    )
    assert draws.sum(axis=0) == pytest.approx(1, abs=1e-6)
    assert published(build, "reordered", "estimate")[:, [1, 2, 0]] == pytest.approx(
        published(build, "party", "estimate"), abs=0.01
    )
    chains = [
        build.table("coefficients", fit_id=f"{name} @ g")["term"].to_list()
        for name in ("party", "reordered")
    ]
    assert chains[0] == chains[1]


def test_the_items_parameters_are_recovered(large):
    build, *_, spread = large
    items = build.table("scale_items")
    assert (
        abs(items["discrimination"].to_numpy() - SLOPES * spread)
        < 3.5 * items["discrimination_sd"].to_numpy()
    ).all()


def test_each_kind_agrees_with_an_independent_pymc_model(tmp_path):
    build = simulate(tmp_path, 12, 700)[0]
    figures = json.loads((ROOT / "tests/python/from_pymc/answer_kinds.json").read_text())
    for name in ("party", "agree", "rating", "score"):
        mean, sd = (np.array(figures[name][each]) for each in ("mean", "sd"))
        assert (abs(published(build, name, "estimate") - mean) / sd).mean() < 0.12, name
        assert 0.9 < np.median(published(build, name, "sd") / sd) < 1.1, name


def test_london_s_parties_beat_raw_means(real_data, tmp_path):
    build = mrpw_build(
        EXAMPLES / "london2016_parties.yml", tmp_path, real_data / "london2016"
    ).succeeded()
    votes = (
        pl.read_csv(real_data / "london2016/results_2016.csv")
        .drop("DNV_counts_2016")
        .unpivot(index="ONSCode")
    )
    truth = votes.select(
        area_id="ONSCode",
        answer=pl.col("variable").str.strip_suffix("_counts_2016"),
        truth=pl.col("value") / pl.sum("value").over("ONSCode"),
    )
    both = (
        build.table("estimates", question="party")
        .join(truth, on=["area_id", "answer"])
        .drop_nulls("direct_estimate")
    )
    errors = both.group_by("answer").agg(
        (pl.col("estimate", "direct_estimate") - pl.col("truth")).abs().mean()
    )
    assert errors.height == 6
    assert errors["estimate"].mean() < 0.85 * errors["direct_estimate"].mean()
    # The survey has too few Conservatives throughout, which no pooling can mend.
    assert set(errors.filter(pl.col("estimate") >= pl.col("direct_estimate"))["answer"]) <= {"Con"}
    wins = (
        build.table("election_estimates")
        .group_by("area_id")
        .agg(pl.sum("win_probability", "vote_share"))
    )
    assert wins.drop("area_id").to_numpy() == pytest.approx(1, abs=1e-5)


def test_ideology_tracks_the_published_scores(real_data, tmp_path):
    build = mrpw_build(
        EXAMPLES / "ces2016_ideology.yml", tmp_path, real_data / "us2016"
    ).succeeded()
    for geography, least in [("cd", 0.88), ("sldu", 0.81)]:
        scores = read_text(real_data / f"us2016/{geography}_published_ideology.csv")
        both = build.table("scale_estimates", geography=geography).join(scores, on="area_id")
        assert np.corrcoef(both["estimate"], both["ideology"])[0, 1] >= least
