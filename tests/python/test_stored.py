"""What users stored with format version 1 still opens whole. Never rewrite the files in stored/."""

import gzip
import json
from pathlib import Path

import duckdb
import polars as pl
import pytest
from building import mrpw_build, write_study

import mrp_warehouse as mrp
from mrp_warehouse.cli import main
from mrp_warehouse.config.loader import load_study

STORED = Path(__file__).with_name("stored")


def test_a_saved_fit_gives_the_estimates_that_it_gave():
    frame = pl.read_csv(STORED / "fit_v1_estimates.csv")
    estimates = mrp.poststratify(
        mrp.Fit.load(STORED / "fit_v1.npz"), frame.drop("estimate"), "area"
    )
    assert estimates["estimate"].to_list() == pytest.approx(frame["estimate"].to_list(), abs=1e-6)


def test_a_study_file_is_still_valid():
    study = load_study(STORED / "study_v1.yml")
    assert (len(study.questions), len(study.geographies), len(study.elections)) == (8, 4, 1)


@pytest.fixture
def database(tmp_path):
    """What commit d066ed3 published from 300 simulated respondents."""
    path = tmp_path / "warehouse_v1.duckdb"
    path.write_bytes(gzip.decompress((STORED / "warehouse_v1.duckdb.gz").read_bytes()))
    return path


def test_stored_database_answers_queries_and_gives_a_report(database, capsys):
    sql = """
        select area_id, round(estimate, 3), respondents, chance_above(draws, 0.1)
        from estimates join estimate_draws using (area_id) order by all"""
    assert main(["query", sql, "--csv", "--database", str(database)]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == [
        "east,0.631,105,1.0",
        "north,0.627,86,1.0",
        "south,0.649,109,1.0",
    ]
    assert main(["report", "--database", str(database)]) == 0
    assert "[0.631,0.627,0.649]" in (database.with_suffix("") / "report.html").read_text()


def test_build_replaces_a_stored_database_and_keeps_user_tables(database, tmp_path):
    with duckdb.connect(database) as connection:
        connection.execute("create table notes as select max(respondents) from estimates")
    study = """
name: warehouse_v1
surveys: [{name: poll, path: poll.csv}]
questions: [{name: approval, column: approves, positive: 1, negative: 0}]
geographies: [{name: wards, area: ward, frame: {path: frame.csv}}]
model: {formula: "1", draws: 100}"""
    poll = pl.DataFrame({"ward": ["east", "north"] * 50, "approves": [0, 1, 1, 0] * 25})
    path = write_study(
        tmp_path, study, poll_csv=poll, frame_csv="ward,count\neast,500\nnorth,700\n"
    )
    build = mrpw_build(path, tmp_path).succeeded()
    assert build.table("estimates")["respondents"].to_list() == [50, 50]
    assert build.table("notes").item() == 109


def test_published_tables_still_have_their_columns(starter):
    found = set(
        starter.query("select table_name, column_name, data_type from duckdb_columns()").rows()
    )
    stored = json.loads((STORED / "tables_v1.json").read_text())
    assert {
        (table, *column) for table, columns in stored.items() for column in columns.items()
    } <= found
