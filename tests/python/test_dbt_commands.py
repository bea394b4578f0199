"""The quality gate, history and publishing under dbt commands other than a plain `dbt build`."""

import json
from types import SimpleNamespace

import duckdb
import pytest
from building import ROOT, run, write_study

from mrp_warehouse.dbt.retry import invalidate_results

# A quarter of the respondents agree. The second wave codes disagreement as 9.
SURVEY = """
    select 'w' || (id % 3) as ward, if(id // 3 % 4 = 0, 1, if(id < 120, 2, 9)) as agrees
    from range({row_count}) as people(id)
    union all select null, 1"""
STUDY = """
name: wards
surveys: [{{name: poll, table: survey}}]
questions: [{{name: agrees, column: agrees, positive: 1, negative: {negative}}}]
geographies: [{{name: ward, area: ward, frame: {{path: frame.csv}}}}]
model: {{formula: "1", draws: 100}}
expectations: [{{table: poll, column: agrees, type: expect_column_mean_to_be_between, min_value: 0.99, severity: warning}}]
"""
TARGET = {
    "type": "duckdb",
    "path": "published.duckdb",
    "threads": 2,
    "plugins": [{"module": "mrp_warehouse.warehouse.plugin"}],
}
PROJECT = {
    "name": "mine",
    "profile": "mine",
    "flags": {"send_anonymous_usage_stats": False},
    "vars": {"mrp_study": "study.yml", "mrp_inputs": ["survey"]},
}


@pytest.fixture(scope="module")
def steps(folder):
    """Run a sequence of commands in one project, and record the state after each."""
    files = {
        "dbt_project.yml": json.dumps(PROJECT),
        "profiles.yml": json.dumps({"mine": {"target": "dev", "outputs": {"dev": TARGET}}}),
        "packages.yml": json.dumps({"packages": [{"local": str(ROOT)}]}),
        "frame.csv": "ward,count\nw0,900\nw1,700\nw2,800\n",
        "models/survey.sql": SURVEY.format(row_count=600),
        "models/mean.sql": "{{ config(materialized='table') }} "
        "select avg(estimate) from {{ ref('mrp_warehouse', 'estimates') }}",
    }
    (folder / "models").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)

    def run_step(*arguments):
        result = run("dbt", *arguments, cwd=folder)
        with duckdb.connect(folder / "published.duckdb") as connection:
            tables = {
                name
                for (name,) in connection.sql("select table_name from duckdb_tables()").fetchall()
            }
            values = {
                key: connection.sql(query).fetchall()[0][0] if table in tables else "no table"
                for key, table, query in [
                    ("mean", "mean", "from mean"),
                    (
                        "build_count",
                        "history",
                        "select count(distinct build_id) from main_mrp_study.history",
                    ),
                ]
            }
        database = folder / "warehouse/wards.duckdb"
        published_at = database.stat().st_mtime_ns if database.exists() else None
        return SimpleNamespace(result=result, published_at=published_at, **values)

    run("dbt", "deps", cwd=folder).succeeded()
    run("dbt", "seed", cwd=folder).succeeded()
    write_study(folder, STUDY.format(negative=[2, 3]))
    states = {"invalid_run": run_step("run")}
    states["selected_run"] = run_step("run", "--select", "fit_posteriors+")
    states["invalid_build"] = run_step("build")
    write_study(folder, STUDY.format(negative=[2, 9]))
    states["retry"] = run_step("retry")
    states["empty"] = run_step("build", "--empty")
    (folder / "models/survey.sql").write_text(SURVEY.format(row_count=1200))
    states["run"] = run_step("run")
    states["test"] = run_step("test")
    return states


@pytest.mark.parametrize("name", ["invalid_run", "selected_run", "invalid_build"])
def test_input_error_stops_downstream_models(steps, name):
    step = steps[name]
    assert step.result.code == 1
    assert step.result.line_with("Error: survey", "'agrees'", "'9'")
    assert (step.mean, step.build_count, step.published_at) == ("no table", "no table", None)


def test_retry_reads_the_corrected_study_and_publishes(steps):
    step = steps["retry"]
    step.result.succeeded()
    assert step.mean == pytest.approx(0.25, abs=0.01)
    assert step.published_at is not None


def test_empty_build_passes_and_publishes_nothing(steps):
    step = steps["empty"]
    assert step.result.succeeded().line_with("Nothing was published")
    assert (step.mean, step.published_at) == (None, steps["retry"].published_at)


def test_history_accumulates_across_an_empty_build(steps):
    assert (steps["retry"].build_count, steps["run"].build_count) == (1, 2)


@pytest.mark.parametrize("name", ["run", "test"])
def test_run_and_test_print_warnings_and_publish_nothing(steps, name):
    step = steps[name]
    assert step.result.succeeded().line_with("Nothing was published", "`dbt build`")
    assert step.result.line_with("Warning: survey", "agrees")
    assert step.published_at == steps["retry"].published_at


@pytest.mark.parametrize(
    ("failed_id", "expected"),
    [
        ("test.mrp_warehouse.gate", ["success", "skipped", "skipped", "fail"]),
        ("test.mine.other", ["success", "success", "success", "fail"]),
    ],
)
def test_invalidate_results_marks_only_what_depends_on_the_study(failed_id, expected):
    ids = ["model.mine.survey", "model.mrp_warehouse.raw_study", "model.mine.summary"]
    results = [{"unique_id": unique_id, "status": "success"} for unique_id in ids]
    results.append({"unique_id": failed_id, "status": "fail"})
    invalidate_results(results, {ids[0]: [ids[1]], ids[1]: [ids[2]]})
    assert [result["status"] for result in results] == expected
