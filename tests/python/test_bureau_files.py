"""Census files, keys, margins and results as they are really published. Each has a right number."""

import zipfile

import geopandas
import polars as pl
import pytest
from building import mrpw_build, run, write_study
from shapely import box

STUDY = """
name: bureau
surveys:
  - {name: s, path: survey.csv, zip: zip, count: n, variables: {named: district, counties: [{column: [st, co]}]}}
questions:
  - {name: q, column: q, positive: 1, negative: 0, geographies: [counties, named, one_state]}
units:
  - {name: tracts, path: tracts.csv, key: id, population: people, shapes: {path: maps.zip, layer: tracts}, split_by: blocks}
  - {name: blocks, path: blocks.csv, key: id, population: people, shapes: {path: maps.zip/in/blocks.shp}}
  - {name: coded_tracts, path: tracts.csv, key: id, population: people, split_by: coded_blocks}
  - {name: coded_blocks, path: blocks.csv, key: id, population: people}
geographies:
  - name: counties
    area: GEOID
    frame: &frame {path: frame.csv}
    areas: {path: split.csv, area: [state, county], keep: [income, urban], variables: {urban: {percent: true}}}
    covariates: [{path: long.csv, keep: rent}]
  - {name: named, area: id, keys: us_legislature, frame: {path: names.csv}, areas: {path: codes.csv, name: name}}
  - name: one_state
    area: id
    keys: us_congress
    frame: {path: seats.csv}
    model: {formula: auto}
    crosswalk: {path: geocorr.csv, area: [state, cd], variables: {state: {value: VA}}}
  - name: overlapping
    area: GEOID
    subgroups: "sex:race"
    frame: {seed: &seed {path: seed.csv, add: 0.5, variables: {sex: {levels: {f: 1, m: 2}, missing: 9}}}, margins: [{path: frame.csv, by: sex}, {path: race.csv, by: [sex, race], shares: true}]}
  - {name: drawn, area: id, shapes: {path: maps.zip, layer: plan}, frame: {path: tracts.csv, count: people, units: tracts, only: {people: {min: 1}}}}
  - {name: assigned, area: id, assignment: {path: blocks.csv, units: coded_blocks, area: district}, frame: {path: tracts.csv, count: people, units: coded_tracts}}
  - {name: tidy, area: GEOID, frame: {acs: {path: acs.zip}}}
model: {formula: "1", draws: 100, extrapolate: state}
validation:
  outside: [{name: o, question: q, geography: counties, results: {path: votes.csv, votes: {positive: d, negative: r}}}]
"""
NAMES = {
    "State Senate District A (2018), Alaska": "AK-00A",
    "Ward 1 (2018); District of Columbia": "DC-001",
    "1st Barnstable District (2018), Massachusetts": "MA-060",
    "Barnstable, Dukes & Nantucket District, Massachusetts": "MA-BARNSTABLE DUKES AND NANTUCKET",
    "State Legislative Subdistrict 1A (2018), Maryland": "MD-01A",
    "State House District Belknap 01 (2018), New Hampshire": "NH-001",
    "General Assembly District 7, New Jersey": "NJ-007",
    "Addison-1 State House District (2018), Vermont": "VT-A-1",
    "State House Districts not defined, Illinois": None,
}
LINES = {"B15002": 16, "C15002H": 4, "C15002I": 4, "C15002B": 4}
FILES = {
    "survey_csv": "st,co,district,zip,q,n\n"
    '1,1,AK-A,22001,1,30\n1,1,AK-A,22001,0,10\n1,3,"1st Barnstable District, Massachusetts",22002,0,20\n',
    "frame_csv": "GEOID,sex,count\n01001,f,600\n01001,m,400\n01003,f,600\n01003,m,400\n",
    "split_csv": "state,county,income,urban\n01,001,40,25\n01,003,45,0.5\n",
    "long_csv": "GEOID,NAME,variable,estimate,moe\n01001,a,rent,7,1\n01001,a,x,1,1\n01003,b,rent,9,1\n",
    "names_csv": pl.DataFrame({"id": [*NAMES], "count": 10}),
    "codes_csv": "id,name\n25060,1st Barnstable District\n50A-1,Addison-1 State House District\n"
    "0200A,A\n33001,Belknap County No. 1\n",
    "seats_csv": "id,count\nVA-01,5\nVA-02,5\n",
    "geocorr_csv": "zcta,cd,pop20\n22001,01,5\n22002,02,5\n",
    "seed_csv": "sex,race,count\n1,w,5\n1,b,5\n2,w,5\n9,b,1\n",
    "race_csv": "GEOID,sex,race,count\n"
    + "".join(f"{a},f,w,30\n{a},f,b,10\n{a},m,w,20\n{a},m,b,20\n" for a in ("01001", "01003")),
    "tracts_csv": "id,people\n01001000100,100\n01001000200,0\n01001000300,0\n",
    "blocks_csv": "id,people,district\n010010001001000,90,A\n010010001001001,10,B\n",
    "votes_csv": "GEOID,town,d,r\n01001,x,10,20\n01001,y,30,40\n01003,z,1,3\n",
}


