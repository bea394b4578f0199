"""Respondents whose ZIP codes span districts, against a known slope and known district values."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study
from scipy.special import expit

STUDY = """
name: split
surveys: [{name: s, path: survey.csv, zip: zip}]
questions: [{name: q, column: q, positive: 1, negative: 0}]
geographies:
  - &shared
    name: probability
    frame: {path: frame.csv}
    areas: {path: areas.csv, keep: x}
    crosswalk: {path: crosswalk.csv}
  - {<<: *shared, name: largest, crosswalk: {path: crosswalk.csv, rule: largest}}
  - {<<: *shared, name: by_group, crosswalk: {path: crosswalk.csv, by: group}}
model: {formula: x + (1 | area)}
"""
AREAS, ZIPS, RESPONDENTS, SLOPE = 400, 1200, 60_000, 0.4


@pytest.fixture(scope="module")
def simulated(folder):
    rng = np.random.default_rng(5)
    x, minority = rng.normal(size=AREAS), rng.beta(0.5, 0.5, AREAS)
    truth = expit(SLOPE * x + rng.normal(0, 0.2, AREAS))
    zip_code = np.repeat(np.arange(ZIPS), 3)
    area = (zip_code // 3 + np.tile([0, 1, 2], ZIPS)) % AREAS
    people = rng.gamma(1.5, 1000, len(area)).round()
    home = rng.choice(len(area), RESPONDENTS, p=people / people.sum())
    survey = {
        "zip": zip_code[home],
        "q": rng.binomial(1, truth[area[home]]),
        "group": rng.binomial(1, minority[area[home]]),
    }
    frame = {"area_id": np.tile(np.arange(AREAS), 2), "group": np.repeat([1, 0], AREAS)}
    study = write_study(
        folder,
        STUDY,
        survey_csv=pl.DataFrame(survey),
        frame_csv=pl.DataFrame(frame).with_columns(count=1000 * np.append(minority, 1 - minority)),
        areas_csv=pl.DataFrame({"area_id": np.arange(AREAS), "x": x}),
        crosswalk_csv=pl.DataFrame({"zip": zip_code, "area_id": area, "population": people}),
    )
    return mrpw_build(study, folder / "out").succeeded(), x[area[home]].std(), truth


def test_slopes_are_unbiased_where_the_largest_district_rule_flattens_them(simulated):
    build, spread, _ = simulated
    slopes = dict(build.table("coefficients", term="x")["fit_id", "estimate"].rows())
    assert slopes["q @ probability"] / spread == pytest.approx(SLOPE, abs=0.04)
    assert slopes["q @ largest"] / spread < 0.75 * SLOPE


def test_district_error_is_below_the_largest_district_rule_s(simulated):
    build, _, truth = simulated
    errors = {
        geography: np.abs(rows["estimate"].to_numpy() - truth[rows["area_id"].cast(int)]).mean()
        for (geography,), rows in build.table("estimates").group_by("geography")
    }
    assert errors["by_group"] < errors["probability"] < 0.8 * errors["largest"]
