"""One study of inputs that are easily misread, each of which has a right number."""

import geopandas
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from browsing import opened_report, show
from building import mrpw_build, write_study
from shapely import box

STUDY = """
name: right
surveys:
  - name: main
    path: main.csv
    count: n
    variables:
      age: {column: years, levels: {young: {max: 44}, old: {min: 45}}}
      race: [{column: own, levels: {black: b}}, {column: file, levels: {white: w}}]
  - {name: export, path: export.csv, id: id, only: {finished: 1}, variables: {age: {levels: {young: 1, old: 2}}}}
  - {name: elders, path: main.csv, count: n, only: {years: {min: 45}}, variables: {age: {column: years, levels: {old: {min: 45}}}}}
  - {name: spss, path: labelled.sav}
  - {name: stata, path: labelled.dta}
  - {name: zips, path: zips.csv, zip: zip, count: n}
  - {name: waves, path: waves.csv, count: n, weight: before}
questions:
  - {name: by_column, geographies: g, surveys: {main: {<<: &yes {column: y, positive: 1, negative: 0}, only: {years: {min: 45}}}}}
  - {name: by_level, geographies: g, surveys: {main: {<<: *yes, only: {age: old}}}, model: {formula: (1 | race)}}
  - {name: by_survey, geographies: g, surveys: {elders: *yes}}
  - {name: by_state, geographies: g, surveys: {main: {<<: *yes, only: {state: Y}}}}
  - {name: as_if, geographies: g, surveys: {main: {<<: *yes, only: {voted: 1}, stands_for_everyone: true}}}
  - {name: vote, geographies: g, surveys: {main: {<<: *yes, only: {voted: 1}}}}
  - {name: voted, geographies: [], surveys: {main: {<<: *yes, column: voted}}}
  - {name: shares, geographies: [proportions, scaled, raked], surveys: {main: *yes}}
  - {name: region, geographies: raked, surveys: {main: *yes}, model: {formula: (1 | region)}}
  - {name: finished, geographies: g, surveys: {export: *yes}}
  - {name: one_code, geographies: g, surveys: {export: {column: uses, positive: 1, other_answers: negative}}}
  - {name: whole_lists, geographies: g, surveys: {export: {column: uses, positive: ["1,2", "1,3"], other_answers: negative}}}
  - {name: one_word, geographies: g, surveys: {export: {column: words, positive: Bus, other_answers: negative}}}
  - {name: spaced, geographies: g, surveys: {export: {column: spaced, positive: {min: 0, max: 1}, other_answers: negative}}}
  - {name: with_comma, geographies: g, surveys: {export: {column: issues, positive: ["Jobs, pay"], other_answers: negative}}}
  - {name: scales, geographies: g, surveys: {waves: {<<: *yes, weight: scaled}}, model: {formula: (1 | week), period: week}}
  - {name: unsure_is_no, <<: &plain {geographies: g, model: {formula: "1"}}, surveys: {spss: &other {column: q, positive: 1, other_answers: negative}, stata: *other}}
  - {name: unsure_named, <<: *plain, surveys: {spss: {column: q, positive: [1, 8], negative: 2}, stata: {column: q, positive: [1, Not sure], negative: 2}}}
  - {name: unsure_missing, <<: *plain, surveys: {spss: {column: q, numeric: {min: 0, max: 10}}}}
  - {name: by_zip, geographies: [listed, omitted, hud], surveys: {zips: *yes}, model: {formula: (1 | area)}}
  - {name: later_wave, <<: *plain, surveys: {waves: {<<: *yes, weight: after}}}
  - {name: trend, geographies: g, surveys: {waves: *yes}, model: &weeks {formula: week + (1 | week), period: week}}
  - {name: shifted, geographies: g, surveys: {waves: *yes}, model: *weeks, calibrate: {value: 0.5, period: 9}}
  - {name: rating, geographies: g, surveys: {main: {column: rating, numeric: {min: 0, max: 100}}}, model: {formula: x}}
geographies:
  - {name: g, area: area, frame: &frame {path: frame.csv}, areas: {path: areas.csv, keep: land_area}, shapes: {path: shapes.geojson}}
  - {name: proportions, area: area, frame: {path: frame.csv, count: share}}
  - {name: scaled, area: area, frame: {path: frame.csv, count: share, margins: [{path: areas.csv, by: [], count: people}]}}
  - {name: raked, area: area, frame: {seed: {path: seed.csv}, margins: [{path: frame.csv, by: age}]}, areas: {path: areas.csv}}
  - {name: listed, area: area, frame: *frame, crosswalk: {path: listed.csv}}
  - {name: omitted, area: area, frame: *frame, crosswalk: {path: omitted.csv}}
  - {name: hud, area: area, frame: *frame, crosswalk: {path: hud.csv}}
variables: {week: {type: number}}
model: {formula: age, draws: 400}
elections:
  - {name: e, turnout: voted, preference: vote, geographies: g}
  - {name: last, turnout: voted, preference: trend, geographies: g}
  - {name: first, turnout: voted, preference: trend, geographies: g, period: 8}
validation:
  outside:
    - name: two_counts
      question: as_if
      geography: g
      results: &result {path: results.csv, party: party, count: now, votes: {positive: Dem, negative: Rep}}
      proxies: {past: {<<: *result, count: then}, percent: {path: areas.csv, share: percent, percent: true}}
    - {name: in_week_10, question: trend, geography: g, results: {path: areas.csv, share: percent, percent: true, period: 10}}
"""
# Of the young, 20% vote and 80% say yes; of the old, 80% vote and 30% say yes.
PEOPLE = [(30, 1, 1, 160), (30, 1, 0, 40), (30, 0, 1, 640), (30, 0, 0, 160)]
PEOPLE += [(60, 1, 1, 240), (60, 1, 0, 560), (60, 0, 1, 60), (60, 0, 0, 140)]
RESULTS = """area,candidate,party,now,then
A,Ann,Dem,40,10
A,Ann,Working Families,30,10
A,Bob,Rep,30,80
A,NA,NA,1,1
A,NA,NA,1,1
B,Cy,Dem,10,20
"""


