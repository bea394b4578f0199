"""The project as a package in a user's own dbt project, fed by their models."""

import json
import shutil

import duckdb
import polars as pl
import pytest
import yaml
from building import ROOT, mrpw_build, run, write_study

PROJECT = {"name": "mine", "profile": "mine", "flags": {"send_anonymous_usage_stats": False}}
TARGET = {"type": "duckdb", "path": "mine.duckdb", "threads": 2}
SOURCES = {"sources": [{"name": "census", "schema": "main", "tables": [{"name": "cells"}]}]}
SHADOWING_MODELS = ["areas", "input_problems", "int_respondents", "stg_inputs__counts", "builds"]
CELLS = """
    select 'd' || area as area_id, sex, 1000.0::double as count
    from range(4) as areas(area), (values ('f'), ('m')) as sexes(sex)"""


def survey_sql(yes_in_ten):
    return f"""
        select 'd' || (id % 4) as area_id, if(id % 8 < 4, 'f', 'm') as sex,
            if(id // 8 % 10 < {yes_in_ten}, 1.0, 2.0) as vote
        from range(4000) as people(id)"""


def study(name, survey, frame):
    return {
        "name": name,
        "surveys": [{"name": "poll", **survey}],
        "questions": [{"name": "support", "column": "vote", "positive": 1, "negative": 2}],
        "geographies": [{"name": "district", "area": "area_id", "frame": frame}],
        "model": {"formula": "sex + (1 | area)", "draws": 200},
    }


def build(folder, *arguments, **variables):
    return run("dbt", "build", *arguments, cwd=folder, **variables)


def value(folder, sql):
    with duckdb.connect(folder / "mine.duckdb") as connection:
        return connection.sql(sql).fetchall()[0][0]


@pytest.fixture(scope="module")
def project(folder):
    """The user's models, seed, macros and doc block have names that the package has too."""
    given = {"mrp_study": "study.yml", "mrp_inputs": ["respondents", "census.cells"]}
    files = {
        "dbt_project.yml": json.dumps(PROJECT | {"vars": given}),
        "profiles.yml": json.dumps({"mine": {"target": "dev", "outputs": {"dev": TARGET}}}),
        "packages.yml": json.dumps({"packages": [{"local": str(ROOT)}]}),
        "models/sources.yml": json.dumps(SOURCES),
        "models/respondents.sql": survey_sql(8),
        **{f"models/{name}.sql": "select 1 as id" for name in SHADOWING_MODELS},
        "models/estimates.sql": "from {{ ref('mrp_warehouse', 'estimates') }} limit 1",
        "models/docs.md": "{% docs question %}The user's text.{% enddocs %}",
        "seeds/raw_surveys.csv": "id\n1\n",
        "macros/shadowing.sql": "{% macro study_table(name) %}0{% endmacro %}"
        "{% macro exact_sum(value) %}0{% endmacro %}",
        "models/mean.sql": "select avg(estimate), bool_or(is_simulated) as is_simulated "
        "from {{ ref('mrp_warehouse', 'estimates') }}",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    write_study(folder, study("first", {"table": "respondents"}, {"table": "census.cells"}))
    with duckdb.connect(folder / "mine.duckdb") as connection:
        connection.execute(f"create table cells as {CELLS}")
    run("dbt", "deps", cwd=folder).succeeded()
    build(folder).succeeded()
    return folder


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project, tmp_path / "copy", symlinks=True)


def test_a_model_and_a_source_feed_the_study_in_a_schema_of_its_own(project):
    assert value(project, "from mean") == pytest.approx(0.8, abs=0.01)
    assert value(project, "select is_simulated from mean") is False
    assert value(project, "select count(*) from main_mrp_study.estimates") == 4
    assert value(project, "select count(*) from main.respondents") == 4000


def test_marts_schema_has_only_marts_with_comments_and_macros(project):
    columns = "from duckdb_columns() where schema_name = 'main_mrp_study'"
    marts = {path.stem for path in (ROOT / "models/marts").rglob("*.sql")}
    assert set(value(project, f"select list(table_name) {columns}")) == marts
    assert (
        value(
            project, f"select count(*) {columns} and comment is null and column_name <> 'support'"
        )
        == 0
    )
    assert value(project, "select count(*) from main_mrp_study_private.respondents") == 4000
    difference = (
        "main_mrp_study.difference('support', 'district', place := 'd0', other_place := 'd1')"
    )
    assert value(project, f"select estimate from {difference}") == pytest.approx(0, abs=0.01)


def test_package_nodes_ignore_user_nodes_with_their_names(project):
    nodes = json.loads((project / "target/manifest.json").read_text())["nodes"].values()
    package_nodes = [node for node in nodes if node["package_name"] == "mrp_warehouse"]
    readers = [
        node["name"] for node in package_nodes if '"mine"."main".' in node.get("compiled_code", "")
    ]
    assert readers == ["stg_settings"]
    assert "The user's text." not in json.dumps(package_nodes)


def test_a_change_to_the_survey_s_model_reaches_downstream_in_one_build(copy):
    (copy / "models/respondents.sql").write_text(survey_sql(5))
    build(copy, "--select", "respondents+").succeeded()
    assert value(copy, "from mean") == pytest.approx(0.5, abs=0.01)
    history = "from main_mrp_study.history where group_by = 'all'"
    assert value(copy, f"select list(estimate order by started_at) {history}") == [0.8, 0.5]
    assert value(copy, f"select arg_max(build_id, started_at) {history}") == value(
        copy, "select build_id from main_mrp_study.builds"
    )


def test_a_project_that_names_no_study_never_builds_the_demo(copy):
    (copy / "dbt_project.yml").write_text(json.dumps(PROJECT))
    assert build(copy, "--select", "+mean").line_with("No study is named", "mrp_study")
    assert value(copy, "from mean") == pytest.approx(0.8, abs=0.01)


def test_a_second_study_leaves_the_first_as_it_was(copy):
    second = study("second", {"table": "respondents"}, {"table": "census.cells"})
    second["questions"][0] |= {"positive": 2, "negative": 1}
    (copy / "second.yml").write_text(yaml.safe_dump(second))
    (copy / "models/both_means.sql").write_text(
        "select [{% for study in ['study.yml', 'second.yml'] %}"
        "(select avg(estimate) from {{ mrp_warehouse.study_ref('estimates', study) }}),"
        "{% endfor %}] as means"
    )
    build(copy, MRP_STUDY="second.yml").succeeded()
    assert value(copy, "from both_means") == pytest.approx([0.8, 0.2], abs=0.01)


def test_tables_of_a_duckdb_file_give_what_csv_files_give(tmp_path):
    (tables := tmp_path / "tables").mkdir()
    with duckdb.connect(tables / "data.duckdb") as connection:
        connection.execute(f"create table poll as {survey_sql(8)}; create view cells as {CELLS}")
        files = {f"{name}_csv": connection.table(name).pl() for name in ("poll", "cells")}
    files["poll_csv"] = files["poll_csv"].cast({"vote": pl.Int8})
    inputs = [{"path": "data.duckdb", "table": name} for name in ("poll", "cells")]
    from_tables = mrpw_build(write_study(tables, study("a", *inputs)), tables / "out").succeeded()
    path = write_study(tmp_path, study("a", {"path": "poll.csv"}, {"path": "cells.csv"}), **files)
    from_files = mrpw_build(path, tmp_path / "out").succeeded()
    assert from_tables.table("estimates").equals(from_files.table("estimates"))
