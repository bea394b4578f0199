"""Whole and partial chambers, and a partial new plan over the plan that it is fitted on.

Nine old districts are unit squares in a row. The new plans redraw the first three.
"""

import geopandas
import numpy as np
import polars as pl
import pytest
from building import mrpw_build, run, write_study
from shapely import box

OLD_IDS = [f"old{index}" for index in range(9)]
# The first is old0 unchanged, and the second is old1 with half of old2.
NEW_BOUNDS = {"new0": (0, 1), "new1": (1, 2.5), "new2": (2.5, 3)}
SUPPORT = [0.8, 0.3, 0.6, 0.5, 0.4, 0.7, 0.2, 0.5, 0.5]
STUDY = """
name: chambers
surveys: [{name: poll, path: survey.csv, allow_outside: true, variables: {old: district, subset: district}}]
questions:
  - {name: vote, column: vote, positive: D, negative: R}
units: [{name: blocks, path: blocks.csv, key: block, population: population}]
geographies:
  - name: old
    frame: {path: frame.csv}
    shapes: {path: old.geojson}
    assignment: {path: blocks.csv, units: blocks, area: old}
  - {name: drawn, fit_on: old, frame: {path: new_frame.csv}, shapes: {path: new.geojson}}
  - name: assigned
    fit_on: old
    frame: {path: new_frame.csv}
    assignment: {path: new_blocks.csv, units: blocks}
  - {name: unlocated, fit_on: old, frame: {path: new_frame.csv}}
  - {name: subset, frame: {path: frame.csv, only: {area_id: {not: [old7, old8]}}}, areas: {path: areas.csv}}
model: {formula: (1 | area), draws: 2000}
elections:
  - {name: survey, preference: vote, parties: [D, R], scenarios: {landslide: {vote: {D: 0.9}}}}
  - {name: held, preference: vote, parties: [D, R], geographies: subset, outside_seats: {subset: {D: 2}}}
  - name: forecast
    preference: vote
    parties: [D, R]
    geographies: [old, drawn]
    scenarios: {retained: {where: {area: old6}, vote: {D: 0.9}}}
    past: {old: {path: areas.csv, share: past}, drawn: {path: new_frame.csv, share: past}}
"""


def write_plan(path, bounds):
    polygons = [box(low * 10_000, 0, high * 10_000, 10_000) for low, high in bounds.values()]
    geopandas.GeoDataFrame({"area_id": [*bounds]}, geometry=polygons, crs=5070).to_crs(
        4326
    ).to_file(path)


@pytest.fixture(scope="module")
def build(folder):
    write_plan(
        folder / "old.geojson", {name: (index, index + 1) for index, name in enumerate(OLD_IDS)}
    )
    write_plan(folder / "new.geojson", NEW_BOUNDS)
    votes = [
        (area_id, "D" if index < 400 * share else "R")
        for area_id, share in zip(OLD_IDS, SUPPORT, strict=True)
        for index in range(400)
    ]
    blocks = pl.DataFrame({"block": range(18), "population": 500, "old": np.repeat(OLD_IDS, 2)})
    study = write_study(
        folder,
        STUDY,
        survey_csv=pl.DataFrame(votes, ["district", "vote"], orient="row"),
        frame_csv=pl.DataFrame({"area_id": OLD_IDS, "count": 1000}),
        areas_csv=pl.DataFrame({"area_id": OLD_IDS, "past": 0.5}),
        new_frame_csv=pl.DataFrame(
            {"area_id": [*NEW_BOUNDS], "count": [1000, 1500, 500], "past": 0.5}
        ),
        blocks_csv=blocks,
        new_blocks_csv=blocks[:6].select("block", area_id=np.repeat([*NEW_BOUNDS], [2, 3, 1])),
    )
    return mrpw_build(study, folder / "out").succeeded()


def get_draws(build, table, **filters):
    return np.array(build.table(table, **filters).sort("area_id")["draws"].to_list())


def get_chamber(build, election, geography):
    return build.table("chamber_outcomes", election=election, geography=geography).row(
        0, named=True
    )


