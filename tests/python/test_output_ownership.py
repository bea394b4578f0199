"""A build replaces and removes only what a build wrote."""

import json
import shutil
import subprocess
import sys

import duckdb
import polars as pl
import pytest
from building import mrpw_build, write_study

from mrp_warehouse.cli import main
from mrp_warehouse.errors import InputError
from mrp_warehouse.publishing import locations, staging
from mrp_warehouse.publishing.ownership import validate_destinations
from mrp_warehouse.publishing.previous import attach_previous_database

STUDY = """
name: town
surveys: [{{name: poll, path: data.duckdb, table: poll}}]
questions: [{{name: agrees, column: agrees, positive: 1, negative: 0}}]
geographies: [{{name: {geography}, area: ward, frame: {{path: frame.csv}}, shapes: {{path: wards.geojson}}}}]
model: {{formula: "1", draws: 100}}
"""
USER_OBJECTS = """
    create schema archive;
    create type verdict as enum ('safe', 'close');
    create sequence note_ids;
    create table notes (id integer primary key default nextval('note_ids'), verdict verdict);
    insert into notes (verdict) values ('close');
    create table archive.estimates as select 1 as mine;
    create view mean as select round(avg(estimate), 1) from estimates;
    create macro twice(x) as 2 * x;
    create index by_area on estimates (area_id);
    alter table fits rename to first_fits"""
MART_NAMES = {"builds", "areas", "estimates", "labels"}


def write_poll(directory, agree_count):
    rows = {"ward": ["w0", "w1"] * 200, "agrees": [int(row < agree_count) for row in range(400)]}
    pl.DataFrame(rows).write_csv(directory / "poll.csv")


def build_square(index):
    ring = [[index, 50], [index + 1, 50], [index + 1, 51], [index, 51], [index, 50]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": {"ward": f"w{index}"}, "geometry": geometry}


@pytest.fixture(scope="module")
def rebuild(folder):
    """Build into the data directory, add files and objects, and build with other rows."""
    write_poll(folder, 80)
    with duckdb.connect(folder / "data.duckdb") as connection:
        connection.execute(f"create view poll as from '{folder}/poll.csv'")
    wards = json.dumps({"type": "FeatureCollection", "features": [*map(build_square, (0, 1))]})
    files = {"frame_csv": "ward,count\nw0,900\nw1,700\n", "wards_geojson": wards}
    out, shapes = folder / "out", folder / "out/town/shapes"
    mrpw_build(write_study(folder, STUDY.format(geography="old"), **files), out).succeeded()
    (shapes / "mine.geojson").write_text(wards)
    shutil.copy(shapes / "old.parquet", shapes / "backup.parquet")
    (out / ".private/mrpw_build.duckdb.bak").write_text("mine")
    with duckdb.connect(out / "town.duckdb") as connection:
        connection.execute(USER_OBJECTS)
    mrpw_build(write_study(folder, STUDY.format(geography="new")), out).succeeded()
    write_poll(folder, 280)
    return mrpw_build(folder / "study.yml", out).succeeded()


@pytest.fixture
def database(rebuild, tmp_path):
    (tmp_path / ".private").mkdir()
    return shutil.copyfile(rebuild.database, tmp_path / "town.duckdb")


def get_user_objects(path):
    with (
        duckdb.connect() as connection,
        attach_previous_database(connection, path, MART_NAMES) as previous,
    ):
        return previous.user_objects


def test_build_reads_the_changed_rows_of_a_view(rebuild):
    assert rebuild.table("estimates")["estimate"].to_list() == pytest.approx([0.7] * 2, abs=0.01)


def test_build_keeps_user_objects_in_the_database(rebuild):
    row = rebuild.query("""
        select (from mean) as mean, twice(4), (from archive.estimates) as archived, verdict::varchar,
            (select geography from first_fits) as first, (select geography from fits) as latest,
            (select index_name from duckdb_indexes()) as index
        from notes""").row(0)
    assert row == (0.7, 8, 1, "close", "old", "new", "by_area")


def test_build_removes_only_its_own_outdated_files(rebuild):
    names = sorted(path.name for path in (rebuild.out / "town/shapes").iterdir())
    assert names == ["backup.parquet", "mine.geojson", "new.geojson", "new.parquet"]
    assert (rebuild.out / ".private/mrpw_build.duckdb.bak").exists()


def test_build_refuses_to_replace_its_input(rebuild, folder):
    study = folder / "data.yml"
    study.write_text(STUDY.format(geography="new").replace("name: town", "name: data"))
    before = (folder / "data.duckdb").read_bytes()
    refused = mrpw_build(study, folder)
    assert refused.code == 1
    assert refused.line_with("Error", "data.duckdb is an input of the study")
    assert (folder / "data.duckdb").read_bytes() == before


@pytest.mark.parametrize("name", ["report.html", "shapes/new.geojson", "parquet/areas.parquet"])
def test_validate_destinations_accepts_only_published_files(rebuild, tmp_path, name):
    published = rebuild.out / "town" / name
    validate_destinations([published], [])
    (link := tmp_path / "link").symlink_to(published)
    with pytest.raises(InputError, match="is an input"):
        validate_destinations([published], [link])
    pl.DataFrame({"mine": [1]}).write_parquet(foreign := tmp_path / published.name)
    with pytest.raises(InputError, match="no build wrote it"):
        validate_destinations([foreign], [])
    with pytest.raises(InputError, match="is not a directory"):
        validate_destinations([foreign / name], [])


def test_report_command_keeps_a_user_page(database, capsys):
    (page := database.with_suffix("") / "report.html").parent.mkdir()
    page.write_text("<p>Mine</p>")
    assert main(["report", "--database", str(database)]) == 1
    assert "no build wrote it" in capsys.readouterr().err
    assert page.read_text() == "<p>Mine</p>"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("create or replace table builds as from builds", "was not published by a build"),
        ("update builds set study_name = 'village'", "the study 'village'"),
        ("create or replace table labels as from labels", "your 'labels'"),
        ("alter table areas add column note varchar", "your columns 'areas.note'"),
    ],
)
def test_attach_previous_database_refuses_what_would_be_lost(database, statement, message):
    with duckdb.connect(database) as connection:
        connection.execute(statement)
    with pytest.raises(InputError, match=message):
        get_user_objects(database)


