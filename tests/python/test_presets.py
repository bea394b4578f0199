"""The CES presets give each code and label the level that its codebook does."""

import polars as pl
import pyreadstat
import pytest
from building import mrpw_build, write_study
from reading import read_tables

# For each survey: its preset, its columns, and rows that end in the expected level of vote_2024.
PAST_VOTES = {
    "validated": ("ces2024", "TS_g2024,CC24_410", [
        "1,1,democratic", "3,2,republican", "4,6,other", "4,8,other", "2,9,did_not_vote",
        "7,1,did_not_vote", ",,did_not_vote", "4,,undisclosed", "4,99,undisclosed",
    ]),
    "self_reported": ("ces2024", "votereg_post,CC24_401,CC24_410", [
        "1,5,1,democratic", "1,5,2,republican", "1,1,,did_not_vote", "1,4,99,did_not_vote",
        "2,,,did_not_vote", "1,5,,undisclosed", ",,,",
    ]),
    "cumulative": ("ces_cumulative", "year,vv_turnout_gvm,voted_pres_24", [
        "2024,Voted,Kamala Harris,democratic", "2024,Voted,Donald Trump,republican",
        "2024,Voted,Cornel West,other", "2024,Voted,Undervote,did_not_vote", "2024,Voted,,undisclosed",
        "2024,No Record of Voting,,did_not_vote", "2025,,Undervote,did_not_vote",
        "2025,,Donald Trump,republican", "2022,No Record of Voting,,",
    ]),
    "recalled": ("ces2025", "presvote24post", [
        "1,democratic", "2,republican", "8,other", "9,did_not_vote", "98,",
    ]),
}  # fmt: skip
REPEAT_COUNT = 10
PARTIES = {f"HouseCand{number}Party_post": f"party {number}" for number in range(1, 8)}
HOUSE_VOTE = {"name": "house_vote"}


@pytest.fixture(scope="module")
def build(folder):
    files = {}
    for name, (_, header, rows) in PAST_VOTES.items():
        lines = [
            f"{'ab'[index % 2]},{index % 3},{row}" for index, row in enumerate(rows * REPEAT_COUNT)
        ]
        files[f"{name}_csv"] = "\n".join([f"area,q,{header},expected", *lines])
    study = {
        "name": "presets",
        "surveys": [
            {"name": name, "path": f"{name}.csv", "preset": spec[0]}
            for name, spec in PAST_VOTES.items()
        ],
        "modelled": {"vote_2024": {"known": "votes.csv"}},
        "questions": [{"name": "q", "column": "q", "positive": 1, "negative": [0, 2]}],
        "geographies": [{"name": "g", "area": "area", "frame": {"path": "frame.csv"}}],
        "model": {"formula": "1", "draws": 100},
    }
    files |= {
        "frame_csv": "area,count\na,900\nb,800\n",
        "votes_csv": "area,dem,rep\na,200,250\nb,210,190\n",
    }
    return mrpw_build(write_study(folder, study, **files), folder / "out").succeeded()


@pytest.mark.parametrize("survey", PAST_VOTES)
def test_past_vote_levels(build, survey):
    levels = build.private(f"""
        select level_name from int_pattern_levels
        inner join (select unnest(inputs, recursive := true) from raw_study) using (input_id)
        where owner_name = '{survey}' and field_name = 'vote_2024' order by pattern_row""")
    expected = [row.rpartition(",")[2] or None for row in PAST_VOTES[survey][2]]
    assert levels["level_name"].to_list() == expected * REPEAT_COUNT


def read_house_votes(tmp_path, survey, preset, path="survey.csv"):
    tables = read_tables(tmp_path, survey, {"preset": preset, "path": path}, HOUSE_VOTE)
    return tables.surveys["coded_values"].list.get(1).to_list()


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (2016, ["party 4", "7", "party 5", "party 7"]),
        (2018, ["party 4", "7", "party 5", "party 7"]),
        (2020, ["party 4", "party 7", "10", "12"]),
    ],
)
def test_house_vote_codes_select_candidates(tmp_path, year, expected):
    survey = pl.DataFrame({f"CC{year % 100}_412": [4, 7, 10, 12], "area": "a"} | PARTIES)
    assert read_house_votes(tmp_path, survey, f"ces{year}") == expected


def test_house_vote_labels_override_codes(tmp_path):
    labels = {"CC20_412": {2: "Other", 3: "$HouseCand6Name ($HouseCand6Party)"}}
    survey = pl.DataFrame({"CC20_412": [2, 3], "area": "a"} | PARTIES)
    pyreadstat.write_dta(survey, tmp_path / "survey.dta", variable_value_labels=labels)
    assert read_house_votes(tmp_path, None, "ces2020", "survey.dta") == ["2", "party 6"]


def test_straight_ticket_labels_are_house_votes(tmp_path):
    tickets = ["The Republican Party Ticket", "The Democratic Party Ticket", None]
    survey = pl.DataFrame({"CC18_409": tickets, "CC18_412": [None, None, 1], "area": "a"} | PARTIES)
    assert read_house_votes(tmp_path, survey, "ces2018") == ["Republican", "Democratic", "party 1"]
