"""One study with many faults, which `mrpw check` must list together."""

import pytest
from building import run, write_study

STUDY = """
name: broken
surveys:
  - name: poll
    path: survey.csv
    id: id
    weight: w
    zip: zip
    variables:
      race: {levels: {white: 1, black: 2}}
  - {name: by_state, path: by_state.csv}
questions:
  - {name: r, geographies: states, surveys: {by_state: {column: r, positive: 1, negative: 0}}, model: {formula: '1'}}
  - {name: q, column: q, positive: [Yes, Yse], negative: No, geographies: cd, surveys: {by_state: null}}
geographies:
  - name: cd
    keys: us_congress
    frame: {path: frame.csv}
    areas: {path: areas.csv}
    crosswalk: {path: crosswalk.csv}
  - name: raked
    frame:
      seed: {path: seed.csv}
      margins: [{path: by_age.csv, by: age}, {path: by_race.csv, by: race}]
  - {name: states, within: province, frame: {path: provinces.csv}}
expectations:
  - {table: poll, column: q, type: expect_column_mean_to_be_between, max_value: 0.1}
  - {table: cd, column: urban, type: expect_column_values_to_be_between, max_value: 1}
model: {formula: income + urban + (1 | age) + (1 | race) + (1 | area)}
"""
SURVEY = """id,w,zip,area_id,state,age,race,q
1,1,,CA-1,CA,18-25,1,Yes
1,1,,CA-1,CA,65+,2,No
3,-2,,CA-0,CA,65+,1,Yes
4,heavy,,CA-2,CA,65+,7,Yes
5,1,11111,,Calif,,1,No
6,1,22222,,CA,,1,No
"""
FRAME = """area_id,age,race,count
CA-1,18-24,white,10
CA-1,65+,black,-5
CA-2,65+,white,10
CA-2,,white,10
CA-3,65+,white,0
CA-2,65+,Total,10
Atlantis-1,65+,white,10
Total,65+,white,
"""


@pytest.fixture(scope="module")
def check(folder):
    study = write_study(
        folder,
        STUDY,
        survey_csv=SURVEY,
        frame_csv=FRAME,
        by_state_csv="province,r\nArizona,1\nUT,0\nUT,1\n",
        provinces_csv="area_id,province,count\n1,AZ,5\n2,UT,5\n",
        areas_csv="area_id,income,urban\nCA-1,5,0.5\nCA-1,6,0.5\nCA-2,(X),54\nCA-3,7,lots\n",
        crosswalk_csv="zip,area_id,population\n90001,CA-1,5\n",
        seed_csv="age,race,count\n18-24,white,1\n65+,black,1\n",
        by_age_csv="area_id,age,count\nA,18-24,500\nA,65+,500\nB,18-24,500\nB,65+,500\nC,65+,900\n",
        by_race_csv="area_id,race,count\nA,white,500\nA,black,500\nB,white,100\nB,black,900\nC,black,100\n",
    )
    return run("mrpw", "check", study, cwd=folder)


@pytest.mark.parametrize(
    "parts",
    [
        ("survey.csv, column 'age'", "'18-25' (nearest: '18-24')"),
        ("survey.csv, column 'q'", "never occur", "'Yse'"),
        ("survey.csv, column 'id'", "'1' in rows [2, 3]"),
        ("survey.csv, column 'w'", "'-2' in row 4", "'heavy' in row 5"),
        ("survey.csv, column 'race'", "no level", "'7'"),
        ("survey.csv, column 'state'", "'Calif'"),
        ("survey.csv, column 'area_id'", "at-large", "'CA-0'"),
        ("survey.csv, column 'age'", "too many respondents"),
        ("survey.csv", "unmatched ZIP in cd", "allow_unmatched_zips"),
        ("survey.csv, 'q'", "max_value 0.1", "found 0.5"),
        ("frame.csv, column 'count'", "'-5' in row 3", "'' in row 9"),
        ("frame.csv, column 'age'", "no level", "row 5"),
        ("frame.csv, column 'area_id'", "'Atlantis-1'", "'Total'"),
        ("frame.csv, column 'race'", "sum of the others", "'Total'"),
        ("by_state.csv", "areas that the frame lacks", "'ARIZONA' in states"),
        ("frame.csv", "no population", "'CA-03'"),
        ("areas.csv, column 'income'", "listed twice", "'CA-01'"),
        ("areas.csv, column 'income'", "no value", "'CA-02' ('(X)')"),
        ("areas.csv, column 'urban'", "not numbers", "'lots'"),
        ("areas.csv, 'urban'", "'54.0'"),
        ("by_race.csv", "can't be met", "'B'", "'C' (total 100, but 900"),
    ],
    ids=" ".join,
)
def test_each_problem_names_its_file_column_and_values(check, parts):
    assert check.line_with(*parts).startswith("Error: ")


def test_it_fails_without_a_traceback_and_leaves_nothing(check, folder):
    assert check.code == 1
    assert "Traceback" not in check.console
    assert check.console.endswith("can't be built yet.\n")
    assert not (folder / "warehouse").exists()
