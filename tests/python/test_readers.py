import gzip
import json
import zipfile

import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from mrp_warehouse import InputError, limits
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.numbers import convert_decimal_commas, detect_decimal_mark
from mrp_warehouse.readers.tables import ROW_NUMBER, inspect_table, read_columns

CLEAN = "area,unused,level,count\n01,x,Señor,1.5\n02,y,NA,\n"
TABLE = pl.read_csv(CLEAN.encode(), schema_overrides={"area": pl.String})
ROWS = [("01", "Señor", "1.5"), ("02", "NA", None)]


def read(path, names=("area", "level", "count"), decimal=None, **options):
    layout = inspect_table(TableMetadata(path=path, **options), names)
    columns = [layout.find_column(name) for name in names]
    table = read_columns(layout, columns).drop(ROW_NUMBER)
    if (decimal or detect_decimal_mark(table.get_columns(), layout)) == ",":
        table = pl.DataFrame(list(map(convert_decimal_commas, table)))
    return table.rows()


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)


def write_workbook(path):
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = workbook.add_worksheet("Data")
        sheet.write(0, 0, "A title")
        for number, row in enumerate([TABLE.columns, *TABLE.rows()], 2):
            sheet.write_row(number, 0, row)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", "|").encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n,,,\n").encode(),
        CLEAN.replace(",", " , ").replace("area", "AREA").encode(),
        f"People by area, 2020\n\n{CLEAN}".encode(),
        CLEAN.replace("x", '"two\nlines, and a comma"').rstrip().encode(),
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    assert read(tmp_path / "table.csv") == ROWS


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.csv.gz", lambda path: path.write_bytes(gzip.compress(CLEAN.encode()))),
        ("t.zip", lambda path: write_zip(path, **{"t.csv": CLEAN, "__MACOSX/._t.csv": "x"})),
        ("t.parquet", TABLE.write_parquet),
        ("t.feather", TABLE.write_ipc),
        ("t.dta", lambda path: pyreadstat.write_dta(TABLE, path)),
        ("T.SAV", lambda path: pyreadstat.write_sav(TABLE, path)),
        ("t.xlsx", write_workbook),
        ("t.json", lambda path: path.write_text(json.dumps([TABLE.columns, *TABLE.rows()]))),
    ],
)
def test_every_format_gives_the_same_text(tmp_path, name, write):
    write(tmp_path / name)
    assert read(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CLEAN + "03,z,a,1,extra\n", "row 4: 5 values where the header has 4"),
        ("t.csv", CLEAN.replace("unused", "count"), "2 columns named 'count'"),
        ("t.csv", "area,level,count\n", "no rows under its header|can't be read"),
        ("t.csv", "area;level;count\n1;a;1,234\n", "'1,234' could be a decimal or a thousand"),
        ("t.csv", "area;level;count\n1;a;1.234\n", "'1.234' could be a decimal or a thousand"),
        ("t.parquet", CLEAN, "t.parquet can't be read"),
        ("t.csv.gz", CLEAN, "t.csv.gz can't be read"),
        ("t.dta", CLEAN, "t.dta can't be read"),
        ("t.xlsx", CLEAN, "t.xlsx can't be read"),
    ],
)
def test_unclear_files_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_the_study_settles_the_decimal_mark_and_the_archive_member(tmp_path):
    write_zip(tmp_path / "t.zip", a="area;level;count\n1;a;1.234\n", b=CLEAN)
    with pytest.raises(InputError, match="holds 'a', 'b'"):
        read(tmp_path / "t.zip")
    assert read(tmp_path / "t.zip", decimal=",", sheet="a") == [("1", "a", "1234")]


def test_a_member_s_whole_name_wins_over_a_namesake_in_a_folder(tmp_path):
    write_zip(tmp_path / "t.zip", **{"old/a.csv": "area,level,count\n9,z,9\n", "a.csv": CLEAN})
    assert read(tmp_path / "t.zip", member="a.csv") == ROWS


def test_a_second_header_row_of_labels_is_passed_over(tmp_path):
    (tmp_path / "t.csv").write_text("GEO_ID,B1\nGeography,Estimate!!Total\n0400000US16,5\n")
    assert read(tmp_path / "t.csv", ["GEO_ID", "B1"]) == [("0400000US16", "5")]


@pytest.mark.parametrize("name", ["t.zip", "t.csv.gz"])
def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    text = CLEAN + "03,z,a,1\n" * 1000
    write_zip(tmp_path / "t.zip", a=text)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text.encode()))
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit of 1,000"):
        read(tmp_path / name)