def write_files(folder, study, **changes):
    layers = {
        "tracts": {"01001000100": box(0, 0, 2e3, 1e3), "01001000200": box(2e3, 0, 3e3, 1e3), "01001000300": None},
        "blocks": {"010010001001000": box(0, 0, 1e3, 1e3), "010010001001001": box(1e3, 0, 2e3, 1e3)},
        "plan": {"A": box(0, 0, 1e3, 1e3), "B": box(1e3, 0, 3e3, 1e3)},
    }  # fmt: skip
    with zipfile.ZipFile(folder / "maps.zip", "w") as archive:
        for name, shapes in layers.items():
            table = geopandas.GeoDataFrame({"id": [*shapes]}, geometry=[*shapes.values()], crs=5070)
            table.to_file(folder / f"{name}.shp")
            for part in folder.glob(f"{name}.*"):
                archive.write(part, f"in/{part.name}")
    lines = [
        f"01001,a,{table}_{line:03},{value},1\n"
        for table, size in LINES.items()
        for line, value in enumerate([20 * size, *([10 * size] + [10] * size) * 2], 1)
    ]
    with zipfile.ZipFile(folder / "acs.zip", "w") as archive:
        archive.writestr("acs/all.csv", "GEOID,NAME,variable,estimate,moe\n" + "".join(lines))
    return write_study(folder, study, **FILES | changes)


@pytest.fixture(scope="module")
def build(folder):
    return mrpw_build(write_files(folder, STUDY), folder / "out").succeeded()


def column(build, table, geography, name):
    return build.table(table, geography=geography).sort("area_id")[name].to_list()


def test_a_geoid_s_parts_join_to_the_whole(build):
    assert column(build, "areas", "counties", "income") == [40, 45]
    assert column(build, "estimates", "counties", "respondents") == [40, 20]


def test_a_column_may_be_in_percent(build):
    assert column(build, "areas", "counties", "urban") == [0.25, 0.005]


def test_tidycensus_s_long_tables_give_frames_and_covariates(build):
    assert column(build, "areas", "tidy", "population") == [320]
    assert column(build, "areas", "counties", "rent") == [7, 9]


def test_the_bureau_s_names_are_keys_and_take_the_codes_that_a_file_gives(build):
    assert column(build, "areas", "named", "area_id") == [*filter(None, NAMES.values())]
    assert column(build, "estimates", "named", "respondents")[:3] == [40, 0, 20]


def test_the_study_gives_a_file_its_one_state(build):
    assert column(build, "estimates", "one_state", "respondents") == [40, 20]


def test_auto_has_no_term_for_a_lone_state(build):
    assert build.table("fits", geography="one_state")["formula"].item() == "(1 | area)"


def test_a_later_margin_is_taken_within_shared_levels_and_add_fills_a_new_cell(build):
    cells = build.private(
        "select sex, race, round(population) from frame_cells "
        "where geography = 'overlapping' and area_id = '01001' order by all"
    )
    assert cells.rows() == [("f", "b", 150), ("f", "w", 450), ("m", "b", 200), ("m", "w", 200)]
    build.get_info_message("seed.csv", "missing level: row 5", "left out")


@pytest.mark.parametrize("geography", ["drawn", "assigned"])
def test_a_unit_is_split_by_the_people_of_finer_ones(build, geography):
    assert column(build, "areas", geography, "population") == pytest.approx([90, 10])
    assert "lie in no district" not in build.console


def test_an_area_s_rows_of_votes_are_added_up(build):
    points = build.table("validation_points", method="mrp").sort("area_id")
    assert points["actual"].to_list() == pytest.approx([0.4, 0.25])


def test_each_fault_is_named_with_advice_that_can_help(tmp_path):
    votes = "GEOID,yr,d,r\n01001,2016,10,20\n01001,2020,30,40\n01003,2020,1,3\n01003,2020,2,2\n01003,2020,3,5\n"
    study = STUDY.replace('formula: "1"', "formula: mood").replace(", add: 0.5", "")
    study = study.replace("[counties, named, one_state]", "counties")
    changes = {
        "votes_csv": votes,
        "split_csv": "state,county,income,urban,mood\nAL,1,40,1,1\nAL,3,45,1,2\n",
        "tracts_csv": FILES["tracts_csv"].replace("300,0", "300,5"),
        "seats_csv": 'id,count\nVA-01,5\nVA-02,5\n"\x1b[2Jx\ny",5\n',
    }
    checked = run("mrpw", "check", write_files(tmp_path, study, **changes))
    assert "`fill`" not in checked.line_with(
        "It has 'AL-1', 'AL-3', where others have '01001', '01003'"
    )
    checked.line_with("several contests: '1001' (yr 2016, yr 2020)")
    checked.line_with("rows that are totals", "'1003'")
    checked.line_with("shapes are empty: '01001000300'")
    assert "shares" not in checked.line_with("only the margin has 'b / m'", "`add` would fill")
    checked.line_with(r"'\x1b[2Jx\ny'")
