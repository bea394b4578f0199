"""What a build of `mrpw init`'s study publishes."""

import json
import shlex

import jsonschema
import numpy as np
import polars as pl
import pytest
import yaml
from building import EXAMPLES, mrpw_build

from mrp_warehouse.cli import main

DISTRICT = {"question": "minimum_wage", "geography": "district"}


@pytest.fixture(scope="module")
def build(starter):
    return starter


@pytest.fixture(scope="module")
def folder(starter):
    return starter.out.parent


@pytest.fixture(scope="module")
def draws(build):
    rows = build.table("estimate_draws", **DISTRICT)
    return dict(zip(rows["area_id"], np.array(rows["draws"].to_list()), strict=True))


def test_the_last_line_gives_a_query_that_works(build, capfd):
    assert main(shlex.split(build.console.splitlines()[-1].split("Try: mrpw ")[1])) == 0
    assert "Simulated AZ-01" in capfd.readouterr().out


def test_init_overwrites_nothing(build, folder, capsys):
    assert main(["init", str(folder)]) == 1
    assert "already has" in capsys.readouterr().err


def test_estimates_summarise_their_draws(build, draws):
    for row in build.table("estimates", **DISTRICT).rows(named=True):
        own = draws[row["area_id"]]
        found = [row["estimate"], row["sd"], row["lower_90"], row["upper_90"]]
        assert found == pytest.approx(
            [own.mean(), own.std(ddof=1), *np.quantile(own, [0.05, 0.95])], abs=1e-6
        )


def test_roll_ups_and_subgroups_are_weighted_means_of_their_parts(build):
    mean = (pl.col("estimate") * pl.col("population")).sum() / pl.sum("population")
    estimates = build.table("estimates", **DISTRICT).sort("area_id")
    by_state = (
        estimates.join(build.table("areas")["area_id", "state"], on="area_id")
        .group_by("state")
        .agg(mean)
    )
    rolled = dict(build.table("rollup_estimates", **DISTRICT)["group_id", "estimate"].rows())
    assert rolled == pytest.approx({"all": estimates.select(mean).item(), **dict(by_state.rows())})
    # A modelled variable's groups differ in size from draw to draw.
    for variable, tolerance in [("race", 1e-6), ("vote_2016", 2e-4)]:
        groups = build.table("subgroup_estimates", **DISTRICT, variable=variable)
        whole = groups.group_by("area_id").agg(mean).sort("area_id")["estimate"]
        assert whole.to_list() == pytest.approx(estimates["estimate"].to_list(), abs=tolerance)


def test_macros_answer_questions_of_the_draws(build, draws):
    first, second = draws["0401"], draws["0402"]
    found = build.query("""
        select interval_lower(draws, 0.5), interval_upper(draws, 0.5), chance_above(draws, 0.75)
        from estimate_draws where question = 'minimum_wage' and area_id = '0401'""")
    assert found.row(0) == pytest.approx(
        [*np.quantile(first, [0.25, 0.75]), (first > 0.75).mean()], abs=1e-6
    )
    gap = build.query("from area_difference('minimum_wage', 'district', '0401', '0402')").row(
        0, named=True
    )
    assert (gap["sd"], gap["chance_first_is_higher"]) == pytest.approx(
        ((first - second).std(ddof=1), (first > second).mean()), abs=1e-6
    )
    nevada = build.query(
        "from combined_estimate('minimum_wage', 'district', ['3201', '3202', '3203', '3204'])"
    )
    rolled = build.table("rollup_estimates", group_id="NV", **DISTRICT)
    columns = ["estimate", "sd", "lower_90", "upper_90", "population"]
    assert nevada[columns].row(0) == pytest.approx(rolled[columns].row(0), abs=1e-6)
    for call in [
        "combined_estimate('minimum_wage', 'district', ['3201', 'typo'])",
        "combined_estimate('minimum_wage', 'district', ['typo'])",
        "area_difference('minimum_wage', 'district', '0401', 'typo')",
        "area_difference('typo', 'district', '0401', '0402')",
    ]:
        with pytest.raises(Exception, match="no estimate"):
            build.query(f"from {call}")


