"""Patterns of files, dates, `not`, and the undecided."""

from datetime import date

import polars as pl
import pytest
from building import mrpw_build, write_study

from mrp_warehouse.errors import InputError
from mrp_warehouse.readers.dates import parse_date_column, truncate_dates
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.patterns import find_matching_files, inspect_files, read_files

STUDY = """
name: polls
surveys:
  - name: s
    path: "{house}/poll [{area_id}].csv"
    optional: extra
    variables: {sex: {levels: {f: 1, m: 2}}, week: {column: day, per: week}}
questions:
  - &dropped {name: dropped, column: vote, positive: D, negative: R, missing: Und}
  - {name: even, column: vote, positive: D, negative: R, undecided: {codes: Und}}
  - {name: uneven, column: vote, answers: {D: D, R: R}, undecided: {codes: Und, to: {D: 0.25, R: 0.75}}}
  - {<<: *dropped, name: late, only: {day: {min: 2024-10-15}}}
  - {<<: *dropped, name: women, only: {sex: {not: m}}}
  - {<<: *dropped, name: landline, only: {mode: {not: [cell, web]}}, stands_for_everyone: true}
  - {name: extra, column: extra, positive: y, negative: n}
  - {<<: *dropped, name: weekly, model: {formula: rw(week), period: week}}
geographies: [{name: g, frame: {path: frame.csv, only: {area_id: {not: z}}}}]
model: {formula: (1 | sex) + (1 | area) + (1 | file_name), extrapolate: sex}
"""


@pytest.fixture(scope="module")
def build(folder):
    rows = [(1, "D", "cell")] * 30 + [(2, "R", "web")] * 30 + [(1, "R", "line")] * 10
    rows += [(2, "D", "line")] * 10 + [(1, "Und", "line")] * 40
    poll = pl.DataFrame(rows, ["sex", "vote", "mode"], orient="row")
    for house, area in [("one", "a"), ("one", "b"), ("two", "a")]:
        (folder / house).mkdir(exist_ok=True)
        own = poll.with_columns(day=pl.lit("2024-10-02 18:00:00"))
        if house == "two":
            own = poll.filter(sex=1).with_columns(day=pl.lit("2024-10-16T09:00:00Z"))
            own = own.with_columns(extra=pl.Series(["y", "n"] * 40)).rename(str.upper)
        own.write_csv(folder / house / f"poll [{area}].csv", separator=",;"[house == "two"])
    frame = "area_id,sex,count\n" + "".join(f"{a},{s},50\n" for a in "abz" for s in "fm")
    return mrpw_build(write_study(folder, STUDY, frame_csv=frame), folder / "out").succeeded()


@pytest.mark.parametrize(
    ("question", "respondents"),
    [
        ("dropped", 200),
        ("even", 320),
        ("late", 40),
        ("women", 120),
        ("landline", 50),
        ("extra", 80),
    ],
)
def test_the_right_respondents_are_used(build, question, respondents):
    assert build.table("fits", question=question)["respondents"].item() == respondents


def test_the_undecided_are_shared_out_as_the_study_says(build):
    cells = build.private("""
        select fit_id, sum(respondents) from int_fit_cells
        where answer in ('positive', 'D') and fit_id like '%even%' group by all""")
    assert dict(cells.rows()) == pytest.approx({"even @ g": 110 + 60, "uneven @ g": 110 + 30})


def test_not_cuts_the_frame_and_dates_become_weeks(build):
    women = build.table("estimates", question="women")
    assert women["area_id", "describes"].rows() == [(a, "everyone with sex f") for a in "ab"]
    periods = build.table("estimates", question="weekly")["period"]
    assert set(periods) == {"all", "2024-09-30", "2024-10-14"}


@pytest.mark.parametrize(
    "spelling",
    ["2024-10-31", "2024/10/31", "2024-10-31T23:59:00-05:00", "20241031", "10/31/2024", "10/31/24 9:05 PM",
     "31.10.2024", "31 Oct 2024", "October 31, 2024", "31OCT2024:09:00:00"],
)  # fmt: skip
def test_dates_are_read_as_people_spell_them(spelling):
    assert parse_date_column(pl.Series("d", [spelling, None, "NA"])).to_list() == [
        date(2024, 10, 31),
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month"),
        (["2024-10-31", "soon"], "'soon', not dates"),
    ],
)
def test_unclear_dates_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        truncate_dates(pl.Series("d", values), "month")


def test_a_pattern_s_faults_name_the_file(tmp_path):
    (tmp_path / "p1.csv").write_text("vote,weight\nD,1\n")
    (tmp_path / "p2.csv").write_text("vote,wt\nD,1\n")
    blank, files = (
        TableMetadata(path=tmp_path / "p*.csv"),
        find_matching_files(tmp_path, "p{wave}.csv"),
    )
    with pytest.raises(InputError, match=r"p2\.csv has no column 'weight'"):
        read_files(inspect_files(blank, files, ["vote"]), ["vote", "weight"], [])
    with pytest.raises(InputError, match=r"p1\.csv has a column 'vote', which its name gives too"):
        inspect_files(blank, find_matching_files(tmp_path, "p{vote}.csv"), ["vote"])
    with pytest.raises(InputError, match="No file matches"):
        find_matching_files(tmp_path, "q*.csv")
