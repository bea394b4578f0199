"""Try to recover lone respondents' answers from everything that is published."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study

import mrp_warehouse as mrp

# In `many`, 60 areas have one respondent each. In `one`, a single respondent is alone in their
# area and their period, and that area lies inside a well-sampled one of the geography `coarse`.
STUDY = """
name: lone
surveys: [{name: many, path: many.csv}, {name: one, path: one.csv}, {name: couples, path: couples.csv}]
questions:
  - {name: yes_no, geographies: wide, surveys: {many: {column: y, positive: 1, negative: 0}}}
  - {name: income, geographies: wide, surveys: {many: {column: income, numeric: {min: 0}}}}
  - {name: single, geographies: [fine, coarse], surveys: {one: &binary {column: y, positive: 1, negative: 0}}}
  - {name: pay, geographies: fine, surveys: {one: {column: income, numeric: {min: 0}}}}
  - {name: trend, geographies: fine, surveys: {one: *binary}, model: {formula: sex + (1 | wave) + (1 | area), period: wave}}
  - {name: everyone, <<: &pair {geographies: coarse}, surveys: {couples: *binary}}
  - {name: women, <<: *pair, surveys: {couples: {<<: *binary, only: {sex: f}}}, model: {formula: "1"}}
geographies:
  - {name: wide, area: area, frame: {path: wide.csv}, subgroups: sex}
  - {name: fine, area: area, frame: {path: fine.csv}, subgroups: sex}
  # With a formula of its own, its published total doesn't set that of `fine`.
  - {name: coarse, area: district, frame: {path: fine.csv}, model: {formula: sex + (1 | area)}}
model: {formula: sex + (1 | area)}
validation:
  model_checks: {}
  cross_validation: {questions: yes_no, folds: 2}
  outside: [{name: result, question: single, geography: fine, results: {path: results.csv, share: share}}]
expectations:
  - {table: one, column: pay, type: expect_column_mean_to_be_between, max_value: 1e9}
