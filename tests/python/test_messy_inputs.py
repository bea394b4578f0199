"""One study of untidy files, each fault of a kind that has hurt users of other tools."""

import numpy as np
import polars as pl
import pyreadstat
import pytest
from building import mrpw_build, write_study

STUDY = """
name: messy
surveys:
  - {name: zips, path: zips.csv, id: id, zip: zip, allow_missing: 0.2, allow_unmatched_zips: 1}
  - {name: seats, path: seats.csv, variables: {cd: seat}}
  - {name: kish, path: kish.csv, weight: w, poll: poll, allow_missing: 0.2}
  - {name: stata, path: labelled.dta, variables: {sex: {levels: {Male: 1, Female: Woman}}}}
  - {name: tallies, path: tallies.csv}
  - {name: table, path: table.csv, count: n}
  - {name: cps, path: cps.csv, preset: cps}
  - {name: ipums, path: ipums.csv, preset: cps_ipums}
questions:
  - {name: by_zip, geographies: [cd, largest, house, hud, land], surveys: {zips: {column: q, positive: D, negative: R}}}
  - {name: by_seat, geographies: cd, surveys: {seats: {column: q, positive: yes, negative: no}}}
  - {name: weighted, geographies: cd, surveys: {kish: {column: q, positive: 1, negative: 0}}}
  - {name: labelled, geographies: cd, surveys: {stata: {column: q, positive: Agree, negative: 2}}}
  - name: counted
    geographies: cd
    surveys:
      tallies: {successes: agree, trials: asked}
      table: {column: q, positive: a, other_answers: negative}
    model: {formula: (1 | sex) + (1 | education) + (1 | year) + income + (1 | region), period: year, extrapolate: income}
  - {name: turnout, geographies: cd, model: {formula: "1"}}
geographies:
  - name: cd
    keys: us_congress
    frame: {path: frame.csv}
    areas: {path: areas.csv}
    crosswalk: {path: crosswalk.csv, area: [state, cd]}
  - name: largest
    keys: us_congress
    frame: {path: frame.csv}
    crosswalk: {path: crosswalk.csv, area: [state, cd], rule: largest}
  - {name: hud, keys: us_congress, frame: {path: frame.csv}, crosswalk: {path: hud.xlsx, area: CD}}
  - {name: land, keys: us_congress, frame: {path: frame.csv}, crosswalk: {path: relationship.txt, area: GEOID_CD118_20}}
  - name: house
    frame: {path: house.csv}
    crosswalk: {path: house_zips.csv}
  - name: cd2022
    keys: us_congress
    fit_on: cd
    frame: {path: frame.csv}
variables:
  income: {fill: 7}
  sex: {fit_only: [other]}
model: {formula: (1 | sex) + (1 | area), draws: 200}
"""
DISTRICTS = [
    "MA-1",
    "0902",
    "AR-01",
    "MS-2",
    "VT-AL",
    "1198",
    "VA-08",
    "CA-1",
    "CA-2",
    "CA-3",
    "MT-0",
]
VERMONT = ["50-0", "VT-1", "Vermont-AL", "VT-At-Large", "VT-01", "5000", "50000US5000"]
ZIPS = [
    *[(zip_code, "MA") for zip_code in ["02134", "2134", "2134.0", "02134-1234", "021341234"]],
    *[("06001", state) for state in ["9", "09", "CT", "connecticut"]],
    ("38769", "MS"),
    ("90001", "CA"),
    ("22350", "CA"),
    ("00601", "PR"),
]
CROSSWALK = """zcta5,state,cd,pop10
ZIP Census Tabulation Area,FIPS state,district,Total Pop
02134,25,01,100
06001,09,02,100
38769,05,01,900
38769,28,02,100
90001,06,01,0
90001,06,02,400
90001,06,03,600
99999,06,01,7
60001,17,ZZ,5
00601,72,98,50
"""


