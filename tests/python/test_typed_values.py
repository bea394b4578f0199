"""Dates, numbers, labels and encodings, as each file format stores them."""

import struct
import time
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from building import write_study
from reading import read_tables
from test_readers import CLEAN, read

from mrp_warehouse import InputError
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.raw_tables import read_links
from mrp_warehouse.dbt.study_table import build_study_table
from mrp_warehouse.planning.code_filters import nullify_missing_codes
from mrp_warehouse.planning.planner import make_plan
from mrp_warehouse.readers.dates import parse_date_column
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.tables import add_unused_columns, inspect_table, read_columns


def parse_dates(*values):
    return [str(day) for day in parse_date_column(pl.Series("d", values))]


@pytest.mark.parametrize(
    "text",
    ["3/27/2023, 4:05:09 PM", "3/27/2023, 4:05\u202fPM", "27.03.2023, 16:05", "27.03.2023 um 16:05 Uhr",
     "16:05 27/03/2023", "27/03/2023 à 16h05", "27.3.2023 16.05.09", "March 27th, 2023 at 4:05pm",
     "Monday, March 27, 2023", "Mon Mar 27 16:05:09 UTC 2023", "Mon, 27 Mar 2023 16:05:09 +0000",
     "Mon Mar 27 2023 16:05:09 GMT+0200 (Central European Summer Time)", "2023/03/27 4:05:09 PM EST",
     "2023-03-27 16:05:09.123+02", "20230327T160509Z", "2023年3月27日 16:05", "2023. 3. 27. 오후 4:05:09",
     "27MAR23:16:05:09", "3/27/23 4 PM", "45012", "45012.67", "45012,67"],
)  # fmt: skip
def test_as_dates_ignores_time_weekday_and_zone(text):
    assert parse_dates(text) == ["2023-03-27"]


def test_as_dates_reads_two_digit_years_where_position_is_clear():
    assert parse_dates("02.05.23", "29.05.23") == ["2023-05-02", "2023-05-29"]
    assert parse_dates("98-05-02", "98-05-29") == ["1998-05-02", "1998-05-29"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["23-05-02", "23-06-29"], "the year, the day or the month could come first"),
        (["23/05/14"], "the year, the day or the month could come first"),
        (["19443"], "'19443', not dates"),
        (["45012", "3/28/2023"], "'45012', not dates"),
    ],
)
def test_as_dates_refuses_ambiguous_dates(values, message):
    with pytest.raises(InputError, match=message):
        parse_dates(*values)


@pytest.mark.parametrize(
    ("extension", "display_format", "number", "expected"),
    [
        ("dta", "%tdnn/dd/CCYY", 23096, "2023-03-27"),
        ("dta", "%-tdMonth_dd,_CCYY", 23096, "2023-03-27"),
        ("dta", "%tcDDmonCCYY_HH:MM", 23096.5 * 86_400_000, "2023-03-27 12:00:00"),
        ("dta", "%tw", 63 * 52 + 2, "2023-01-15"),
        ("dta", "%tmCCYY-NN", 63 * 12 + 2, "2023-03-01"),
        ("dta", "%tq", 63 * 4 + 3, "2023-10-01"),
        ("dta", "%th", -1, "1959-07-01"),
        ("dta", "%ty", 2023, "2023"),
        ("dta", "%9.0g", 23096, "23096"),
        ("xpt", "WORDDATE18.", 23096, "2023-03-27"),
        ("xpt", "MONYY7.", 23096, "2023-03-27"),
        ("sav", "MOYR8", (date(2023, 3, 1) - date(1582, 10, 14)).days * 86_400, "2023-03-01"),
    ],
)
def test_display_formats_make_dates(tmp_path, extension, display_format, number, expected):
    write = {
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
        "sav": pyreadstat.write_sav,
    }
    table, path = pl.DataFrame({"t": [float(number), None], "n": 1.0}), tmp_path / f"t.{extension}"
    write[extension](table, path, variable_format={"t": display_format})
    assert read(path, ["t", "n"]) == [(expected, "1"), (None, "1")]


def test_sas_underscore_is_missing(tmp_path):
    content = (Path(__file__).parent / "from_r" / "survey.sas7bdat").read_bytes()
    # SAS stores the tag of `._` as the complement of 0, in the third highest byte of a NaN.
    path = tmp_path / "t.sas7bdat"
    path.write_bytes(content.replace(struct.pack("<d", 8), bytes.fromhex("0000000000ffffff")))
    layout = inspect_table(TableMetadata(path=path), ["q"])
    answers = read_columns(layout, ["q"])["q"]
    assert answers[:4].to_list() == ["1", "2", "._", "9"]
    assert nullify_missing_codes(answers, layout)[:4].to_list() == ["1", "2", None, "9"]


