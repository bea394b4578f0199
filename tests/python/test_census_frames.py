"""Frames and covariates from census tables, in every layout."""

import json

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study

STUDY = """
name: layouts
surveys: [{name: s, path: survey.csv}]
questions: [{name: q, column: q, positive: 1, negative: 0}]
geographies:
  - {name: api, keys: us_congress, frame: {acs: {path: api}}, subgroups: [race, education],
     model: {formula: auto}}
  - {name: json, keys: us_congress, frame: {acs: {path: json}}, subgroups: [race, education]}
  - {name: download, keys: us_congress, frame: {acs: {path: download}}, subgroups: [race, education]}
  - {name: view, keys: us_congress, frame: {acs: {path: view}}, subgroups: [race, education]}
# The survey lacks `education`, whose populations are checked.
model: {formula: (1 | race), draws: 100, contrast_terms: false, disclosure_control: false}
"""
NAME = "Congressional District (at Large) (116th Congress), Vermont"
# Men with a bachelor's degree or more. The race tables add up to 115 of the 100.
TABLES = {"B15002": {1: 100, 15: 75, 16: 25}} | {
    f"C15002{letter}": {1: count, 6: count}
    for letter, count in zip("HIBF", [50, 30, 15, 20], strict=True)
}


def write_layouts(folder):
    for layout in ("api", "json", "download", "view"):
        (folder / layout).mkdir()
    for table, counts in TABLES.items():
        lines = range(1, 36 if table == "B15002" else 12)
        names, values = (
            [f"{table}_{line:03}E" for line in lines],
            [str(counts.get(line, 0)) for line in lines],
        )
        header, row = (
            ",".join(["GEO_ID", "NAME", *names]),
            ",".join(["5001600US5000", f'"{NAME}"', *values]),
        )
        labels = ",".join(["Geography", "Geographic Area Name", *["Estimate!!Total"] * len(names)])
        (folder / "api" / f"{table}.csv").write_text(f"{header}\n{row}\n")
        (folder / "download" / f"ACSDT5Y2020.{table}-Data.csv").write_text(
            f"{header},\n{labels},\n{row},\n"
        )
        reply = [
            [*reversed(names), "state", "congressional district"],
            [*reversed(values), "50", "00"],
        ]
        (folder / "json" / f"{table}.json").write_text(json.dumps(reply))
        view = [f'"Label (Grouping)","{NAME}!!Estimate","{NAME}!!Margin of Error"']
        view += [f'"{chr(160) * 4 * (i > 0)}Line","{value}","±5"' for i, value in enumerate(values)]
        (folder / "view" / f"ACSDT5Y2020.{table}-2027.csv").write_text("\n".join(view), "utf-8-sig")


def test_overlapping_race_tables_add_up_in_every_layout(tmp_path):
    write_layouts(tmp_path)
    # `auto` reads B01001 for the total population, without its race tables.
    lines = {f"B01001_{line:03}E": [150] for line in range(1, 50)}
    pl.DataFrame({"GEO_ID": ["5001600US5000"]} | lines).write_csv(tmp_path / "api" / "B01001.csv")
    study = write_study(tmp_path, STUDY, survey_csv="area_id,race,q\nVT-1,white,1\nVT-1,black,0\n")
    build = mrpw_build(study, tmp_path / "out").succeeded()
    assert (
        build.table("data_quality", check_name="race_tables_are_published")["status"].item()
        == "pass"
    )
    groups = build.table("subgroup_estimates", area_id="VT-01")
    expected = {
        "white": 50,
        "hispanic": 30,
        "black": 15,
        "other": 5,
        "bachelor": 75,
        "graduate": 25,
    }
    for layout in ("api", "json", "download", "view"):
        assert dict(groups.filter(geography=layout)["level", "population"].rows()) == pytest.approx(
            expected
        )