@pytest.fixture(scope="module")
def build(folder):
    labels = {1: "Favor", 2: "Oppose"}
    answers = pd.DataFrame({"area": "A", "q": [1, 2] * 96 + [8] * 48})
    pyreadstat.write_sav(
        answers,
        folder / "labelled.sav",
        missing_ranges={"q": [8]},
        variable_value_labels={"q": labels | {8: "Not sure"}},
    )
    answers = answers.assign(q=pd.Series([1, 2] * 96 + ["a"] * 48, dtype=object))
    pyreadstat.write_dta(
        answers,
        folder / "labelled.dta",
        missing_user_values={"q": ["a"]},
        variable_value_labels={"q": labels | {"a": "Not sure"}},
    )
    geopandas.GeoDataFrame(
        {"area": ["A", "B"], "ALAND": [1609.344**2, 2 * 1609.344**2]},
        geometry=[box(0, 0, 1, 1), box(1, 0, 2, 1)],
        crs=4326,
    ).to_file(folder / "shapes.geojson")
    uses = [
        ("1", "Bus", "1", '"Jobs, pay"'),
        ('"1,2"', '"Bus, Car"', "1 2", '"Crime, Jobs, pay"'),
        ('"1,3"', "Bus;Train", "3/1", '"Jobs, pay;Crime"'),
        ("2", "Car", "2 11", "Crime"),
        ("3", '"No, never"', "3", "Jobs"),
    ]
    study = write_study(
        folder,
        STUDY,
        main_csv="area,state,years,voted,y,n,own,file,rating\n"
        + "".join(
            f"{area},{state},{years},{voted},{y},{n},{race},{100 if area == 'B' or y else 20}\n"
            for area, state in ["AX", "BY"]
            for years, voted, y, n in PEOPLE
            for race in ["b,x", "x,w"]
        ),
        export_csv="id,finished,area,age,y,uses,words,spaced,issues\n1,Finished,Where?,How old?,Agree?,Which?,Which?,,\n1,0,A,9,0,1,Bus,,\n"
        + "".join(
            f"{i},1,A,{1 + i % 2},{int(i < 60)},{','.join(uses[i % 5])}\n" for i in range(100)
        ),
        zips_csv="zip,y,n\n1,1,10\n1,0,40\n2,1,200\n3,1,20\n3,0,20\n",
        waves_csv="area,week,y,n,before,after,scaled\n"
        + "".join(
            f"A,{week}.0,1,{yes},1,3,{10**week}\nA,{week}.0,0,{2000 - yes},1,1,{10**week}\n"
            for week, yes in [(8, 800), (9, 900), (10, 1300)]
        ),
        frame_csv="area,age,race,count,share\n"
        + "".join(
            f"{area},{age},{race},{count},0.25\n"
            for area, count in [("A", 2500), ("B", 7500)]
            for age in ("young", "old")
            for race in ("black", "white")
        ),
        seed_csv="age,region,count\nyoung,north,5\nold,south,5\n",
        areas_csv="area,state,region,x,people,percent\nA,X,north,0,10000,70\nB,Y,south,1,30000,100\n",
        listed_csv="zip,area,population\n1,A,500\n2,A,10\n2,elsewhere,990\n3,B,7\n",
        omitted_csv="zip,area,afact\n1,A,1\n2,A,0.01\n3,B,1\n",
        hud_csv="zip,area,RES_RATIO,TOT_RATIO\n1,A,1,1\n2,B,1,1\n3,A,0,0.75\n3,B,0,0.25\n",
        results_csv=RESULTS,
    )
    return mrpw_build(study, folder / "out").succeeded()


