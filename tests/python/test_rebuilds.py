"""Building again into one folder: what is reused, and what survives a failure."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pytest
from building import Build, dbt_build, mrpw_build

# These depend on the build's id or on which fits it reused.
VOLATILE_MODELS = {"raw_study", "builds", "history_log", "history", "fits", "methods"}
VOLATILE_MODELS |= {"table_checks", "data_quality"}


@pytest.fixture(scope="module")
def original(starter):
    return starter


def published_bytes(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    return {
        path: path.read_bytes()
        for path in files
        if not path.relative_to(out).parts[0].startswith(".")
    }


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def reused(build):
    fits = build.table("fits").filter(pl.col("question") != "vote_2016")
    return dict(fits["question", "reused"].rows())


def test_only_what_changed_is_fitted_again_even_while_a_reader_has_the_file(original, copy):
    survey = pl.read_csv(copy / "survey.csv", infer_schema=False)
    survey[0, "minimum_wage"] = "Oppose" if survey[0, "minimum_wage"] == "Favor" else "Favor"
    survey.write_csv(copy / "survey.csv")
    with duckdb.connect(copy / "warehouse" / "starter.duckdb", read_only=True) as reader:
        build = mrpw_build(copy / "study.yml", copy / "warehouse").succeeded()
        assert (
            reader.sql("select build_id from builds")
            .pl()
            .equals(original.table("builds")[["build_id"]])
        )
    assert reused(build) == {"minimum_wage": False, "environment_first": True}
    unchanged = {"question": "environment_first"}
    assert build.table("estimates", **unchanged).equals(original.table("estimates", **unchanged))


def test_a_damaged_fit_is_made_again_and_a_removed_question_is_gone(original, copy):
    for path in (copy / "warehouse/.private/fits/starter").iterdir():
        path.write_bytes(path.read_bytes()[:-5000] + b"x" * 10)
    text = (copy / "study.yml").read_text()
    edit(
        copy / "study.yml",
        text[text.index("  - name: environment_first") : text.index("geographies:")],
        "",
    )
    build = mrpw_build(copy / "study.yml", copy / "warehouse").succeeded()
    assert reused(build) == {"minimum_wage": False}
    assert build.table("estimates").equals(original.table("estimates", question="minimum_wage"))
    assert (
        len(list((copy / "warehouse/.private/fits/starter").iterdir())) == 1 + 3
    )  # The vote has three stages.


def test_a_failing_data_test_publishes_nothing(copy):
    before = published_bytes(copy / "warehouse")
    edit(copy / "survey.csv", "100002,", "100001,")
    build = dbt_build(copy / "warehouse", MRP_STUDY=copy / "study.yml")
    assert build.code != 0
    assert build.line_with("FAIL", "inputs_have_no_errors")
    assert build.line_with("SKIP", "fit_posteriors")
    assert build.line_with("survey.csv, column 'respondent'", "'100001' in rows [2, 3]")
    assert published_bytes(copy / "warehouse") == before


def test_a_build_without_its_tests_publishes_nothing(copy):
    before = published_bytes(copy / "warehouse")
    build = dbt_build(
        copy / "warehouse", "--exclude-resource-type", "test", MRP_STUDY=copy / "study.yml"
    )
    assert build.line_with("Nothing was published")
    assert published_bytes(copy / "warehouse") == before


def test_a_fit_that_can_not_be_trusted_publishes_nothing(original, copy):
    pl.read_csv(copy / "survey.csv", infer_schema=False).head(60).write_csv(copy / "survey.csv")
    edit(copy / "study.yml", "model:\n", "model:\n  fallback: false\n")
    build = dbt_build(copy / "warehouse", MRP_STUDY=copy / "study.yml")
    assert build.code != 0
    assert build.line_with("Error: Fit 'vote_2016 @ district'", "can't be trusted")
    assert "Traceback" not in build.console
    assert Build(0, "", copy / "warehouse").table("builds").equals(original.table("builds"))


def test_an_unchanged_study_is_published_again_without_building(original, copy):
    first = original.table("builds")
    (copy / "survey.csv").touch()
    again = dbt_build(copy / "warehouse", MRP_STUDY=copy / "study.yml").succeeded()
    assert list_models_run(again) == VOLATILE_MODELS
    assert again.table("fits")["reused"].all()
    assert again.table("builds")["build_id"].item() != first["build_id"].item()
    assert again.table("estimate_draws").equals(original.table("estimate_draws"))

    frame = pl.read_csv(copy / "frame.csv", infer_schema=False)
    last_digit = frame[0, "count"][-1]
    frame[0, "count"] = frame[0, "count"][:-1] + str((int(last_digit) + 1) % 10)
    frame.write_csv(copy / "frame.csv")
    changed = mrpw_build(copy / "study.yml", copy / "warehouse").succeeded()
    assert changed.table("areas")["population"][0] != original.table("areas")["population"][0]


def list_models_run(build):
    """Return the models that the last command in the build's directory replaced."""
    query = """select name from model_fingerprints
        where invocation_id = (select invocation_id from model_fingerprints where name = 'raw_study')"""
    return set(build.private(query)["name"])


