"""One survey as R, SAS, vendors and archives hand it over."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import duckdb
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from building import mrpw_build, run, write_study
from test_readers import read, write_zip

from mrp_warehouse import InputError
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.raw_tables import read_surveys
from mrp_warehouse.planning.planner import make_plan
from mrp_warehouse.readers import arrow_files
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.tables import inspect_table

FROM_R = Path(__file__).parent / "from_r"
SURVEY = pl.DataFrame(
    {
        "area": [["north", "süd"][i % 2] for i in range(1, 121)],
        "sex": ["fmf"[i % 3] for i in range(1, 121)],
        "q": [[1, 1, 2, 8, 9][i % 5] for i in range(1, 121)],
        "day": [f"2024-03-0{1 + i % 2}" for i in range(1, 121)],
    }
).with_columns(pl.col("day").str.to_date())
ROWS = SURVEY.write_csv(include_header=False)
IDS = ",".join(['"{""ImportId"":""QID1""}"'] * 4)
TEXTS = {
    "plain.csv": SURVEY.write_csv(),
    "qualtrics.csv": f'area,sex,q,day\nWhere?,Sex?,"Agree,\nor not?",When?\n{IDS}\n{ROWS}',
    "monkey.csv": f'area,"About\nyou",,day\nResponse,sex,q,Open-Ended Response\n{ROWS}',
}
OF_R = ["survey.rds", "survey.feather", "survey.parquet", "survey.sas7bdat", "survey.txt"]
WRITERS = {
    "s.xpt": lambda path: pyreadstat.write_xport(SURVEY, path),
    "s.dta": lambda path: pyreadstat.write_dta(SURVEY, path),
    "s.sav": lambda path: pyreadstat.write_sav(SURVEY, path),
    "s.xlsx": SURVEY.write_excel,
    "s.json": lambda path: path.write_text(
        json.dumps([SURVEY.columns, *SURVEY.rows()], default=str)
    ),
    "s.duckdb": lambda path: write_database(path, SURVEY),
    "s.dta.gz": lambda path: path.write_bytes(gzip.compress(path.with_suffix("").read_bytes())),
}
PLAIN = [*TEXTS, *OF_R, *WRITERS]
PATHS = [*PLAIN, *(f"all.zip/in/{name}" for name in PLAIN), "one.zip", "several.RData"]


def write_database(path, table):
    with duckdb.connect(path) as connection:
        connection.from_arrow(table.to_arrow()).create("survey")


@pytest.fixture(scope="module")
def build(folder):
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name in [*OF_R, "several.RData"]:
        shutil.copy(FROM_R / name, folder)
    for name, write in WRITERS.items():
        write(folder / name)
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for name in PLAIN:
            archive.write(folder / name, f"in/{name}")
    write_zip(folder / "one.zip", **{"a/s.sav": (folder / "s.sav").read_bytes(), "Codes.pdf": ""})
    coding = {"column": "q", "positive": 1, "negative": [2, 8], "missing": 9}
    labelled = {"positive": "Yes", "negative": ["No", "Unsure"], "missing": 9}
    surveys = [{"name": path, "path": path} for path in PATHS]
    surveys[-1]["sheet"] = "waves$june"
    questions = [{"name": path, "surveys": {path: coding}} for path in PATHS] + [
        {"name": f"{column} of {path}", "surveys": {path: {"column": column, **labelled}}}
        for path, column in [*((path, "q") for path in OF_R[:3]), ("survey.rds", "stata")]
    ]
    study = {
        "name": "formats",
        "surveys": surveys,
        "files": {path: {"only": {"day": ["2024-03-01", "2024-03-02"]}} for path in PLAIN},
        "questions": questions,
        "geographies": [{"name": "g", "area": "area", "frame": {"path": "several.RData"}}],
        "model": {"formula": "sex + (1 | area)", "draws": 100},
    }
    return mrpw_build(write_study(folder, study), folder / "out").succeeded()


def test_every_format_gives_the_same_respondents_and_fit(build):
    direct = build.table("estimates")
    assert direct["question"].n_unique() == len(PATHS) + 4
    assert set(direct["area_id", "direct_estimate", "respondents"].rows()) == {
        ("north", 0.5, 48),
        ("süd", 0.5, 48),
    }
    # A fit's name is part of its seed, so only Monte Carlo noise is left.
    assert direct.select(pl.col("estimate").std().over("area_id").max()).item() < 0.005
    assert build.table("areas")["population"].to_list() == [200, 200]


def test_csv_is_utf8_in_any_locale(build):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    query = ["query", "--database", build.database, "select area_id from areas", "--csv"]
    assert (
        run("mrpw", *query, cold=True, **ascii_only).succeeded().console == "area_id\nnorth\nsüd\n"
    )


@pytest.mark.parametrize("name", OF_R[:3])
def test_r_s_types_read_as_r_prints_them(name):
    rows = read(FROM_R / name, ["day", "moment", "id", "flag", "count"])
    assert rows[:2] == [
        ("2024-03-02", "2024-03-01 23:30:00", "9007199254740993", "false", None),
        ("2024-03-01", "2024-03-01 23:30:00", "9007199254740994", None, "7"),
    ]
    arrow_files.load_value_labels(
        layout := inspect_table(TableMetadata(path=FROM_R / name), []), ["q"]
    )
    assert layout.missing_codes == {"q": ["8", "9"]}


def test_a_choice_among_r_s_objects_is_asked_for():
    with pytest.raises(InputError, match=r"'waves\$june', 'waves\$july'. Choose one with `sheet`"):
        read(FROM_R / "several.RData", ["q"])
    assert len(read(FROM_R / "several.RData", ["q"], sheet="waves$july")) == 10


def test_vendors_columns_have_every_name_that_the_user_sees(tmp_path):
    (path := tmp_path / "t.csv").write_text(TEXTS["qualtrics.csv"], encoding="utf-8")
    assert read(path, ["Agree, or not?", "sex"])[0] == ("1", "m")
    path.write_text("Respondent ID,Use?,,Like?,\n,Bus,Car,Bus,Car\n1,a,b,c,d\n")
    assert read(path, ["Use? - Car", "Like? - Bus"]) == [("b", "c")]
    with pytest.raises(InputError, match=r"'Bus' could be 'Use\? - Bus', 'Like\? - Bus'"):
        read(path, ["Bus"])
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([["StartDate", "Q1"], ["Start Date", "Why?"], ["x", "y"]]):
            sheet.write_row(number, 0, row)
    assert read(tmp_path / "t.xlsx", ["Q1"]) == [("y",)]


@pytest.mark.parametrize(
    "text", ["area,count\na,5,486\nb,3,100\n", "area\tcount\na\t5\t\nb\t3\t\n"]
)
def test_a_cell_too_many_is_not_always_a_row_s_name(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match="row 2: 3 values where the header has 2"):
        read(tmp_path / "t.csv", ["area", "count"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.dbf", b"\x03\x7c\x01\x00\x00SECRET\x00\x00"),
        ("t.csv", (FROM_R / "survey.sas7bdat").read_bytes()),
        ("t.csv", (FROM_R / "survey.rds").read_bytes()),
        ("t.pdf", b"%PDF-1.4 SECRET"),
    ],
    ids=["dbf", "sas", "rds", "pdf"],
)
def test_another_format_is_said_to_be_so(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=r"^\S+ is in a format that isn't read[ -~]*$") as error:
        read(tmp_path / name, ["unheard of"])
    assert "SECRET" not in str(error.value)


def test_a_folder_is_said_to_be_one(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path)


def test_text_in_another_encoding_is_named_and_then_read(tmp_path):
    pyreadstat.write_sav(pl.DataFrame({"name": ["CaXon"]}), path := tmp_path / "t.sav")
    path.write_bytes(path.read_bytes().replace(b"CaXon", "Cañon".encode("latin1")))
    with pytest.raises(InputError, match="set its `encoding`"):
        read(path, ["name"])
    assert read(path, ["name"], encoding="latin1") == [("Cañon",)]


def test_a_file_is_described_once(tmp_path):
    text = """
    name: once
    files: {./a.xlsx: {sheet: Data, only: {year: 2020, kind: x}}}
    surveys: [{name: s, path: b.sav, encoding: latin1}]
    questions: [{name: q, column: q, positive: 1, negative: 0}]
    geographies: [{name: g, frame: {path: a.xlsx, only: {year: 2016}}, areas: {path: b.sav}}]
    """
    [geography] = load_study(write_study(tmp_path, text)).geographies
    assert (geography.frame.sheet, geography.areas.encoding) == ("Data", "latin1")
    assert geography.frame.only == {"year": ["2016"], "kind": ["x"]}
    with pytest.raises(InputError, match=r"'b\.xlsx', which the study doesn't read"):
        load_study(write_study(tmp_path, text.replace("./a", "b")))


@pytest.mark.parametrize(
    ("preset", "question", "text", "value"),
    [
        ("cps", "turnout", "GESTFIPS,PEAGE,PES1\n1,77,1\n", "77"),
        (
            "ces2020",
            "house_vote",
            "inputstate,CC20_412,HouseCand1Party_post,HouseCand2Party_post\n"
            "Ohio,$HouseCand2Name ($HouseCand2Party),Democratic,Republican\n",
            "Republican",
        ),
    ],
)
def test_presets_read_older_and_labelled_files(tmp_path, preset, question, text, value):
    study = {
        "name": "old",
        "surveys": [{"name": "s", "path": "s.csv", "preset": preset}],
        "questions": [{"name": question}],
        "geographies": [{"name": "g", "area": "state", "frame": {"path": "f.csv"}}],
        "model": {"formula": "(1 | age)" if preset == "cps" else "1"},
    }
    path = write_study(tmp_path, study, s_csv=text, f_csv="state,age,count\nOH,65+,1\n")
    assert value in read_surveys(make_plan(load_study(path), tmp_path).sources)["coded_values"][0]


@pytest.mark.parametrize(
    "text", ["A title\nq,Response\n1,a\n2,b\n", "q,status\n1,Response\n2,Response\n"]
)
def test_the_word_response_alone_makes_no_second_header(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert inspect_table(TableMetadata(path=tmp_path / "t.csv"), ["q"]).columns[0] == "q"
    assert read(tmp_path / "t.csv", ["q"]) == [("1",), ("2",)]