def in_area(build, question, column="estimate", area="A", period="all", **filters):
    return build.table("estimates", question=question, area_id=area, period=period, **filters)[
        column
    ].item()


@pytest.mark.parametrize("question", ["by_column", "by_level", "by_survey"])
def test_only_on_a_frame_variable_cuts_the_frame(build, question):
    assert in_area(build, question) == pytest.approx(0.3, abs=0.005)
    assert in_area(build, question, "population") == 5000
    assert in_area(build, question, "describes") == "everyone with age old"


def test_only_on_a_parent_group_keeps_its_areas(build):
    assert build.table("estimates", question="by_state")["area_id"].to_list() == ["B"]
    rolled = build.table("rollup_estimates", question="by_state")
    assert rolled["group_id", "population"].rows() == [("all", 30_000), ("Y", 30_000)]


def test_the_report_says_whom_an_estimate_describes_and_skips_empty_areas(build):
    with opened_report(build.out / "right" / "report.html") as page:
        show(page, view="opinion", question="by_state")
        assert "for everyone with state Y" in page.locator("#summary").text_content()
        assert page.locator("#areas tbody tr td:first-child").all_text_contents() == ["B"]


def test_a_question_asked_of_voters_describes_voters_unless_it_stands_for_everyone(build):
    assert in_area(build, "vote") == pytest.approx(0.4, abs=0.005)
    assert in_area(build, "vote", "population") == pytest.approx(5000, rel=0.005)
    assert in_area(build, "vote", "describes") == "voters in e"
    assert in_area(build, "as_if") == pytest.approx(0.55, abs=0.005)
    assert in_area(build, "as_if", "describes") == "everyone, from respondents picked by voted 1"


def test_proportions_are_not_rolled_up_until_areas_have_populations(build):
    assert in_area(build, "shares", geography="proportions") == pytest.approx(0.55, abs=0.005)
    assert build.table("rollup_estimates", geography="proportions").is_empty()
    with pytest.raises(Exception, match="proportions"):
        build.query("from combined_estimate('shares', 'proportions', ['A', 'B'])")
    assert build.table("rollup_estimates", geography="scaled")[
        "population"
    ].item() == pytest.approx(40_000)


