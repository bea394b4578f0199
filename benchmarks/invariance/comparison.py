"""Compare the estimates of two published databases."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl

# Shifts are solved to 1e-5, and draws have single precision.
EXACT_TOLERANCE = 2e-5
"""Relative to the value, or absolute for values under 1."""
SD_TOLERANCE = 0.35
"""For a posterior mean, in posterior sds. Interval bounds get `BOUND_FACTOR` times as much."""
BOUND_FACTOR = 2
PROBABILITY_TOLERANCE = 0.12
INTERVAL_WIDTH_IN_SDS = 3.29

# These describe the build, the files or the model's terms, which the layout does change.
METADATA_TABLES = {
    "builds", "coefficients", "data_quality", "fits", "formula_weights", "history", "labels",
    "methods", "respondent_counts", "estimates_wide",
}  # fmt: skip
NUMERIC_KEYS = {"seats", "swing", "coverage"}
# These don't depend on the draws, so they are always compared exactly.
DETERMINISTIC_COLUMNS = {
    "respondents", "effective_respondents", "direct_estimate", "area_count", "past_share",
    "total_seats", "majority_seats",
}  # fmt: skip
DETERMINISTIC_TABLES = {"areas", "direct_estimates", "questions"}
MEAN_COLUMNS = ("expected_seats", "estimate", "vote_share", "change")


@dataclass(frozen=True)
class Difference:
    """The largest difference in one column, as a multiple of its tolerance."""

    table: str
    column: str
    ratio: float
    detail: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}: {self.ratio:.2g} times the tolerance ({self.detail})"


def read_estimate_tables(database: Path) -> dict[str, pl.DataFrame]:
    """Return every published table that has rows, except `METADATA_TABLES`."""
    with duckdb.connect(database, read_only=True) as connection:
        names = {name for (name,) in connection.sql("show tables").fetchall()} - METADATA_TABLES
        tables = {name: connection.table(name).pl() for name in sorted(names)}
    # Its other columns are the covariates, under the study's names for them.
    tables["areas"] = tables["areas"].select("area_id", "area_name", "population")
    return {name: table for name, table in tables.items() if table.height}


def compare_tables(
    reference: dict[str, pl.DataFrame], actual: dict[str, pl.DataFrame], is_exact: bool
) -> Iterator[Difference]:
    """Yield the difference in each compared column. One with a `ratio` above 1 is a failure.

    If `is_exact`, every number and draw is compared. Otherwise the posterior means, interval bounds
    and probabilities may differ by Monte Carlo error.
    """
    for name in sorted({*reference, *actual}):
        if name not in reference or name not in actual:
            yield Difference(name, "*", float("inf"), "only one build has rows")
            continue
        keys = [
            column.name
            for column in reference[name]
            if column.dtype in (pl.String, pl.Boolean) or column.name in NUMERIC_KEYS
        ]
        expected_rows, actual_rows = reference[name].sort(keys), actual[name].sort(keys)
        if not expected_rows[keys].equals(actual_rows[keys]):
            both = pl.concat([expected_rows[keys], actual_rows[keys]])
            unmatched = both.filter(both.is_unique()).head(2).rows()
            yield Difference(name, "*", float("inf"), f"rows differ: {unmatched}")
            continue
        for column in expected_rows.drop(keys).columns:
            tolerance = _get_tolerance(name, column, expected_rows.columns, is_exact)
            if tolerance is not None:
                yield _compare_column(name, column, keys, expected_rows, actual_rows, tolerance)


def _get_tolerance(table: str, column: str, columns: list[str], is_exact: bool) -> pl.Expr | None:
    if is_exact or column in DETERMINISTIC_COLUMNS or table in DETERMINISTIC_TABLES:
        return EXACT_TOLERANCE * pl.col(column).abs().clip(lower_bound=1)
    if column.endswith("probability"):
        return pl.lit(PROBABILITY_TOLERANCE)
    if "lower_90" not in columns:
        return None
    sd = (pl.col("upper_90") - pl.col("lower_90")) / INTERVAL_WIDTH_IN_SDS
    # The bounds of a number of seats are whole numbers.
    resolution = 1 if "expected_seats" in columns else EXACT_TOLERANCE
    if column in ("lower_90", "upper_90"):
        return BOUND_FACTOR * SD_TOLERANCE * sd + resolution
    if column == next(name for name in MEAN_COLUMNS if name in columns):
        return SD_TOLERANCE * sd.clip(lower_bound=resolution)
    return None


def _compare_column(
    table: str,
    column: str,
    keys: list[str],
    expected_rows: pl.DataFrame,
    actual_rows: pl.DataFrame,
    tolerance: pl.Expr,
) -> Difference:
    rows = expected_rows.with_columns(actual=actual_rows[column])
    if rows[column].dtype.is_nested():
        rows = rows.explode(column, "actual")
    is_equal = pl.col(column).eq_missing(pl.col("actual"))
    ratio = ((pl.col("actual") - pl.col(column)).abs() / tolerance).fill_nan(None)
    ratios = rows.select(pl.when(is_equal).then(0).otherwise(ratio).fill_null(float("inf")))
    index = ratios.to_series().arg_max()
    row = rows.row(index, named=True)
    location = ", ".join(str(row[key]) for key in keys if isinstance(row[key], str))
    detail = f"{location}: expected {row[column]}, actual {row['actual']}"
    return Difference(table, column, ratios.item(index, 0), detail)
