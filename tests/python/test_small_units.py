"""Frames, covariates and crosswalks carried from small units, by shapes and by assignment."""

import geopandas
import pytest
from building import mrpw_build, write_study
from shapely import box

STUDY = """
name: units
surveys: [{name: s, path: survey.csv, zip: zip}]
questions: [{name: q, column: q, positive: 1, negative: 0}]
units:
  - {name: tracts, path: tracts.csv, key: tract, population: people, shapes: {path: tracts.gpkg}}
geographies:
  - name: drawn
    area: district
    shapes: {path: plan.geojson}
    frame: {path: counts.csv, units: tracts}
    crosswalk: {units: tracts}
  - name: assigned
    area: district
    fit_on: drawn
    assignment: {path: assignment.csv, units: tracts}
    frame: {path: counts.csv, units: tracts}
model: {formula: income + log(density) + (1 | sex) + (1 | area), draws: 400}
"""
MILE = 1609.344


@pytest.fixture(scope="module")
def build(folder):
    tracts = [box(i * MILE, 0, (i + 1) * MILE, MILE) for i in range(3)]
    geopandas.GeoDataFrame({"tract": ["1", "2", "3"]}, geometry=tracts, crs=5070).to_file(
        folder / "tracts.gpkg"
    )
    plan = [box(0, 0, 1.25 * MILE, MILE), box(1.25 * MILE, 0, 3 * MILE, MILE)]
    geopandas.GeoDataFrame({"district": ["A", "B"]}, geometry=plan, crs=5070).to_crs(4326).to_file(
        folder / "plan.geojson"
    )
    study = write_study(
        folder,
        STUDY,
        survey_csv="zip,sex,q\n"
        + "1,f,1\n" * 80
        + "1,f,0\n2,f,0\n2,m,1\n3,m,1\n" * 10
        + "3,f,0\n" * 80,
        tracts_csv="tract,people,income\n1,100,10\n2,400,20\n3,300,60\n",
        counts_csv="tract,sex,count\n1,f,80\n2,f,100\n2,m,200\n3,m,50\n",
        assignment_csv="tract,district\n1,A\n2,A\n3,B\n",
    )
    return mrpw_build(study, folder / "out").succeeded()


def column(build, geography, name):
    return build.table("areas", geography=geography)[name].to_list()


def test_counts_are_shared_out_and_covariates_are_weighted_by_people(build):
    assert column(build, "drawn", "population") == pytest.approx([155, 275], rel=1e-3)
    assert column(build, "drawn", "income") == pytest.approx([15, 40], rel=1e-3)
    assert column(build, "drawn", "density") == pytest.approx([250, 350], rel=1e-3)
    assert column(build, "assigned", "population") == [380, 50]
    assert column(build, "assigned", "income") == [18, 60]


def test_overlaps_make_a_crosswalk(build):
    assert build.table("estimates", geography="drawn")["respondents"].to_list() == [95, 105]


def test_new_plan_is_scored_with_the_fitted_plan_s_model(build):
    assert build.table("fits")["fit_id"].to_list() == ["q @ drawn"]
    # No new district is the whole of an old one, so the inherited effects leave more uncertainty.
    drawn, assigned = (
        build.table("estimates", geography=name)["sd"] for name in ("drawn", "assigned")
    )
    assert assigned.min() > drawn.min()