def test_an_areas_file_wins_over_a_seed(build):
    assert build.table("areas", geography="raked")["region"].to_list() == ["north", "south"]


def test_rows_that_a_survey_s_only_leaves_out_are_counted_and_not_faulted(build):
    counts = build.table("respondent_counts", fit_id="finished @ g", survey="export")
    assert dict(counts["outcome", "respondents"].rows()) == {"used": 100, "outside_universe": 2}
    assert in_area(build, "finished", "describes").endswith("picked by finished 1")


@pytest.mark.parametrize(
    ("question", "respondents", "mean"),
    [
        ("finished", 100, 0.6),
        ("one_code", 100, 0.6),
        ("whole_lists", 100, 0.4),
        ("one_word", 100, 0.6),
        ("spaced", 100, 0.6),
        ("with_comma", 100, 0.6),
        ("scales", 6000, 0.5),
        ("unsure_is_no", 480, 0.4),
        ("unsure_named", 480, 0.6),
        ("unsure_missing", 192, 1.5),
        ("later_wave", 6000, 0.75),
    ],
)
def test_lists_missing_codes_and_a_question_s_own_weights(build, question, respondents, mean):
    assert in_area(build, question, "respondents") == respondents
    assert in_area(build, question, "direct_estimate") == pytest.approx(mean)


@pytest.mark.parametrize("geography", ["listed", "omitted"])
def test_a_zip_code_counts_by_its_share_inside_the_plan(build, geography):
    assert in_area(build, "by_zip", "respondents", geography=geography) == 52
    assert in_area(build, "by_zip", "direct_estimate", geography=geography) == pytest.approx(
        12 / 52
    )
    counts = build.table("respondent_counts", fit_id=f"by_zip @ {geography}", survey="zips")
    assert dict(counts["outcome", "respondents"].rows()) == {"used": 92, "outside_geography": 198}


def test_a_zip_code_with_no_homes_is_split_by_all_its_addresses(build):
    assert build.table("estimates", geography="hud")["respondents"].to_list() == [80, 210]


def test_numeric_periods_and_the_period_of_a_result_or_an_election(build):
    assert [in_area(build, "trend", period=week) for week in ("8", "9", "10")] == pytest.approx(
        [0.4, 0.45, 0.65], abs=0.01
    )
    assert in_area(build, "trend", "direct_estimate", period="9") == pytest.approx(0.45)
    assert [in_area(build, "shifted", period=week) for week in ("8", "9")] == pytest.approx(
        [0.449, 0.5], abs=0.01
    )
    for election, period, share in [("last", "10", 0.65), ("first", "8", 0.4)]:
        found = build.table("election_estimates", election=election, area_id="A")
        assert found["period", "vote_share"].row(0) == (period, pytest.approx(share, abs=0.015))


def test_a_result_is_compared_with_the_estimates_of_its_period(build):
    points = build.table("validation_points", area_id="A", question="trend")
    assert points["estimate"].to_list() == pytest.approx([0.65, 0.65], abs=0.01)


def test_a_rating_stays_within_its_range(build):
    draws = build.table("estimate_draws", question="rating", area_id="B")["draws"][0]
    assert 99 < draws.mean() < draws.max() <= 100


def test_results_add_up_by_candidate_and_each_count_is_its_own(build):
    points = build.table("validation_points", area_id="A", question="as_if")
    assert points["actual"].unique().to_list() == [0.7]
    found = dict(points["method", "estimate"].rows())
    assert (found["past"], found["percent"]) == pytest.approx((0.2, 0.7))


def test_land_area_leaves_out_water_where_the_file_says_how_much(build):
    assert build.table("areas", geography="g")["land_area"].to_list() == pytest.approx([1, 2])


def test_a_good_build_says_little(build):
    assert build.console.count("Warning") < 12
    assert build.table("data_quality").filter(pl.col("status") == "fail").is_empty()
