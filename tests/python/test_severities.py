"""What would give a wrong number is an error, and what needs no action is only `info`."""

import numpy as np
import polars as pl
import pytest
from building import run, write_study
from reading import read_tables

from mrp_warehouse import InputError
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.raw_tables import read_links
from mrp_warehouse.planning.planner import make_plan

STUDY = """
name: severities
surveys:
  - {name: poll, path: poll.csv, zip: zip}
  - {name: national, path: national.csv, allow_outside: true}
  - {name: stray, path: stray.csv}
  - {name: filtered, path: filtered.csv}
questions:
  - {name: q, column: q, positive: "Yes", other_answers: negative}
units: [{name: tracts, path: tracts.csv, key: tract, population: people}]
geographies:
  - {name: towns, area: town, frame: {path: frame.csv}, crosswalk: {path: whole_zips.csv}}
  - {name: misspelt, area: town, frame: {path: frame.csv}, crosswalk: {path: misspelt.csv}}
  - {name: split, area: town, frame: {path: frame.csv}, crosswalk: {path: split.csv}}
  - {name: accepted, area: town, frame: {path: frame.csv}, crosswalk: {path: accepted.csv, weight: null}}
  - name: summed
    area: town
    frame: {path: frame.csv}
    crosswalk: {path: whole_zips.csv}
    assignment: {path: assignment.csv, units: tracts}
    covariates: [{path: incomes.csv, units: tracts}]
    model: {formula: income}
model: {formula: "1"}
"""
TOWNS = [f"t{index:02}" for index in range(12)]
ZIPS = [f"100{index:02}" for index in range(12)]


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    respondents = pl.DataFrame({"town": TOWNS * 10, "zip": ZIPS * 10, "q": ["Yes", "No"] * 60})
    reported = respondents.drop("zip")
    with_outsider = pl.concat([reported, pl.DataFrame({"town": "elsewhere", "q": "No"})])
    links = pl.DataFrame({"zip": ZIPS, "town": TOWNS})
    split_links = pl.concat([links, pl.DataFrame({"zip": ZIPS[0], "town": TOWNS[1]})])
    tracts = pl.DataFrame(
        {
            "tract": [f"u{index}" for index in range(24)],
            "town": np.repeat(TOWNS, 2),
            "people": [900, 100] * 12,
            # The larger tract of t00 and the smaller tract of t01 have no value.
            "income": [None, 41, 42, None, *range(44, 64)],
        }
    )
    files = {
        "poll_csv": respondents.drop("town"),
        "national_csv": with_outsider,
        "stray_csv": with_outsider,
        "filtered_csv": pl.concat([reported, pl.DataFrame({"town": "t00", "q": "Not asked"})]),
        "frame_csv": pl.DataFrame({"town": TOWNS, "count": 1000}),
        "whole_zips_csv": links,
        "misspelt_csv": links.with_columns(pl.col("town").replace("t03", "Old Town")),
        "split_csv": split_links,
        "accepted_csv": split_links,
        "tracts_csv": tracts["tract", "people"],
        "assignment_csv": tracts["tract", "town"],
        "incomes_csv": tracts["tract", "income"],
    }
    return run("mrpw", "check", write_study(tmp_path_factory.mktemp("study"), STUDY, **files))


@pytest.mark.parametrize(
    ("severity", "parts"),
    [
        ("Error", ("filtered.csv", "wasn't asked", "'Not asked'")),
        ("Error", ("misspelt.csv", "areas that the frame lacks", "'Old Town'")),
        ("Error", ("incomes.csv", "areas with no value: 't00'.")),
        ("Warning", ("split.csv", "split equally", "`weight: null`")),
        ("Warning", ("stray.csv", "'elsewhere'", "`allow_outside`")),
        ("Info", ("incomes.csv", "small units have no value: 't01' ('42.0').")),
        ("Info", ("accepted.csv", "split equally")),
        ("Info", ("national.csv", "'elsewhere'")),
    ],
)
def test_check_reports_severity(check, severity, parts):
    assert check.line_with(*parts).startswith(f"{severity}: ")


def test_crosswalk_without_split_zip_codes_needs_no_weights(check):
    assert check.line_with("can't be built yet")
    assert "whole_zips.csv" not in check.console


def test_build_counts_info_in_data_quality_and_prints_none(starter):
    assert "Warning" not in starter.console
    assert "Info" not in starter.console
    rows = starter.table("data_quality", status="warn")
    assert set(rows["severity"]) == {"info"}
    counts = dict(rows["check_name", "failing_rows"].rows())
    assert counts["zip_codes_are_matched"] == 30
    assert counts["no_answers_are_withheld"] == starter.table("fits")["withheld_respondents"].max()


def read_crosswalk(directory, crosswalk_spec, **columns):
    study = {
        "name": "s",
        "surveys": [{"name": "poll", "path": "poll.csv", "zip": "zip"}],
        "questions": [{"name": "q", "column": "q", "positive": 1, "negative": 0}],
        "geographies": [
            {
                "name": "g",
                "area": "town",
                "frame": {"path": "frame.csv"},
                "crosswalk": {"path": "zips.csv", **crosswalk_spec},
            }
        ],
    }
    links = pl.DataFrame({"zip": ["10001", "10001", "10002"], "town": ["a", "b", "b"], **columns})
    files = {"poll_csv": "zip,q\n10001,1\n", "frame_csv": "town,count\na,9\n", "zips_csv": links}
    path = write_study(directory, study, **files)
    return read_links(make_plan(load_study(path), directory).sources)


def test_crosswalk_with_unrecognised_weight_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="they may be in 'einwohner'"):
        read_crosswalk(tmp_path, {}, einwohner=[990, 10, 500])
    assert read_crosswalk(tmp_path, {"weight": None}, einwohner=[990, 10, 500]).height == 3
    assert read_crosswalk(tmp_path, {}, town_number=[7, 8, 8]).height == 3


def build_stacked_results(labels, size_factor):
    rng = np.random.default_rng(1)
    sizes = np.outer(rng.integers(5000, 20000, 8), [1, size_factor]).ravel()
    first_party = (sizes * rng.uniform(0.3, 0.7, 16)).astype(int)
    columns = {"area": np.repeat(list("abcdefgh"), 2), "Wahl": labels * 8}
    return pl.DataFrame(columns | {"D": first_party, "R": sizes.astype(int) - first_party})


@pytest.mark.parametrize("is_long", [False, True])
def test_contests_in_a_column_of_any_name_are_refused(tmp_path, is_long):
    def read_results(results, **keys):
        spec = {"votes": {"D": "D", "R": "R"}, **keys}
        if is_long:
            results = results.unpivot(["D", "R"], index=["area", "Wahl"], variable_name="party")
            spec |= {"party": "party", "count": "value"}
        attributes = read_tables(tmp_path, results=results, results_spec=spec).attributes
        return attributes.height // (1 + is_long)

    contests = build_stacked_results(["Landtag", "Bundestag"], 0.97)
    with pytest.raises(InputError, match=r"column 'Wahl'.*separate contests"):
        read_results(contests)
    assert read_results(contests, only={"Wahl": "Landtag"}) == 8
    assert read_results(contests, only={"Wahl": ["Landtag", "Bundestag"]}) == 16
    assert read_results(build_stacked_results(["Urne", "Brief"], 0.4)) == 16
    assert read_results(build_stacked_results(["Bezirk 1", "Bezirk 2"], 0.97)) == 16
