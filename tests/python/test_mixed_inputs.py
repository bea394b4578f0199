"""The quality gate refuses files that mix levels, plans or codings. One check covers all."""

import polars as pl
import pytest
from building import run, write_study
from test_totals import concat_rows, make_frame, make_precincts, pivot_longer, sum_areas

STUDY = """
name: mixed
surveys:
  - {name: poll, path: poll.csv}
  - {name: extract, path: extract.csv, preset: ces2024}
  - {name: unlisted, path: unlisted.csv, preset: ces2024}
modelled:
  vote_2024: {known: {path: known.csv, geographies: nested}}
questions:
  - {name: q, column: q, positive: D, negative: R}
geographies:
  - {name: nested, area: area, frame: {path: nested.csv}}
  - {name: towns, area: area, frame: {path: towns.csv}}
  - {name: senate, area: sldu22, keys: us_legislature, frame: {path: senate.csv, area: id}}
  - {name: waived, area: sldu22, keys: us_legislature, frame: {path: waived.csv, area: id}, same_plan: [2022, 2024]}
  - {name: regions, area: fips, frame: {path: regions.csv}}
model: {formula: "1"}
elections:
  - {name: long, preference: q, parties: [D, R], past: {towns: {path: long.csv, party: party, votes: {D: D, R: R}}}}
  - {name: wide, preference: q, parties: [D, R], past: {towns: {path: wide.csv, votes: {D: D, R: R}}}}
  - {name: padded, preference: q, parties: [D, R], past: {towns: {path: padded.csv, votes: {D: D, R: R}}}}
  - {name: chance, preference: q, parties: [D, R], past: {towns: {path: chance.csv, votes: {D: D, R: R}}}}
"""


@pytest.fixture(scope="module")
def check(folder):
    frame, precincts = make_frame(), make_precincts()
    subtotal = (
        precincts.filter(town="t3")
        .group_by("area", "town")
        .agg(pl.sum("D", "R"), station=pl.lit("Razem"))
    )
    poll = pl.DataFrame(
        {
            "area": ["N00", "a0"] * 10,
            "sldu22": "GA-1",
            "fips": "09003",
            "q": ["D", "D", "R", "R"] * 5,
        }
    )
    senate = "id,count\n610U900US13001,50\n610U900US13002,60\n"
    files = {
        "poll_csv": poll,
        "extract_csv": poll.with_columns(CC24_410=pl.Series([1, 2, 1, None] * 5)),
        "unlisted_csv": poll.with_columns(
            TS_g2024=1, CC24_410=pl.Series(["1", "2", "9", "K. Harris"] * 5)
        ),
        "known_csv": frame.select("area", dem=300, rep=200).unique(),
        "nested_csv": concat_rows(frame, sum_areas(frame, pl.lit("Polska"))),
        "towns_csv": precincts.select("area", count=90_000).unique(),
        "senate_csv": senate,
        "waived_csv": senate,
        "regions_csv": pl.DataFrame(
            {"fips": [f"091{digit}0" for digit in range(1, 10)], "count": 70}
        ),
        "long_csv": pivot_longer(concat_rows(precincts, subtotal)),
        "wide_csv": concat_rows(precincts, subtotal),
        "padded_csv": "area,D,R\n02,500,400\n002,30,70\n",
        "chance_csv": concat_rows(
            precincts.filter(pl.col("area") != "a0"),
            pl.DataFrame({"area": "a0", "D": [1, 2, 3], "R": [2, 2, 4]}),
        ),
    }
    return run("mrpw", "check", write_study(folder, STUDY, **files))


@pytest.mark.parametrize(
    "parts",
    [
        ("nested.csv", "sum of the others", "'Polska' in column 'area'"),
        ("long.csv", "rows that are totals", "'Razem' in column 'station'", "'a1'"),
        ("wide.csv", "rows that are totals", "'Razem' in column 'station'", "'a1'"),
        ("padded.csv", "differ only in case, spaces or zeros", "'002' and '02'"),
        ("senate.csv", "different plans", "2024", "2022"),
        ("poll.csv", "planning regions", "'09003'"),
        ("extract.csv", "25% blank and 0.0% non-voters"),
        ("unlisted.csv", "CC24_410", "'K. Harris'"),
    ],
    ids=lambda parts: parts[0],
)
def test_check_reports_error(check, parts):
    assert check.line_with(*parts).startswith("Error")


def test_check_accepts_chance_sums_and_same_plans(check):
    assert check.line_with("chance.csv", "areas with several rows").startswith("Info")
    errors = [line for line in check.console.splitlines() if line.startswith("Error")]
    assert [line for line in errors if "chance.csv" in line or "waived.csv" in line] == []