@pytest.mark.parametrize("geography", ["drawn", "assigned"])
def test_new_districts_inherit_the_effects_of_the_areas_that_they_overlap(build, geography):
    old, new = (get_draws(build, "estimate_draws", geography=name) for name in ("old", geography))
    old, new = (np.log(draws / (1 - draws)) for draws in (old, new))
    assert new[0] == pytest.approx(old[0], abs=0.01)
    assert new[1].mean() == pytest.approx((2 * old[1] + old[2]).mean() / 3, abs=0.03)
    assert new[2].mean() == pytest.approx(old[2].mean(), abs=0.04)
    # Half of a district is less certain than the whole of it.
    assert new[2].std() > 2 * old[2].std()


def test_districts_with_unknown_overlaps_share_one_estimate(build):
    means = get_draws(build, "estimate_draws", geography="unlocated").mean(axis=1)
    assert means == pytest.approx(0.5, abs=0.03)


def test_forecast_of_an_unchanged_district_is_the_same_in_both_plans(build):
    old, new = (
        get_draws(build, "election_draws", election="forecast", geography=name)
        for name in ("old", "drawn")
    )
    assert old[0].mean() > 0.6
    assert new[0] == pytest.approx(old[0], abs=0.003)


@pytest.mark.parametrize(
    ("election", "geography"), [("survey", "drawn"), ("survey", "assigned"), ("forecast", "drawn")]
)
def test_partial_plan_is_completed_by_the_fitted_plan(build, election, geography):
    old, new = (
        get_draws(build, "election_draws", election=election, geography=name)
        for name in ("old", geography)
    )
    seats = (np.vstack([new, old[3:]]) > 0.5).sum(axis=0)
    chamber = get_chamber(build, election, geography)
    assert (chamber["total_seats"], chamber["majority_seats"]) == (9, 5)
    assert chamber["expected_seats"] == pytest.approx(seats.mean())
    assert chamber["majority_probability"] == pytest.approx((seats >= 5).mean())


def test_scenario_moves_both_plans_of_an_overlaid_chamber(build):
    assert (
        build.table("scenario_outcomes", scenario="landslide", geography="drawn")[
            "expected_seats"
        ].item()
        == 9
    )
    retained = build.table("scenario_outcomes", scenario="retained", geography="drawn")
    assert retained["seat_change"].item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("geography", "seat_count", "evidence"),
    [("unlocated", 3, "covers only part of 'old'"), ("subset", 7, "'old7', 'old8'")],
)
def test_partial_chamber_has_no_majority(build, geography, seat_count, evidence):
    chamber = get_chamber(build, "survey", geography)
    assert chamber["total_seats"] == seat_count
    assert [
        chamber[name] for name in ("majority_seats", "majority_probability", "tie_probability")
    ] == [None] * 3
    assert (
        build.table("seat_margins", election="survey", geography=geography)["tipping_probability"]
        .is_null()
        .all()
    )
    assert build.line_with("Warning", f"'{geography}' is not a whole chamber", evidence)


def test_outside_seats_complete_a_chamber(build):
    seats = 2 + (get_draws(build, "election_draws", election="held") > 0.5).sum(axis=0)
    chamber = get_chamber(build, "held", "subset")
    assert (chamber["total_seats"], chamber["majority_seats"]) == (9, 5)
    assert chamber["majority_probability"] == pytest.approx((seats >= 5).mean())


def test_outside_seats_must_name_a_party_of_the_election(build, folder, tmp_path):
    study = write_study(tmp_path, STUDY.replace("{subset: {D: 2}}", "{subset: {Dem: 2}}"))
    assert run("mrpw", "check", study, "--data-dir", folder).line_with("`outside_seats`", "'Dem'")


def test_overlaid_plan_refuses_outside_seats_of_its_own(build, folder, tmp_path):
    text = STUDY.replace("[old, drawn]", "[old, drawn]\n    outside_seats: {drawn: {D: 6}}")
    checked = run("mrpw", "check", write_study(tmp_path, text), "--data-dir", folder)
    assert checked.line_with("Error", "`outside_seats` only for 'old'")