REAL_STUDY = """
name: formats
surveys:
  - {name: common, path: formats/ces2018_common_sample.csv.gz, preset: ces2018}
  - {name: team, path: formats/ces2018_team_module.tab.gz, preset: ces2018}
  - {name: cumulative, path: formats/ces_cumulative_sample.csv, preset: ces_cumulative}
  - {name: cps, path: us2016/cps2016_sample.csv, preset: cps}
questions:
  - {name: turnout, geographies: [adults, citizens, aged, aged_citizens, suppressed], surveys: {team: null}}
  - name: house_vote
    geographies: [cd116, geocorr, unweighted, ohio]
    surveys: {cumulative: null}
  - {name: validated_house_vote, geographies: cd116, surveys: {cumulative: null, team: null}}
  - {name: by_cd, geographies: reported, surveys: {cumulative: {column: economy_retro, positive: [1, 2], other_answers: negative}}}
geographies:
  - {name: adults, area: state, frame: {acs: {path: formats/acs2018_states}}, subgroups: &all [sex, race, education]}
  - {name: citizens, area: state, frame: {acs: {path: formats/acs2018_states, cells: citizens}}, subgroups: [sex, race5, degree]}
  - {name: aged, area: state, frame: {acs: {path: formats/acs2018_states, age: true}}, subgroups: [age, race]}
  - {name: aged_citizens, area: state, frame: {acs: {path: formats/acs2018_states, age: true, cells: citizens}}}
  - name: suppressed
    area: state
    frame: {acs: {path: SUPPRESSED}}
    subgroups: *all
    covariates: [{path: formats/census_api_B01001B.json, keep: B01001B_003E}]
  - name: cd116
    keys: us_congress
    frame:
      seed: {path: us2016/state_joint.csv, by: state, add: 0.5}
      margins:
        - path: formats/cvap_cd116.csv
          only: {lnnumber: {min: 3}}
          area: geoid
          count: cvap_est
          by: race
          variables: {race: {column: lnnumber, levels: {white: 7, black: 5, hispanic: 13}, otherwise: other}}
  - name: geocorr
    keys: us_congress
    same_plan: [114, 115]
    frame: &frame {path: us2016/cd_frame.parquet}
    crosswalk: {path: formats/geocorr_zcta_cd114.csv, area: [state, cd114]}
    areas: {path: formats/factfinder_DP03_cd115.csv, area: GEO.id, name: GEO.display-label, keep: HC01_VC85}
  - name: unweighted
    keys: us_congress
    frame: *frame
    crosswalk: {path: formats/zcta_cd_unweighted.csv, area: [state_abbr, cd]}
  - name: ohio
    keys: us_congress
    frame: *frame
    areas:
      path: formats/data_census_gov_table_view.csv
      area: NAME
      variables: {men: Estimate!!SEX AND AGE!!Total population!!Male}
      keep: men
  - {name: reported, keys: us_congress, area: cd, frame: {<<: *frame, area: area_id}}
  - name: cvap
    keys: us_congress
    fit_on: geocorr
    frame: {acs: {path: DISTRICTS, cells: citizens, cvap: formats/cvap_cd116.csv}}
  - name: virginia
    keys: us_legislature
    fit_on: geocorr
    frame: {path: us2016/sldl_frame.parquet}
    areas:
      path: formats/results_with_thousands_commas.csv
      area: [STATE, DISTRICT]
      variables: {clinton: Clinton 2016 President D}
      keep: clinton
  - name: delaware
    keys: us_legislature
    fit_on: geocorr
    frame: {path: us2016/sldu_frame.parquet}
    shapes: {path: formats/delaware_tiger/tl_2019_10_sldu.shp, area: GEOID}
    covariates: [{path: us2016/sldu_areas.csv, keep: land_area}]
model: {formula: sex + (1 | race) + (1 | education), draws: 100}
validation:
  outside:
    - name: house2018
      question: house_vote
      geography: geocorr
      results:
        path: formats/mit_house_results.csv
        area: [state_po, district]
        only: {year: 2018}
        party: party
        count: candidatevotes
        votes:
          positive: [Democrat, Democratic-Farmer-Labor, Democratic-NPL]
          negative: Republican
"""


def published(real_data, table, *lines):
    rows = pl.read_csv(real_data / f"formats/acs2018_states/{table}.csv", null_values="null")
    total = pl.sum_horizontal((f"{table}_{line:03}E" for line in lines), ignore_nulls=False)
    return dict(
        rows.filter(pl.col("state") != 72).select(pl.col("GEO_ID").str.tail(2), total).rows()
    )


@pytest.fixture(scope="module")
def real(real_data, folder):
    cvap = pl.read_csv(real_data / "formats/cvap_cd116.csv", encoding="latin1")
    districts = cvap.select(
        GEO_ID="geoid", state=pl.col("geoid").str.slice(7, 2).cast(int)
    ).unique()
    for name in ("suppressed", "districts"):
        (folder / name).mkdir()
    for path in (real_data / "formats/acs2018_states").glob("?15002*.csv"):
        table = pl.read_csv(path, null_values="null")
        # No district tables are at hand, so each district borrows its state's as the seed.
        districts.join(table.drop("GEO_ID"), on="state").write_csv(folder / "districts" / path.name)
        if path.stem == "C15002B":
            table = table.with_columns(pl.when(pl.col("state") != 13).then(pl.col("^C15002B.*E$")))
        table.write_csv(folder / "suppressed" / path.name)
    text = REAL_STUDY
    for name in ("suppressed", "districts"):
        text = text.replace(name.upper(), f"'{folder / name}'")
    return mrpw_build(write_study(folder, text), folder / "out", real_data).succeeded()


def margin(build, geography, level=None):
    table = "subgroup_estimates" if level else "estimates"
    rows = build.table(table, geography=geography, **({"level": level} if level else {}))
    return dict(rows["area_id", "population"].rows())


@pytest.mark.parametrize("geography", ["adults", "suppressed"])
@pytest.mark.parametrize(
    ("level", "table", "lines"),
    [
        (None, "B15002", [1]),
        ("female", "B15002", [19]),
        ("high_school", "B15002", [11, 28]),
        ("graduate", "B15002", [16, 17, 18, 33, 34, 35]),
        ("white", "C15002H", [1]),
        ("hispanic", "C15002I", [1]),
    ],
)
def test_state_frames_match_the_published_margins(real, real_data, geography, level, table, lines):
    assert margin(real, geography, level) == pytest.approx(
        published(real_data, table, *lines), abs=0.5
    )