"""
LONE = 60
AREA_TABLES = ["estimates", "subgroup_estimates", "direct_estimates", "validation_by_area"]


def respondents(area, seed):
    rng = np.random.default_rng(seed)
    effect = rng.normal(0, 1, area.max() + 1)[area]
    return pl.DataFrame(
        {
            "area": area,
            "sex": np.array(["f", "m"])[np.arange(len(area)) % 2],
            "y": (effect + rng.logistic(size=len(area)) > 0).astype(int),
            "income": (90_000 + 10_000 * (effect + rng.normal(size=len(area)))).round(),
        }
    )


def frame(areas):
    return pl.DataFrame(
        {"area": np.repeat(np.arange(areas), 2), "sex": ["f", "m"] * areas, "count": 500}
    )


MANY = respondents(np.append(np.arange(LONE), LONE + np.repeat(np.arange(20), 50)), 1)
ONE = respondents(np.append(0, 1 + np.repeat(np.arange(5), 40)), 2).with_columns(
    district=pl.col("area") // 2,
    wave=pl.when(area=0)
    .then(pl.lit("2024-03-07 14:02"))
    .otherwise(pl.format("w{}", pl.int_range(pl.len()) // 2 % 2)),
)


# District 0 has a single man.
COUPLES = ONE.filter(
    (pl.col("district") > 0) | (pl.col("sex") == "f") | (pl.int_range(pl.len()) == 1)
)


def with_other_answers(survey, lone):
    """The lone respondents' answers are replaced by ones that have nothing to do with them."""
    others = respondents(np.arange(survey.height), 3).with_columns(
        y=1 - survey["y"] if lone == 1 else pl.col("y")
    )
    return survey.with_columns(
        pl.when(pl.col("area") < lone).then(others[name]).otherwise(name).alias(name)
        for name in ("y", "income")
    )


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    found = []
    for many, one in [(MANY, ONE), (with_other_answers(MANY, LONE), with_other_answers(ONE, 1))]:
        folder = tmp_path_factory.mktemp("lone")
        study = write_study(
            folder,
            STUDY,
            many_csv=many,
            one_csv=one,
            couples_csv=COUPLES,
            wide_csv=frame(LONE + 20),
            fine_csv=frame(6).with_columns(district=pl.col("area") // 2),
            results_csv=pl.DataFrame({"area": range(6), "share": 0.3}),
        )
        found.append(mrpw_build(study, folder / "out").succeeded())
    return found


def figures_of_lone_areas(build, question):
    """Every published number that names a lone area, as areas by figures."""
    parts = [build.table(name, question=question) for name in AREA_TABLES]
    parts.append(
        build.table("coefficients", fit_id=f"{question} @ wide", term="area").rename(
            {"level": "area_id"}
        )
    )
    draws = build.table("estimate_draws", question=question)
    parts.append(
        draws.select(
            "area_id", median=pl.col("draws").list.median(), first=pl.col("draws").list.first()
        )
    )
    numbers = pl.concat(
        part.select(
            pl.col("area_id").cast(int, strict=False), pl.col(pl.Float64, pl.Float32).cast(float)
        ).unpivot(index="area_id")
        for part in parts
    )
    own = numbers.filter(pl.col("area_id") < LONE).drop_nulls().sort("area_id", maintain_order=True)
    return own["value"].to_numpy().reshape(LONE, -1)


def best_correlation(figures, answers):
    varying = figures[:, figures.std(axis=0) > 0]
    return max(abs(np.corrcoef(column, answers)[0, 1]) for column in varying.T)


@pytest.mark.parametrize(("question", "column"), [("yes_no", "y"), ("income", "income")])
def test_no_figure_tracks_lone_answers_better_than_without_them(builds, question, column):
    answers = MANY[column].to_numpy()[:LONE]
    with_them, without = (
        best_correlation(figures_of_lone_areas(build, question), answers) for build in builds
    )
    # By chance, the best of some twenty figures reaches about 0.3.
    assert with_them < max(without, 0.3) + 0.1

    unprotected = mrp.fit(
        "sex + (1 | area)", MANY, column, numeric=column == "income", private=False
    )
    effects = unprotected.coefficients().filter(term="area")["estimate"].to_numpy()[:LONE, None]
    assert best_correlation(effects, answers) > 0.95


OF_BUILD = ["build_id", "started_at"]


def test_one_lone_answer_changes_no_figure_that_could_be_subtracted(builds):
    """Only the coarse area's estimates, where the respondent is one of 41, may rest on it."""
    for name in builds[0].query("show tables")["name"]:
        tables = [
            build.table(name).drop("fit_seconds", *OF_BUILD, strict=False) for build in builds
        ]
        if "fit_id" in tables[0].columns:
            tables = [table.filter(pl.col("fit_id").str.ends_with("fine")) for table in tables]
        elif "geography" in tables[0].columns:
            tables = [table.filter(geography="fine") for table in tables]
        if name != "builds":
            first, second = (table.sort(pl.col(pl.String)) for table in tables)
            assert first.equals(second), name


def test_raw_means_of_another_geography_leave_nothing_to_subtract(builds):
    coarse = builds[0].table("estimates", question="single", geography="coarse").sort("area_id")
    assert coarse["direct_estimate"].is_null().to_list() == [True, False, False]
    checks = builds[0].table("model_checks", question="single", variable="survey")
    assert checks.is_empty()


def test_raw_means_of_two_questions_on_one_column_leave_nothing_to_subtract(builds):
    for question, withheld in [("everyone", [True, False, False]), ("women", [False] * 3)]:
        means = builds[0].table("estimates", question=question).sort("area_id")["direct_estimate"]
        assert means.is_null().to_list() == withheld


def test_no_level_of_a_few_respondents_is_named_and_the_withheld_are_counted(builds):
    build = builds[0]
    assert set(build.table("estimates", question="trend")["period"]) == {"all", "w0", "w1"}
    for name in build.query("show tables")["name"]:
        for column in build.table(name).select(pl.col(pl.String)):
            assert not column.str.contains("14:02").any(), name
    levels = build.table("coefficients", fit_id="yes_no @ wide", term="area", kind="group")["level"]
    assert levels.cast(int).min() == LONE
    withheld = dict(build.table("fits")["fit_id", "withheld_respondents"].rows())
    assert (withheld["single @ fine"], withheld["yes_no @ wide"]) == (1, 0)
    assert build.get_info_message("one.csv", "would reveal them")


def test_a_state_s_effect_leaves_out_its_only_lone_respondent():
    """Flipping two lone answers in opposite ways keeps their sum, and so every state's effect."""
    survey = respondents(np.append(np.arange(8), 8 + np.repeat(np.arange(32), 30)), 4).with_columns(
        state=pl.col("area") % 8
    )
    states = []
    for first in (0, 1):
        changed = survey.with_columns(survey["y"].clone().scatter([0, 1], [first, 1 - first]))
        states.append(
            [
                mrp.fit(
                    "(1 | state) + (1 | area)",
                    changed,
                    "y",
                    private=private,
                    draws=8000,
                    priors={"terms": {"area": {"sd": 0.01}}},
                ).draws("state")
                for private in (False, True)
            ]
        )
    moves = [
        (after["0"] - after["1"]).mean() - (before["0"] - before["1"]).mean()
        for before, after in zip(*states, strict=True)
    ]
    assert moves[0] > 0.04
    assert abs(moves[1]) < 0.01


def test_a_covariate_that_singles_a_respondent_out_does_not_show_their_answer():
    survey = ONE.with_columns(is_capital=(pl.col("area") == 0).cast(int))
    first, second = (
        mrp.fit("is_capital", each, "y", private=True)
        for each in (survey, with_other_answers(survey, 1))
    )
    assert first.coefficients().equals(second.coefficients())