@pytest.fixture(scope="module")
def build(folder):
    cells = [
        f'{area},{sex},{education},x,"5,486"\n'
        for area in [*DISTRICTS, "17ZZ", "7298"]
        for sex in ("Male", "Female")
        for education in ("None", "Degree")
    ]
    incomes = ["-666666666", "(X)", "N", '"250,000+"', *map(str, range(7))]
    labels = {"sex": {1: "Man", 2: "Woman"}, "q": {1: "Agree", 2: "Disagree"}}
    labelled = pl.DataFrame({"area_id": "VT-1", "sex": [1, 2, 2], "q": [1, 1, 2]})
    pyreadstat.write_dta(labelled, folder / "labelled.dta", variable_value_labels=labels)
    hud = {
        "ZIP": "90001",
        "CD": ["0601", "0602", "06**"],
        "RES_RATIO": [0.2, 0.6, 0.2],
        "BUS_RATIO": 0.3,
    }
    pl.DataFrame(hud).write_excel(folder / "hud.xlsx")
    study = write_study(
        folder,
        STUDY,
        frame_csv="area_id,sex,education,unused,count\n"
        + "".join(cells)
        + "MA-01,MALE,none,y,14\n",
        areas_csv="area_id,region,income\n"
        + "".join(f"{a},NA,{i}\n" for a, i in zip(DISTRICTS, incomes, strict=True)),
        crosswalk_csv=CROSSWALK,
        relationship_txt="GEOID_CD118_20|GEOID_ZCTA5_20|AREALAND_PART\n0601||7\n0601|90001|10\n0603|90001|90\n",
        house_csv="area_id,sex,count\n01A,Male,5\n01A,Female,5\nBelknap 8,Male,5\n",
        house_zips_csv="zip,area_id\n2134,01A\n2134,belknap 8\n6001,01A\n38769,01A\n90001,01A\n",
        zips_csv="id,zip,state,sex,q\n"
        + "".join(
            f"{i},{z},{s},{['Male', 'male ', 'MALE'][i % 3]},D\n" for i, (z, s) in enumerate(ZIPS)
        )
        + "20,2134,MA,other,R\n21,2134,MA,Male,did not vote\n22,2134,MA,Male,\n",
        seats_csv="seat,sex,q\n"
        + "".join(f"{seat},Male,Yes\n" for seat in VERMONT)
        + "DC-98,Male,no\nTX-1,Male,no\n",
        kish_csv="area_id,sex,poll,w,q\n"
        + "".join(
            f"VT-1,Male,{row}\n"
            for row in ["a,10,1", "a,10,0", "a,40,1", "a,0,1", "a,,1", "b,,0", "b,NA,0"]
        ),
        tallies_csv="area_id,sex,education,year,agree,asked\nVT-1,Male,None,2016,30,100\nCA-1,Male,None,2016,3,10\n",
        table_csv="area_id,sex,education,year,q,n\nVT-1,Female,degree,2020,a,80\nVT-1,Female,degree,2020,b,20\n"
        "CA-1,Female,degree,2020,a,1\n",
        cps_csv="GESTFIPS,PES1\n" + "".join(f"6,{code}\n" for code in [1, 1, 2, -9, -1]),
        ipums_csv="STATEFIP,VOTED,VOSUPPWT\n"
        + "".join(f"6,{code},9.5\n" for code in [1, 2, 2, 2, 96, 99]),
    )
    return mrpw_build(study, folder / "out").succeeded()


def counts(build, fit_id, survey):
    return dict(
        build.table("respondent_counts", fit_id=fit_id, survey=survey)[
            "outcome", "respondents"
        ].rows()
    )


def shares(build, geography, zip_code):
    found = build.private(f"""
        select distinct area_id, area_share, is_in_area from int_respondent_addresses
        join int_address_areas using (address_id) join int_areas using (geography, area_number)
        where geography = '{geography}' and zip = '{zip_code}'""")
    return {area: (pytest.approx(share), is_in_area) for area, share, is_in_area in found.rows()}


def test_zips_and_states_have_one_key_each(build):
    respondents = dict(
        build.table("estimates", question="by_zip", geography="cd")["area_id", "respondents"].rows()
    )
    assert (respondents["MA-01"], respondents["CT-02"]) == (6, 4)


def test_an_at_large_seat_has_one_key(build):
    estimates = build.table("estimates", question="by_seat").filter(pl.col("respondents") > 0)
    assert dict(estimates["area_id", "respondents"].rows()) == {"VT-01": 7, "DC-01": 1}
    assert counts(build, "by_seat @ cd", "seats") == {"used": 8, "outside_geography": 1}


def test_the_plan_is_part_of_the_key(build):
    assert build.table("areas", area_id="MT-01")["geography"].sort().to_list() == [
        "cd",
        "cd2022",
        "hud",
        "land",
        "largest",
    ]


def test_water_and_territories_are_dropped_with_a_count(build):
    assert build.table("areas", geography="cd").height == len(DISTRICTS)
    assert "(8 rows)" in build.get_info_message("frame.csv", "not districts", "'17ZZ'", "'7298'")
    assert build.table("data_quality", check_name="rows_are_districts")["status"].item() == "warn"


def test_legislative_ids_stay_text(build):
    assert build.table("areas", geography="house")["area_id"].to_list() == ["01A", "Belknap 8"]


