"""Summarise draws. This is always the last step: intervals are never averaged."""

import numpy as np
import polars as pl

BLOCK_VALUES = 2_000_000
DEFAULT_COVERAGE = 0.9


def summarise(draws: np.ndarray) -> pl.DataFrame:
    """Return the mean, sd and central 90% interval of each row of `draws` (estimands by draws)."""
    blocks = np.array_split(draws, 1 + draws.size // BLOCK_VALUES)
    return pl.concat(map(_summarise_block, blocks), rechunk=True)


def _compute_central_interval(sorted_draws: np.ndarray, coverage: float) -> np.ndarray:
    """Return the lower and upper bound of each row, interpolated between its `sorted_draws`."""
    positions = np.array([1 - coverage, 1 + coverage]) / 2 * (sorted_draws.shape[1] - 1)
    lower_indices = positions.astype(int)
    gaps = sorted_draws[:, lower_indices + 1] - sorted_draws[:, lower_indices]
    return sorted_draws[:, lower_indices] + (positions - lower_indices) * gaps


def compute_intervals(table: pl.DataFrame, coverages: list[float]) -> pl.DataFrame:
    """Return `table` once per coverage, with `coverage`, `lower` and `upper` replacing `draws`."""
    interval_tables = []
    for partition in table.with_columns(count=pl.col("draws").list.len()).partition_by("count"):
        sorted_draws = np.sort(
            partition["draws"].explode().to_numpy().reshape(partition.height, -1), axis=1
        )
        for coverage in coverages:
            lower, upper = _compute_central_interval(sorted_draws, coverage).T
            interval_tables.append(
                partition.drop("draws", "count").with_columns(
                    coverage=coverage, lower=lower, upper=upper
                )
            )
    return pl.concat(interval_tables)


def _summarise_block(draws: np.ndarray) -> pl.DataFrame:
    sorted_draws = np.sort(draws, axis=1)
    bounds = _compute_central_interval(sorted_draws, DEFAULT_COVERAGE)
    means = draws.mean(axis=1, dtype=np.float64)
    sorted_draws -= means[:, None].astype(sorted_draws.dtype)
    sums_of_squares = np.einsum("ij,ij->i", sorted_draws, sorted_draws).astype(np.float64)
    return pl.DataFrame(
        {
            "estimate": means,
            "sd": np.sqrt(sums_of_squares / (draws.shape[1] - 1)),
            "lower_90": bounds[:, 0],
            "upper_90": bounds[:, 1],
        }
    )


def build_draws_column(draws: np.ndarray) -> pl.Series:
    """Return a Float32 list column named `draws`, with one list per row of the matrix."""
    return pl.Series("draws", np.ascontiguousarray(draws, dtype=np.float32)).arr.to_list()
