"""Turnout from counts of votes, impossible counts, and false recall."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, run, write_study
from scipy.special import expit

import mrp_warehouse as mrp
from mrp_warehouse.errors import InputError
from mrp_warehouse.poststratification.turnout import are_vote_counts, find_impossible_counts

AREA_COUNT, AREA_POPULATION = 40, 20_000
LEVELS = np.array(["dem", "rep", "other", "none"])
OPINIONS = np.array([0.8, 0.1, 0.5, 0.85])
AREAS = [f"d{index:02}" for index in range(AREA_COUNT)]
FRAME = pl.DataFrame({"area": AREAS, "count": AREA_POPULATION})
FORMULA = "(1 | vote) + (1 | area)"


def simulate_poll(response_rates=(1, 1, 1, 1), false_recall_rate=0.0):
    """Return a survey, each area's counts by level, and its true opinion.

    At `false_recall_rate`, Democrats who say no recall a Republican vote.
    """
    rng = np.random.default_rng(0)
    turnout, lean = rng.uniform(0.4, 0.7, AREA_COUNT), expit(rng.normal(0, 0.5, AREA_COUNT))
    shares = np.column_stack(
        [0.9 * turnout * lean, 0.9 * turnout * (1 - lean), 0.1 * turnout, 1 - turnout]
    )
    rates = (shares * response_rates).ravel()
    area, vote = np.divmod(rng.choice(len(rates), 8000, p=rates / rates.sum()), len(LEVELS))
    answers = rng.binomial(1, OPINIONS[vote])
    is_misreported = (vote == 0) & (answers == 0) & (rng.random(len(vote)) < false_recall_rate)
    survey = pl.DataFrame(
        {"area": np.array(AREAS)[area], "vote": LEVELS[vote + is_misreported], "answer": answers}
    )
    counts = pl.DataFrame((shares * AREA_POPULATION).round(), [*map(str, LEVELS)], orient="row")
    return survey, counts.with_columns(area=pl.Series(AREAS)), shares @ OPINIONS


def split_frame(survey, votes, **keys):
    return mrp.split_frame(
        FRAME, "(1 | area)", survey, "vote", area="area", votes=votes, non_voters="none", **keys
    )


def count_people(split, *levels):
    rows = split.shares.filter(pl.col("vote").is_in(levels))
    return rows.group_by("area").agg(pl.sum("population")).sort("area")["population"].to_numpy()


@pytest.mark.parametrize("parties", [["dem", "rep"], ["dem", "rep", "other"]])
def test_vote_counts_set_turnout(parties):
    survey, counts, truth = simulate_poll(response_rates=(3, 3, 3, 1))
    split = split_frame(survey, counts.select("area", *parties))
    expected = counts.select(pl.sum_horizontal(parties)).to_series().to_numpy()
    assert count_people(split, *parties) == pytest.approx(expected, rel=0.01)
    estimate = mrp.poststratify(mrp.fit(FORMULA, survey, "answer"), split)["estimate"].item()
    assert estimate == pytest.approx(truth.mean(), abs=0.012)


def test_row_of_percentages_among_counts_does_not_set_turnout():
    survey, counts, _ = simulate_poll()
    votes = counts.select("area", "dem", "rep")
    votes[0, "dem"] = 55.8
    votes[0, "rep"] = 44.2
    split = split_frame(survey, votes)
    democrats, republicans, non_voters = (
        count_people(split, level)[0] for level in ("dem", "rep", "none")
    )
    assert non_voters == pytest.approx(counts[0, "none"], abs=0.08 * AREA_POPULATION)
    assert democrats / (democrats + republicans) == pytest.approx(0.558, abs=0.002)


def test_percentages_leave_turnout_to_survey():
    survey, counts, _ = simulate_poll(response_rates=(3, 3, 3, 1))
    percentages = counts.select(
        "area", pl.col("dem", "rep") * 100 / (pl.col("dem") + pl.col("rep"))
    )
    non_voters = count_people(split_frame(survey, percentages), "none")
    expected = (survey["vote"] == "none").mean()
    assert non_voters.mean() / AREA_POPULATION == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("votes", "populations", "expected"),
    [
        ([600, 500], [1000, 1000], True),
        ([600, np.nan], [1000, 1e9], True),
        ([99.9, 100.1], [150, 200], False),
        ([0.97, 1.0], [1000, 1000], False),
        ([300, 350], [600_000, 700_000], False),
    ],
)
def test_are_vote_counts(votes, populations, expected):
    assert are_vote_counts(np.array(votes), np.array(populations)) == expected


def test_find_impossible_counts_allows_only_local_undercounts():
    populations = np.array([460, 30_000, 30_000, 1e6])
    assert find_impossible_counts(np.array([520, 33_000, 45_000, 5e5]), populations).tolist() == [
        False, False, True, False,
    ]  # fmt: skip
    assert find_impossible_counts(1.1 * populations, populations).all()


def test_split_frame_refuses_more_votes_than_people():
    survey, counts, _ = simulate_poll()
    counts[3, "dem"] = 90_000
    with pytest.raises(InputError, match="more votes than the frame has people in 'd03'"):
        split_frame(survey, counts.select("area", "dem", "rep"))


def test_interval_covers_false_recall_without_moving_estimate():
    survey, counts, truth = simulate_poll(false_recall_rate=0.5)
    fit, votes = mrp.fit(FORMULA, survey, "answer"), counts.drop("none")
    split = split_frame(survey, votes)
    default, exact = (
        mrp.poststratify(fit, frame).row(0, named=True)
        for frame in (split, split_frame(survey, votes, reported_exactly=True))
    )
    assert default["lower_90"] < truth.mean() < exact["lower_90"]
    assert default["estimate"] == pytest.approx(exact["estimate"], abs=0.001)
    voters = survey.filter(pl.col("vote") != "none")
    expected = (voters["vote"] == "dem").mean() - counts["dem"].sum() / votes.drop(
        "area"
    ).sum_horizontal().sum()
    assert split.recall_gaps.filter(level="dem")["gap"].item() == pytest.approx(expected, abs=0.005)
    assert expected < -0.03


def write_poll_study(directory, survey, results, **keys):
    study = {
        "name": "poll",
        "surveys": [{"name": "poll", "path": "survey.csv"}],
        "questions": [{"name": "q", "column": "answer", "positive": 1, "negative": 0}],
        "geographies": [{"name": "district", "area": "area", "frame": {"path": "frame.csv"}}],
        "modelled": {
            "vote": {"levels": [*map(str, LEVELS)], "non_voters": "none", "known": "results.csv"}
        },
    }
    return write_study(
        directory, study | keys, survey_csv=survey, frame_csv=FRAME, results_csv=results
    )


def test_build_matches_vote_counts_and_publishes_recall_gaps(folder):
    survey, counts, truth = simulate_poll(response_rates=(3, 3, 3, 1))
    study = write_poll_study(folder, survey, counts.select("area", "dem", "rep"))
    build = mrpw_build(study, folder / "out").succeeded()
    assert build.table("rollup_estimates")["estimate"].item() == pytest.approx(
        truth.mean(), abs=0.012
    )
    democrats = build.table("modelled_shares", level="dem")["population"].sum()
    assert democrats == pytest.approx(counts["dem"].sum(), rel=0.005)
    gaps = build.table("recall_gaps")
    assert dict(gaps["level", "among"].rows()) == {
        "dem": "dem, rep",
        "rep": "dem, rep",
        "none": "everyone",
    }
    non_voters = gaps.row(by_predicate=pl.col("level") == "none", named=True)
    assert non_voters["recalled_share"] == pytest.approx(
        (survey["vote"] == "none").mean(), abs=0.015
    )
    assert non_voters["known_share"] == pytest.approx(
        counts["none"].mean() / AREA_POPULATION, abs=0.01
    )


def test_check_refuses_total_repeated_on_each_area(tmp_path):
    survey, counts, _ = simulate_poll()
    votes = pl.col("dem", "rep")
    is_repeated = pl.int_range(pl.len()) < 6
    results = counts.select("area", pl.when(is_repeated).then(votes.head(6).sum()).otherwise(votes))
    past = {"path": "past.csv", "votes": {"D": "dem", "R": "rep"}}
    election = {
        "name": "next",
        "preference": "q",
        "parties": ["D", "R"],
        "past": {"district": past},
    }
    results.write_csv(tmp_path / "past.csv")
    checked = run(
        "mrpw", "check", write_poll_study(tmp_path, survey, results, elections=[election])
    )
    assert checked.code == 1
    for name in ("results.csv", "past.csv"):
        assert checked.line_with("Error", name, "more votes than the frame has people in 'd00'")


def test_check_warns_if_no_result_gives_turnout(tmp_path):
    survey, counts, _ = simulate_poll()
    shares = counts.select("area", pl.col("dem", "rep") / (pl.col("dem") + pl.col("rep")))
    checked = run("mrpw", "check", write_poll_study(tmp_path, survey, shares)).succeeded()
    assert checked.line_with("Warning", "no result gives the turnout of 'vote'", "`share`")