def test_a_zip_is_split_by_population_within_the_respondent_s_state(build):
    assert shares(build, "cd", "38769") == {"MS-02": (1, True)}
    assert shares(build, "cd", "90001") == {"CA-02": (0.4, True), "CA-03": (0.6, True)}
    assert shares(build, "largest", "90001") == {"CA-03": (1, True)}


def test_an_unweighted_crosswalk_splits_equally_and_says_so(build):
    assert shares(build, "house", "02134") == {"01A": (0.5, True), "Belknap 8": (0.5, True)}
    assert build.line_with("house_zips.csv", "split equally")


def test_an_unknown_zip_stays_in_at_state_level(build):
    assert shares(build, "cd", "22350") == {f"CA-0{n}": (1 / 3, False) for n in (1, 2, 3)}
    placed = build.table("data_quality", check_name="placement: zips in cd: parent")
    assert placed["observed"].item() == pytest.approx(1 / 16)


def test_every_respondent_is_used_or_counted(build):
    expected = {"used": 13, "outside_geography": 1, "other_answer": 1, "no_answer": 1}
    assert counts(build, "by_zip @ cd", "zips") == expected
    assert counts(build, "by_zip @ cd", "seats") == {"not_asked": 9}


def test_census_marks_are_missing_and_never_zero(build):
    incomes = dict(build.table("areas", geography="cd")["area_id", "income"].rows())
    assert [incomes[area] for area in ["MA-01", "CT-02", "AR-01", "MS-02"]] == [7, 7, 7, 250_000]
    assert (
        build.table("data_quality", check_name="covariates_need_no_filling")["failing_rows"].item()
        == 3
    )


def test_spellings_make_one_level_and_none_and_na_are_levels(build):
    levels = build.table("coefficients", fit_id="counted @ cd", kind="group")
    assert levels.filter(~pl.col("term").str.contains("year"))["level"].to_list() == [
        "Female",
        "Male",
        "Degree",
        "None",
        "NA",
    ]


def test_a_fit_only_level_is_used_and_one_respondent_s_is_not_named(build):
    assert "missing_variable: sex" not in counts(build, "by_zip @ cd", "zips")
    assert build.table("coefficients", fit_id="by_zip @ cd", term="sex")["level"].to_list() == [
        "Male",
        "(scale)",
    ]


def test_counts_with_commas_and_repeated_cells_add_up(build):
    assert (
        build.table("areas", geography="cd", area_id="MA-01")["population"].item() == 4 * 5486 + 14
    )


def test_weights_add_up_to_each_poll_s_effective_size(build):
    cells = build.private(
        "select answer, sum(trials) from int_fit_cells where fit_id = 'weighted @ cd' group by all"
    )
    assert dict(cells.rows()) == pytest.approx({"positive": 5 / 3, "negative": 1 / 3 + 2})
    assert counts(build, "weighted @ cd", "kish") == {
        "used": 5,
        "zero_weight": 1,
        "missing_weight": 1,
    }


def test_a_study_may_name_codes_or_labels(build):
    cells = build.private("""
        select level_name, answer from int_fit_respondents join int_profiles using (input_id, profile_id)
        where fit_id = 'labelled @ cd' and outcome = 'used' and variable_name = 'sex' order by all""")
    assert cells.rows() == [("Female", "negative"), ("Female", "positive"), ("Male", "positive")]


def test_cell_counts_give_estimates_for_each_period(build):
    vermont = build.table("estimates", question="counted", area_id="VT-01").sort("period")
    assert vermont["period"].to_list() == ["2016", "2020", "all"]
    assert vermont["direct_estimate"].to_list() == pytest.approx([0.3, 0.8, 0.55])
    assert vermont["estimate"][0] < vermont["estimate"][2] < vermont["estimate"][1]


def test_one_respondent_can_not_be_found_by_subtracting_periods(build):
    california = build.table("estimates", question="counted", area_id="CA-01").sort("period")
    assert california["respondents"].to_list() == [10, 1, 11]
    assert california["direct_estimate"].to_list() == [pytest.approx(0.3), None, None]


def test_both_cps_codings_count_voters(build):
    turnout = build.private("""
        select sum(trials) filter (answer = 'positive') / sum(trials) as share
        from int_fit_cells where fit_id = 'turnout @ cd' group by input_id order by input_id""")
    assert np.array(turnout["share"]) == pytest.approx([2 / 3, 3 / 4])


def test_hud_and_census_relationship_crosswalks(build):
    assert shares(build, "hud", "90001") == {"CA-01": (0.25, True), "CA-02": (0.75, True)}
    assert shares(build, "land", "90001") == {"CA-01": (0.1, True), "CA-03": (0.9, True)}
    assert build.line_with("relationship.txt", "land area")