def test_parquet_files_match_the_database_and_carry_its_build_id(build):
    build_id = build.table("builds")["build_id"].item()
    for name in build.query("show tables")["name"]:
        path = build.out / "starter" / "parquet" / f"{name}.parquet"
        assert pl.read_parquet(path).equals(build.table(name))
        assert pl.read_parquet_metadata(path)["build_id"] == build_id


def test_nothing_published_holds_a_respondent_s_id_or_zip(build, folder):
    survey = pl.read_csv(folder / "survey.csv", infer_schema=False)
    pattern = r"\b(" + "|".join({*survey["respondent"], *survey["zip"]}) + r")\b"
    for name in build.query("show tables")["name"]:
        for column in build.table(name).select(pl.col(pl.String)):
            assert not column.str.contains(pattern).any(), (name, column.name)


def test_no_column_is_a_reserved_word(build):
    clashes = build.query("""
        select column_name from duckdb_columns() join duckdb_keywords() on keyword_name = column_name
        where keyword_category = 'reserved' and not internal""")
    assert clashes.is_empty()


def test_all_three_kinds_of_check_are_listed(build):
    assert set(build.table("data_quality")["tool"]) == {"sql", "dbt", "great_expectations"}


def test_any_number_of_workers_gives_the_same_draws(build, folder, tmp_path):
    again = mrpw_build(folder / "study.yml", tmp_path, MRP_WORKERS=2).succeeded()
    assert not again.table("fits")["reused"].any()
    assert again.table("estimate_draws").equals(build.table("estimate_draws"))


def test_a_query_can_be_saved_for_a_spreadsheet(build, tmp_path):
    sql = "select '=1+1' as name, '-5' as code, -5 as number, [1, 2] as draws"
    assert main(["query", sql, "--database", str(build.out), "--csv", str(tmp_path / "a.csv")]) == 0
    assert (tmp_path / "a.csv").read_text().splitlines()[1] == '\'=1+1,-5,-5,"[1, 2]"'


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'-2+3'", "'-2+3"),
        ("'+1e3-1e2'", "'+1e3-1e2"),
        ("' =A1'", "' =A1"),
        ("'@A1'::enum('@A1')", "'@A1"),
        ("'-2.5e-3'", "-2.5e-3"),
        ("-2.5::decimal(3, 1)", "-2.5"),
    ],
)
def test_csv_escapes_formulas_and_not_numbers(build, capsys, expression, expected):
    sql = f'select {expression} as "=name"'
    assert main(["query", sql, "--database", str(build.out), "--csv"]) == 0
    assert capsys.readouterr().out.splitlines() == ["'=name", expected]


def test_the_wide_table_has_a_column_for_each_question(build):
    wide = build.table("estimates_wide")
    assert (
        wide["minimum_wage"].to_list() == build.table("estimates", **DISTRICT)["estimate"].to_list()
    )
    assert (
        build.table("questions", question="minimum_wage")["label"].item()
        == "Raise the minimum wage"
    )


def test_columns_are_plain_and_described(build):
    columns = build.query(
        "select table_name, column_name, data_type, comment from duckdb_columns() where not internal"
    )
    assert set(columns.filter(pl.col("column_name") != "draws")["data_type"]) == {
        "VARCHAR",
        "DOUBLE",
        "INTEGER",
        "BIGINT",
        "BOOLEAN",
        "TIMESTAMP",
    }
    assert set(columns.filter(pl.col("comment").is_null())["table_name"]) <= {
        "areas",
        "estimates_wide",
    }


def test_the_json_schema_accepts_studies_and_spots_a_typo(folder):
    validator = jsonschema.Draft202012Validator(
        json.loads((folder / "study.schema.json").read_text())
    )
    demo = EXAMPLES.parent / "src/mrp_warehouse/demo/demo.yml"
    for path in [folder / "study.yml", demo, *EXAMPLES.glob("*.yml")]:
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid(yaml.safe_load(demo.read_text().replace("roll_ups", "rollups")))