def test_the_black_margin_is_published_or_else_the_remainder(real, real_data):
    black = published(real_data, "C15002B", 1)
    assert margin(real, "adults", "black") == pytest.approx(black, rel=0.005)
    assert margin(real, "suppressed", "black")["13"] == pytest.approx(black["13"], rel=0.03)
    assert real.get_info_message("suppressed", "black in 'GA'")


def test_citizens_and_ages_match_their_tables(real, real_data):
    citizens = published(real_data, "B05003", 9, 11, 20, 22)
    assert margin(real, "citizens") == pytest.approx(citizens, abs=0.5)
    assert margin(real, "aged_citizens") == pytest.approx(citizens, abs=0.5)
    assert margin(real, "citizens", "asian") == pytest.approx(
        published(real_data, "B05003D", 9, 11, 20, 22), abs=5
    )
    assert margin(real, "aged", "18-24") == pytest.approx(
        published(real_data, "B15001", 3, 44), abs=5
    )
    assert published(real_data, "B05003B", 9)["30"] is None
    assert 500 < margin(real, "citizens", "black")["30"] < 10_000


def test_presets_read_each_survey(real, real_data):
    used = real.table("respondent_counts", outcome="used")
    turnout = dict(used.filter(fit_id="turnout @ adults")["survey", "respondents"].rows())
    assert (turnout["common"], turnout["cumulative"]) == (976, 798)
    assert 5000 < turnout["cps"] < 6100
    votes = real.private("""
        select sum(respondents) from int_fit_cells
        where fit_id = 'house_vote @ cd116' and input_id like '001%' group by answer order by answer""")
    parties = house_votes(real_data)["party"].to_list()
    assert votes.to_series().to_list() == [parties.count("Republican"), parties.count("Democratic")]


def house_votes(real_data):
    rows = pl.read_csv(real_data / "formats/ces2018_common_sample.csv.gz", infer_schema=False)
    straight = {"1": "Democratic", "2": "Republican"}
    parties = [
        straight.get(row["CC18_409"]) or row.get(f"HouseCand{row['CC18_412']}Party_post")
        for row in rows.rows(named=True)
    ]
    return rows.with_columns(party=pl.Series(parties)).filter(
        pl.col("party").is_in([*straight.values()])
    )


def test_straight_tickets_count_and_the_vote_has_its_own_wave_s_weights(real, real_data):
    voters = house_votes(real_data).drop_nulls("CL_2018gvm")
    [(respondents, share)] = real.private("""
        select sum(respondents), sum(trials) filter (answer = 'positive') / sum(trials)
        from int_fit_cells where fit_id = 'validated_house_vote @ cd116'""").rows()
    assert voters["CC18_409"].count() == 54
    assert respondents == voters.height
    assert share == pytest.approx(
        np.average(voters["party"] == "Democratic", weights=voters["commonpostweight"].cast(float))
    )


def test_crosswalks_and_reported_districts_place_respondents(real):
    def share(check):
        return real.table("data_quality", check_name=f"placement: {check}")["observed"].item()

    assert share("common in cd116: reported") == 1
    assert share("cumulative in reported: reported") > 0.98
    assert min(share("team in geocorr: zip"), share("team in unweighted: zip")) > 0.98


def test_area_tables_in_each_layout(real):
    def value(geography, area_id, column):
        return real.table("areas", geography=geography, area_id=area_id)[column].item()

    assert value("ohio", "OH-01", "men") == 357_532
    assert value("virginia", "VA-001", "clinton") == 5486
    assert value("cvap", "AL-01", "population") == pytest.approx(534_355)
    assert value("geocorr", "WY-01", "area_name").endswith("Wyoming")
    assert 30_000 < value("geocorr", "AL-01", "HC01_VC85") < 60_000
    assert value("suppressed", "01", "B01001B_003E") == 43_954
    assert real.table("areas", geography="delaware")["land_area"].sum() == pytest.approx(
        1948.5, rel=0.001
    )


def test_results_with_a_row_for_each_candidate(real, real_data):
    rows = pl.read_csv(real_data / "formats/mit_house_results.csv", infer_schema=False)
    votes = dict(
        rows.filter(year="2018", state_po="AL", district="2")["party", "candidatevotes"].rows()
    )
    actual = real.table("validation_points", method="mrp", area_id="AL-02")["actual"].item()
    assert actual == pytest.approx(
        int(votes["DEMOCRAT"]) / (int(votes["DEMOCRAT"]) + int(votes["REPUBLICAN"]))
    )


def test_fusion_lines_and_state_parties_count_for_their_candidate(real):
    actual = dict(real.table("validation_points", method="mrp")["area_id", "actual"].rows())
    assert actual["NY-01"] == pytest.approx(127_991 / (127_991 + 139_027))
    assert max(actual["NY-24"], actual["NY-27"]) < 0.5 < actual["MN-05"]
    assert actual["ND-01"] == pytest.approx(114_377 / (114_377 + 193_568))
