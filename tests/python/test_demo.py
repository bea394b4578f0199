"""A bare `dbt build`, scored against the simulation's true values."""

import os
import re

import polars as pl
import pytest
import yaml
from building import ROOT, dbt_build, mrpw_build, read_text, run, write_study
from documented_keys import check_documented_keys


@pytest.fixture(scope="module")
def build(folder):
    return dbt_build(folder, MRP_WORKERS="").succeeded()


@pytest.fixture(scope="module")
def inputs(build):
    return build.out / ".private" / "demo"


def with_truth(estimates, inputs, geography):
    """The truth is keyed by GEOID, whose order is that of the states' FIPS codes."""
    postal = dict(
        pl.read_csv(inputs / "simulated_states.csv", infer_schema=False)["fips", "postal"].rows()
    )
    district = pl.col("area_id").str.slice(2).replace({"00": "01", "98": "01"})
    truth = read_text(inputs / f"truth_{geography}.csv").with_columns(
        area_id=pl.col("area_id").str.head(2).replace(postal) + "-" + district
    )
    long = truth.unpivot(index="area_id", variable_name="question", value_name="truth")
    return estimates.join(long, on=["area_id", "question"])


def error(table, column):
    return (table[column] - table["truth"]).abs().mean()


def test_it_has_the_paper_s_scale(build):
    counts = build.table("estimates").group_by("geography").agg(pl.n_unique("area_id", "question"))
    assert dict(counts["geography", "area_id"].rows()) == {
        "cd": 436,
        "sldu": pytest.approx(1950, abs=50),
    }
    assert counts["question"].to_list() == [6, 6]
    read = build.table("respondent_counts", fit_id="abortion_limits @ cd").filter(
        pl.col("outcome") != "not_asked"
    )
    assert read["respondents"].sum() == 110_000


@pytest.mark.parametrize("geography", ["cd", "sldu"])
def test_estimates_are_near_the_truth(build, inputs, geography):
    scored = with_truth(build.table("estimates", geography=geography), inputs, geography)
    assert error(scored, "estimate") < 0.025
    assert (
        0.8 < scored.select(pl.col("truth").is_between("lower_90", "upper_90").mean()).item() < 0.97
    )


def test_every_output_says_that_it_is_simulated(build):
    assert build.console.splitlines()[-1].startswith("Published SIMULATED results in")
    for path in (build.out / "demo" / "parquet").iterdir():
        assert pl.read_parquet_metadata(path)["is_simulated"] == "true"
    assert build.table("estimates")["is_simulated"].all()


def test_on_5000_respondents_mrp_has_under_half_the_error_of_raw_means(inputs, tmp_path):
    demo = yaml.safe_load((inputs / "study.yml").read_text())
    sample = pl.read_csv(inputs / "simulated_ces_2018.csv").sample(5000, seed=1)
    study = {
        "name": "subsample",
        "surveys": [demo["surveys"][1] | {"path": str(tmp_path / "sample.csv")}],
        "questions": [
            {"name": "same_sex_marriage_ban", "column": "CC18_330", "positive": 1, "negative": 2}
        ],
        "geographies": [demo["geographies"][0] | {"subgroups": []}],
        "parents": demo["parents"],
        "model": demo["model"],
    }
    build = mrpw_build(
        write_study(tmp_path, study, sample_csv=sample), tmp_path / "out", inputs
    ).succeeded()
    raw = build.private(
        "select area_id, direct_estimate as raw from int_direct_estimates join int_areas using (area_number)"
    )
    scored = with_truth(build.table("estimates").join(raw, on="area_id"), inputs, "cd")
    assert scored.height > 430
    assert error(scored, "estimate") < 0.5 * error(scored, "raw")


def test_the_source_s_election_model_tracks_the_truth(build, inputs):
    scored = build.table("validation_scores", check_name="simulated_result").row(0, named=True)
    assert scored["mean_absolute_error"] < 0.06
    assert scored["correlation"] > 0.85
    turnout = build.table("election_estimates", geography="cd_citizens").with_columns(
        question=pl.lit("turnout")
    )
    assert error(with_truth(turnout, inputs, "cd"), "turnout") < 0.03


def test_no_validation_table_is_empty(build):
    for name in [
        "validation_scores",
        "validation_by_area",
        "validation_by_size",
        "validation_points",
        "model_checks",
        "direct_estimates",
    ]:
        assert build.table(name).height, name


@pytest.mark.parametrize(("page", "count"), [("queries", 10), ("crosstabs", 3), ("papers", 4)])
def test_the_documented_queries_give_rows(build, page, count):
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    assert len(queries) == count
    for query in queries:
        assert build.query(query).drop_nulls().height, query


@pytest.mark.skipif(
    "RSCRIPT" not in os.environ, reason="RSCRIPT names no R with duckdb and nanoparquet"
)
def test_the_r_page_s_code_runs(build, tmp_path):
    (tmp_path / "warehouse").symlink_to(build.out)
    code = re.findall(r"```r\n(.*?)```", (ROOT / "docs/from-r.md").read_text(), re.DOTALL)
    (tmp_path / "page.R").write_text("".join(code))
    printed = run(os.environ["RSCRIPT"], "page.R", cwd=tmp_path).succeeded()
    assert printed.line_with("log(median_income)")


def test_documented_keys_are_unique(build):
    populated = check_documented_keys(build.out / ".private/mrpw_build.duckdb")
    assert {"election_estimates", "validation_scores"} <= populated
    assert len(populated) >= 85
