"""A state has one estimate, however many geographies divide it."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study
from scipy.special import expit

STUDY = """
name: chambers
surveys: [{name: poll, path: survey.csv}]
questions:
  - {name: binary, column: binary, positive: 1, negative: 0}
  - {name: three, column: three, answers: {a: 0, b: 1, c: 2}}
  - {name: rating, column: rating, numeric: {min: -100, max: 200}}
  - name: known
    column: binary
    positive: 1
    negative: 0
    calibrate: {value: 0.7, geographies: house}
geographies:
  - {name: house, area: house, frame: {path: frame.csv}, areas: {path: house.csv}, subgroups: [educ]}
  - {name: senate, area: senate, frame: {path: frame.csv}, areas: {path: senate.csv}}
  - {name: rival, area: house, frame: {path: frame.csv}, areas: {path: house.csv}, model: {formula: (1 | area)}}
model: {formula: (1 | educ) + (1 | area) + (1 | state), draws: 200}
"""


@pytest.fixture(scope="module")
def build(folder):
    rng = np.random.default_rng(0)
    house, degree = np.indices((48, 2)).reshape(2, -1)
    frame = pl.DataFrame(
        {"house": house, "senate": house // 4, "state": house // 24, "educ": degree}
    )
    frame = frame.select(pl.format(f"{name}_{{}}", name).alias(name) for name in frame.columns)
    effects = rng.normal(0, 0.7, 48)[house] + degree
    # Response depends on the house district, which the senate's fit doesn't adjust for.
    cells = rng.choice(len(house), 2500, p=np.exp(0.5 * effects) / np.exp(0.5 * effects).sum())
    means = expit(effects - 0.5)[cells]
    survey = frame[cells].with_columns(
        binary=rng.binomial(1, means),
        three=rng.binomial(2, means),
        rating=rng.normal(100 * means, 15),
    )
    study = write_study(
        folder,
        STUDY,
        survey_csv=survey,
        frame_csv=frame.drop("state").with_columns(count=rng.integers(8000, 12_000, len(house))),
        house_csv=frame["house", "state"].unique(),
        senate_csv=frame["senate", "state"].unique(),
    )
    return mrpw_build(study, folder / "out").succeeded()


@pytest.fixture(scope="module")
def roll_ups(build):
    keys = ["question", "answer", "group_id"]
    return build.table("rollup_estimates").pivot("geography", index=keys, values="estimate")


def test_geographies_agree_on_each_state_and_on_whole(roll_ups):
    assert roll_ups.height == 6 * 3
    assert roll_ups["house"].to_numpy() == pytest.approx(roll_ups["senate"].to_numpy(), rel=2e-3)


def test_known_result_sets_other_geography(roll_ups):
    assert roll_ups.filter(question="known", group_id="all")["senate"].item() == pytest.approx(
        0.7, abs=1e-3
    )


def test_alternative_formula_is_not_aligned(roll_ups):
    rows = roll_ups.filter(question="binary")
    assert (rows["rival"] - rows["house"]).abs().max() > 0.01


def test_aligned_subgroups_add_up_and_answers_sum_to_one(build):
    keys = ["question", "answer", "area_id"]
    areas = build.table("estimates", geography="house")
    subgroups = (
        build.table("subgroup_estimates")
        .group_by(keys)
        .agg(mean=pl.col("estimate").dot("population") / pl.sum("population"))
    )
    both = areas.join(subgroups, on=keys)
    assert both["mean"].to_numpy() == pytest.approx(both["estimate"].to_numpy(), rel=1e-4)
    totals = areas.filter(question="three").group_by("area_id").agg(pl.sum("estimate"))
    assert totals["estimate"].to_numpy() == pytest.approx(1, abs=1e-5)
