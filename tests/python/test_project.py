"""The dbt project run whole: its unit tests, its documented columns, and its private tables."""

import json
import shutil

import duckdb
import polars as pl
import pytest
from building import dbt_build, run

FEATURE_TAGS = {"core", "census", "raking", "shapes", "small_units", "crosswalks", "results"}
FEATURE_TAGS |= {
    "question_weights",
    "subgroups",
    "modelled",
    "neighbours",
    "new_plans",
    "elections",
    "scenarios",
    "intervals",
    "scales",
    "validation",
}
PIVOTED = {"respondents", "frame_cells", "areas", "estimates_wide", "raw_study"}


@pytest.fixture(scope="module")
def whole(starter, folder):
    study = starter.out.parent / "study.yml"
    return dbt_build(folder / "out", MRP_STUDY=study, MRP_UNIT_TESTS="true").succeeded()


@pytest.fixture(scope="module")
def models(whole):
    nodes = json.loads((whole.out / ".target/manifest.json").read_text())["nodes"].values()
    return [node for node in nodes if node["resource_type"] == "model"]


def test_the_unit_tests_run_and_pass(whole):
    results = json.loads((whole.out / ".target/run_results.json").read_text())["results"]
    statuses = [each["status"] for each in results if each["unique_id"].startswith("unit_test")]
    assert statuses == ["pass"] * 8


def test_dbt_and_mrpw_publish_same_tables(whole, starter):
    for name in set(whole.query("show tables")["name"]) - {"builds", "history"}:
        first, second = (
            build.table(name).drop("fit_seconds", strict=False) for build in (whole, starter)
        )
        assert first.equals(second), name
        assert first.schema == second.schema, name


def test_every_model_has_one_feature_and_its_documented_columns(whole, models):
    with duckdb.connect(whole.out / ".private/mrpw_build.duckdb", read_only=True) as connection:
        for model in models:
            name, documented = model["name"], model["columns"]
            assert len(FEATURE_TAGS & {*model["tags"]}) == 1, name
            table = connection.table(name)
            types = dict(zip(table.columns, table.types, strict=True))
            assert {*documented} == {*types} or (name in PIVOTED and {*documented} < {*types}), name
            assert [*documented] == [*types] or name in PIVOTED or model["language"] != "sql", name
            for column in documented.values():
                assert column["description"], (name, column["name"])
                if column["data_type"]:
                    assert connection.sqltype(column["data_type"]) == types[column["name"]], name


def test_every_ref_names_its_package(whole):
    """dbt resolves a `ref` without a package to the user's model of that name."""
    nodes = json.loads((whole.out / ".target/manifest.json").read_text())["nodes"].values()
    refs = [(node["name"], ref) for node in nodes for ref in node.get("refs", [])]
    assert len(refs) > 500
    assert [(name, ref["name"]) for name, ref in refs if ref["package"] != "mrp_warehouse"] == []


def count_failures(whole, tmp_path, model_name, *updates):
    """Return the failing checks of a model, with their row counts, after `updates` to a copy."""
    results = json.loads((whole.out / ".target/run_results.json").read_text())["results"]
    [query] = [r["compiled_code"] for r in results if r["unique_id"].endswith(f".{model_name}")]
    with duckdb.connect(shutil.copy(whole.out / ".private/mrpw_build.duckdb", tmp_path)) as copy:
        for update in updates:
            copy.execute(update)
        failures = copy.sql(query).filter("failing_rows > 0").select("check_name, failing_rows")
        return dict(failures.fetchall())


def test_small_group_check_fails_for_a_leak_whose_count_is_withheld(whole, tmp_path):
    assert count_failures(whole, tmp_path, "consistency_checks") == {}
    updates = (
        "update int_direct_estimates set respondents = 4",
        "update estimates set respondents = null, direct_estimate = 0.75",
    )
    assert count_failures(whole, tmp_path, "consistency_checks", *updates) == {
        "small_groups_are_withheld": whole.table("estimates").height
    }


def test_table_checks_find_repeated_keys_and_invalid_intervals(whole, tmp_path):
    updates = (
        "insert into estimates from estimates limit 2",
        "update rollup_estimates set lower_90 = 2",
    )
    assert count_failures(whole, tmp_path, "table_checks", *updates) == {
        "estimates_key_is_unique": 2,
        "rollup_estimates_have_intervals": whole.table("rollup_estimates").height,
    }


def test_placement_status_warns_of_unmatched_zip_codes(starter):
    rows = starter.query(
        "select check_name, status, failing_rows from data_quality where check_name like 'placement%'"
    ).rows()
    assert rows == [
        ("placement: poll in district: parent", "warn", 30),
        ("placement: poll in district: zip", "pass", 0),
    ]


def private(starter, sql):
    printed = run("mrpw", "query", "--private", "--csv", "-", sql, cwd=starter.out.parent)
    return pl.read_csv(printed.succeeded().console.encode(), infer_schema=False)


def test_respondents_have_their_own_ids_levels_and_answers(starter):
    survey = pl.read_csv(starter.out.parent / "survey.csv", infer_schema=False)
    found = private(starter, "from respondents order by row_number")
    assert found["respondent_id"].equals(survey["respondent"])
    assert found["minimum_wage"].equals(
        survey["minimum_wage"].replace_strict(
            {"Favor": "positive", "Oppose": "negative"}, default=None
        )
    )
    assert set(found["race"]) == set(private(starter, "select race from frame_cells")["race"])


def test_respondents_areas_and_cells_add_up_to_what_is_published(starter):
    differences = private(
        starter,
        """
        with asked as (
            select area_id, sum(area_share) as asked from respondent_areas
            join respondents using (survey, row_number) where minimum_wage is not null group by all
        ), people as (select area_id, sum(population) as people from frame_cells group by all)
        select count(*), max(abs(round(asked) - respondents)), max(abs(people - population))
        from estimates join asked using (area_id) join people using (area_id)
        where question = 'minimum_wage'""",
    )
    assert list(map(float, differences.row(0))) == [starter.table("areas").height, 0, 0]


def test_private_tables_are_not_published_and_a_query_says_where_they_are(starter, tmp_path):
    refused = run("mrpw", "query", "from respondents", "--database", starter.out)
    assert refused.line_with("never published", "--private")
    shutil.copy(starter.database, tmp_path)
    refused = run("mrpw", "query", "--private", "from respondents", "--database", tmp_path)
    assert refused.line_with("Error", "can't be opened")
