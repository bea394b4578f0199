"""The quick run of `benchmarks/calibration`: the coverage of 90% intervals under the defaults."""

import polars as pl
import pytest
from building import mrpw_build
from calibration.scoring import (
    MIN_COVERAGE,
    QUERIES,
    UNSCORED_TABLES,
    score_build,
    summarize_coverage,
)
from calibration.studies import STUDY_WRITERS

SEEDS = {"poll": [0, 1], "tracker": [0]}
# Three populations give a noisy coverage for a small table, or for one part of a table such as the
# real changes. Those get a lower bound here, and the full run pools enough populations for them.
LARGE_TABLE_ROW_COUNT, MIN_PART_ROW_COUNT = 500, 100
MIN_PART_COVERAGE = 0.8


@pytest.fixture(scope="module")
def builds(folder):
    results = []
    for name, seeds in SEEDS.items():
        for seed in seeds:
            simulation = STUDY_WRITERS[name](seed, folder / f"{name}_{seed}")
            output_directory = simulation.study_path.parent / "out"
            results.append(
                (mrpw_build(simulation.study_path, output_directory).succeeded(), simulation)
            )
    return results


@pytest.fixture(scope="module")
def scores(builds):
    return pl.concat(score_build(build.database, simulation) for build, simulation in builds)


def test_every_table_with_interval_is_scored(builds, scores):
    tables = builds[0][0].query(
        "select table_name from duckdb_columns() where column_name in ('lower_90', 'lower')"
    )
    assert {*tables["table_name"]} - UNSCORED_TABLES == {*QUERIES} == {*scores["table"]}


@pytest.mark.parametrize(
    ("keys", "min_row_count", "min_coverage"),
    [
        (["table"], LARGE_TABLE_ROW_COUNT, MIN_COVERAGE),
        (["table", "part"], MIN_PART_ROW_COUNT, MIN_PART_COVERAGE),
    ],
)
def test_intervals_cover_truth(scores, keys, min_row_count, min_coverage):
    summary = summarize_coverage(scores, *keys).filter(pl.col("rows") >= min_row_count)
    assert summary.height >= 5
    assert summary.filter(pl.col("coverage") < min_coverage).rows() == []