def test_attach_previous_database_refuses_a_file_of_another_format(database):
    database.write_text("notes")
    with pytest.raises(InputError, match="can't be opened"):
        get_user_objects(database)


@pytest.mark.parametrize("has_user_objects", [False, True])
def test_open_writer_blocks_a_build_only_with_user_objects(starter, tmp_path, has_user_objects):
    (tmp_path / ".private").mkdir()
    path = shutil.copyfile(starter.database, tmp_path / "starter.duckdb")
    mart_names = set(starter.query("show tables")["name"])
    statement = "create table notes as select 1" if has_user_objects else "from builds"
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); c.execute(sys.argv[2]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, path, statement]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer,
        duckdb.connect() as connection,
    ):
        writer.stdout.readline()
        attachment = attach_previous_database(connection, path, mart_names)
        if has_user_objects:
            with pytest.raises(InputError, match=r"'notes'.*open for writing"), attachment:
                pass
        else:
            with attachment as previous:
                assert previous.relations.keys() == mart_names


def test_private_dir_refuses_a_user_directory(tmp_path, monkeypatch):
    (tmp_path / ".private/staged").mkdir(parents=True)
    monkeypatch.setenv("MRP_OUT", str(tmp_path))
    with pytest.raises(InputError, match="'staged' and was not created by a build"):
        locations.ensure_private_directory()


def test_interrupted_swap_is_abandoned_if_a_destination_changed(tmp_path, monkeypatch):
    (staging.create_staging_directory(tmp_path) / "s.duckdb").write_text("new")
    (tmp_path / "s.duckdb").write_text("old")

    def interrupt(source, destination):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(staging, "move_atomically", interrupt)
        with pytest.raises(KeyboardInterrupt):
            staging.commit_staged_files(tmp_path, [])
    (tmp_path / "s.duckdb").write_text("old, with a user's table")
    staging.finish_interrupted_commit(tmp_path)
    assert (tmp_path / "s.duckdb").read_text() == "old, with a user's table"