def test_workbook_numbers_keep_their_precision(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        column = ["share", 3.25e-11, 0.123456789012345, 0.1 + 0.2, "007", 12]
        workbook.add_worksheet().write_column(1, 1, column)
    values = [value for (value,) in read(tmp_path / "t.xlsx", ["share"])]
    assert values == ["3.25e-11", "0.123456789012345", "0.3", "007", "12"]


def test_parquet_reads_pandas_types(tmp_path):
    columns = {
        "month": pd.PeriodIndex(["2023-03", None], freq="M"),
        "week": pd.PeriodIndex(["2023-03-29", "2024-01-01"], freq="W"),
        "year": pd.PeriodIndex(["2023", "2024"], freq="Y"),
        "age": pd.IntervalIndex.from_breaks([17, 29, 44]),
        "duration": pd.to_timedelta([90, 5], "s"),
    }
    pd.DataFrame(columns | {"tags": [[1], [2, 3]]}).to_parquet(path := tmp_path / "t.parquet")
    assert read(path, [*columns]) == [
        ("2023-03-01", "2023-03-27", "2023", "(17, 29]", "90"),
        (None, "2024-01-01", "2024", "(29, 44]", "5"),
    ]
    assert "it holds lists" in inspect_table(TableMetadata(path=path), []).format_missing_column(
        "tags", "for 'tags'"
    )


def test_decimal_commas_with_no_break_spaces_are_numbers(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "a;n\nx;1\u00a0250,5\ny;2\u202f000,25\n", encoding="utf-8"
    )
    assert read(path, ["a", "n"]) == [("x", "1250.5"), ("y", "2000.25")]


def test_parquet_binary_column_does_not_block_comparing_rows(tmp_path):
    pl.DataFrame({"n": [4], "digest": [b"\xff"]}).write_parquet(path := tmp_path / "t.parquet")
    layout = inspect_table(TableMetadata(path=path), [])
    assert add_unused_columns(read_columns(layout, ["n"]), layout).rows() == [(1, "4", "ff")]


def test_digits_of_other_scripts_are_numbers(tmp_path):
    texts = ["\uff11\uff0c\uff12\uff15\uff10\uff0e\uff15", "\u0664\u0662", "\u22123", "第\uff11区"]
    (path := tmp_path / "t.csv").write_text("\n".join(["n", *texts]), encoding="utf-8")
    assert read(path, ["n"]) == [("1,250.5",), ("42",), ("-3",), (texts[3],)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("ascii_row_count", [0, 4, 700_000])
def test_ordinary_encodings_need_no_key(tmp_path, encoding, ascii_row_count):
    path = tmp_path / "t.csv"
    texts = ["\u20ac50", "\u00e9", "\u00c5\u00c4\u00d6", "Don\u2019t know", "18\u201324"]
    for text in texts[:1] if ascii_row_count > 4 else texts:
        path.write_bytes(
            ("id,v\r\n" + "0,Yes\r\n" * ascii_row_count + f"1,{text}").encode(encoding)
        )
        assert read(path, ["v"])[-1] == (text,)


def test_encoding_key_overrides_detection(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("id,v\n1,Łódź\n".encode("cp1250"))
    assert read(path, ["v"], encoding="cp1250") == [("Łódź",)]
    path.write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match=r"column 'level': 'Se\\xf1or' is not valid utf-8"):
        read(path, encoding="utf-8")


def test_text_in_no_ordinary_encoding_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("id,v\n1,Zürich\n".encode("cp850"))
    with pytest.raises(InputError, match="set its `encoding`"):
        read(path, ["v"])


def test_latin1_in_unused_columns_needs_no_encoding(tmp_path):
    study = """
    name: s
    surveys: [{name: poll, path: survey.csv, zip: zip}]
    questions: [{name: q, column: q, positive: 1, negative: 0}]
    geographies: [{name: g, area: cd, frame: {path: frame.csv}, crosswalk: {path: zips.csv, weight: pop}}]
    """
    zips = "zip,cd,place,pop\n81212,5,Cañon,70\n".encode("latin1")
    files = {"survey_csv": "zip,q\n81212,1\n", "frame_csv": "cd,count\n5,9\n", "zips_csv": zips}
    plan = make_plan(load_study(write_study(tmp_path, study, **files)), tmp_path)
    assert read_links(plan.sources)["raw_origin", "raw_amount"].rows() == [("81212", "70")]
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        table = build_study_table(
            plan, tmp_path / "study.yml", "name: Cañon\n".encode(encoding), tmp_path
        )
        assert table["study_text"].item() == "name: Cañon\n"


@pytest.mark.parametrize(
    ("header", "statuses", "survey_spec", "expected"),
    [
        ("Status,a,b,c", ["IP Address", "Survey Preview", "Survey Test"], {}, [True, False, False]),
        ("Status,StartDate,EndDate,ResponseId", ["0", "1", "8"], {}, [True, False, True]),
        ("DistributionChannel,a,b,c", ["anonymous", "preview", "email"], {}, [True, False, True]),
        ("Status,a,b,ResponseId", ["0", "1", "2"], {}, [True, True, True]),
        ("Status,a,b,c", ["IP Address", "Survey Test"], {"only": {"Status": "Survey Test"}}, [False, True]),
    ],
)  # fmt: skip
def test_qualtrics_previews_are_excluded(tmp_path, header, statuses, survey_spec, expected):
    text = f"{header},area,q\n" + "".join(f"{status},x,x,x,a,D\n" for status in statuses)
    assert read_tables(tmp_path, text, survey_spec).surveys["is_kept"].to_list() == expected


def serialize_r(values, **attributes):
    """Serialize a vector in R's XDR format. `values` and attributes are lists, or serialized."""
    attributes = {name.removesuffix("_"): value for name, value in attributes.items()}
    type_code = {str: 16, int: 13, float: 14, bytes: 19}[type(values[0])]
    flags = type_code | 256 * ("class" in attributes) | 512 * bool(attributes)
    encoders = {
        16: lambda text: struct.pack(">ii", 0x8009, len(text.encode())) + text.encode(),
        13: struct.Struct(">i").pack,
        14: struct.Struct(">d").pack,
        19: bytes,
    }
    content = struct.pack(">ii", flags, len(values)) + b"".join(map(encoders[type_code], values))
    for name, value in attributes.items():
        content += struct.pack(">ii", 0x402, 1) + encoders[16](name)
        content += value if isinstance(value, bytes) else serialize_r(value)
    return content + struct.pack(">i", 254) if attributes else content


def write_rds(tmp_path, columns, names=None):
    frame = serialize_r([*columns.values()], names=names or [*columns], class_=["data.frame"])
    (path := tmp_path / "t.rds").write_bytes(
        b"X\n" + struct.pack(">iii", 2, 0x40300, 0x20300) + frame
    )
    return path


@pytest.fixture
def tokyo_time(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_r_columns_read_as_r_prints_them(tmp_path, tokyo_time):
    midnight = datetime(2023, 3, 26, 15, tzinfo=UTC).timestamp()
    fields = [serialize_r([value] * 2) for value in (9.0, 5, 16, 27, 2, 123)]
    columns = {
        "factor": serialize_r([2, 1], levels=["10", "9"], class_=["labelled", "factor"]),
        "day": serialize_r([19443.0, 19444.0], class_=["labelled", "Date"]),
        "local": serialize_r(
            [midnight, midnight + 86_400], class_=["POSIXct", "POSIXt"], tzone=[""]
        ),
        "fields": serialize_r(fields, class_=["POSIXlt", "POSIXt"]),
        "scaled": serialize_r([-0.5, 0.5], dim=[2, 1]),
    }
    path = write_rds(tmp_path, columns | {"matrix": serialize_r([1, 2, 3, 4], dim=[2, 2])})
    assert inspect_table(TableMetadata(path=path), []).nested_columns == ["matrix"]
    expected = [
        ("9", "2023-03-27", "2023-03-27", "2023-03-27 16:05:09", "-0.5"),
        ("10", "2023-03-28", "2023-03-28", "2023-03-27 16:05:09", "0.5"),
    ]
    assert read(path, [*columns]) == expected
    path.write_bytes(pa.compress(path.read_bytes(), "zstd", asbytes=True))
    assert read(path, [*columns]) == expected


def test_r_midnights_of_another_zone_are_refused(tmp_path, tokyo_time):
    sydney_midnights = [datetime(2023, 6, day, 14, tzinfo=UTC).timestamp() for day in (1, 30)]
    path = write_rds(tmp_path, {"t": serialize_r(sydney_midnights, class_=["POSIXct"])})
    with pytest.raises(InputError, match="column 't': its times have no time zone"):
        read(path, ["t"])


def test_r_value_labels_are_read_for_strings_and_unclassed_vectors(tmp_path):
    columns = {
        "mode": serialize_r(
            ["w"], labels=serialize_r(["w"], names=["Web"]), class_=["haven_labelled"]
        ),
        "q": serialize_r([1.0], labels=serialize_r([1.0], names=["Agree"])),
    }
    layout = inspect_table(TableMetadata(path=write_rds(tmp_path, columns)), [])
    assert layout.value_labels == {"mode": {"w": "Web"}, "q": {"1": "Agree"}}


def test_r_duplicate_column_names_are_refused(tmp_path):
    path = write_rds(tmp_path, {"a": serialize_r([1]), "b": serialize_r([2])}, names=["x", "x"])
    with pytest.raises(InputError, match="2 columns named 'x'"):
        read(path, ["x"])