def test_full_refresh_runs_every_model_and_damaged_build_file_is_replaced(original, copy):
    study, output_directory = copy / "study.yml", copy / "warehouse"
    refreshed = dbt_build(output_directory, "--full-refresh", MRP_STUDY=study).succeeded()
    assert "UNCHANGED" not in refreshed.console
    (output_directory / ".private/mrpw_build.duckdb").write_bytes(b"damaged" * 5000)
    rebuilt = mrpw_build(study, output_directory).succeeded()
    assert rebuilt.table("estimates").equals(original.table("estimates"))


def test_edits_one_after_another_run_few_models_and_end_as_a_cold_build_does(copy):
    study, out = copy / "study.yml", copy / "warehouse"
    edit(study, "label: Raise", "label: Now raise")
    edit(study, "label: Congressional", "label: House")
    relabelled = mrpw_build(study, out).succeeded()
    assert relabelled.table("fits")["reused"].all()
    assert list_models_run(relabelled) == VOLATILE_MODELS | {"questions", "labels"}

    edit(
        study,
        "  - name: environment_first\n",
        "  - name: environment_first\n    model: {formula: (1 | race)}\n",
    )
    assert reused(mrpw_build(study, out).succeeded()) == {
        "minimum_wage": True,
        "environment_first": False,
    }
    assert "raw_surveys" not in list_models_run(relabelled)

    edit(study, "  - name: minimum_wage\n", "  - name: minimum_wage\n    calibrate: {value: 0.5}\n")
    edited, cold = (mrpw_build(study, each).succeeded() for each in (out, copy / "cold"))
    assert edited.table("fits")["reused"].all()
    for name in set(cold.query("show tables")["name"]) - {"builds", "history"}:
        first, second = (
            each.table(name).drop("fit_seconds", "reused", strict=False) for each in (edited, cold)
        )
        assert first.equals(second), name
    assert edited.table("builds")["study_hash"].equals(cold.table("builds")["study_hash"])


def test_two_studies_built_into_one_folder_at_once_stay_apart(original, copy):
    other = (
        (copy / "study.yml")
        .read_text()
        .replace("name: starter", "name: other")
        .replace("[Favor]", "[Oppose]", 1)
    )
    (copy / "other.yml").write_text(other.replace("negative: [Oppose]", "negative: [Favor]"))
    with ThreadPoolExecutor(2) as pool:
        builds = list(
            pool.map(
                lambda name: mrpw_build(copy / name, copy / "warehouse"), ["study.yml", "other.yml"]
            )
        )
    assert sum("Waiting for another build" in build.succeeded().console for build in builds) == 1
    support, opposition = (
        pl.read_parquet(copy / "warehouse" / name / "parquet/estimates.parquet").filter(
            question="minimum_wage"
        )["estimate"]
        for name in ("starter", "other")
    )
    assert (support + opposition).to_numpy() == pytest.approx(1, abs=0.005)
