"""Detect survey weights on two scales, as in a file that concatenates separately weighted polls."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from mrp_warehouse.errors import format_values

MIN_GROUP_SIZE, MIN_GROUP_FRACTION = 20, 0.01
MIN_SCALE_RATIO = 50
# Between the 95th percentile of the small weights and the 5th of the large ones.
MIN_GAP_RATIO = 3
# Raking may leave some of one poll's weights at a lower bound, as 1% of the CES's are at 0.0001.
MAX_TRIMMED_FRACTION = 0.08
MAX_UNEXPLAINED_FRACTION = 0.1


def find_scale_threshold(weights: np.ndarray) -> float | None:
    """Return a weight that separates two distinct clusters of positive `weights`, if any does."""
    log_weights = np.sort(np.log(weights[np.isfinite(weights) & (weights > 0)]))
    min_size = max(MIN_GROUP_SIZE, int(MIN_GROUP_FRACTION * len(log_weights)))
    sizes = np.arange(min_size, len(log_weights) - min_size + 1)
    if not len(sizes):
        return None
    # The percentiles are of equally many weights on each side, so that a large cluster's tail
    # doesn't pass for a gap.
    offsets = np.minimum(sizes, len(log_weights) - sizes) // 20
    gaps = log_weights[sizes + offsets] - log_weights[sizes - 1 - offsets]
    cumulative = log_weights.cumsum()[sizes - 1]
    distances = (log_weights.sum() - cumulative) / (len(log_weights) - sizes) - cumulative / sizes
    is_split = (gaps >= np.log(MIN_GAP_RATIO)) & (distances >= np.log(MIN_SCALE_RATIO))
    if not is_split.any():
        return None
    size = sizes[is_split][np.argmax(np.diff(log_weights)[sizes[is_split] - 1])]
    return float(np.exp(log_weights[size - 1 : size + 1].mean()))


def describe_mixed_scales(
    weights: pl.Series, strata: Iterable[pl.Series], load_columns: Callable[[], pl.DataFrame]
) -> str | None:
    """Return an error message if `weights` have two scales that look like those of two polls.

    Args:
        weights: One poll's weights, named after their column.
        strata: The model's variables. Scales that follow one are those of an oversample, which
            stabilisation removes.
        load_columns: Returns the other columns of the same rows, one of which may tell the polls
            apart.
    """
    threshold = find_scale_threshold(weights.to_numpy())
    if threshold is None or any(_is_separated_by(column, weights, threshold) for column in strata):
        return None
    max_poll_count = (weights > 0).sum() // MIN_GROUP_SIZE
    names = [
        column.name
        for column in load_columns().drop(weights.name, strict=False)
        if column.n_unique() <= max_poll_count and _is_separated_by(column, weights, threshold)
    ]
    positive = weights.filter(weights > 0).to_numpy()
    groups = positive[positive <= threshold], positive[positive > threshold]
    if not names and len(groups[0]) < MAX_TRIMMED_FRACTION * len(positive):
        return None
    small, large = (
        f"{len(group):,} rows have weights near {float(f'{np.median(group):.2g}'):,g}"
        for group in groups
    )
    hint = f" ({format_values(names)} would fit)" if names else ""
    return (
        f"column '{weights.name}': {small}, and {large}, so the first would hardly count. If they "
        f"are different polls, set `poll` to the column that tells them apart{hint}."
    )


def _is_separated_by(column: pl.Series, weights: pl.Series, threshold: float) -> bool:
    """Return whether rows with the same value of `column` are on the same side of `threshold`."""
    rows = pl.DataFrame({"value": column, "is_large": weights > threshold}).filter(weights > 0)
    groups = rows.group_by("value").agg(pl.len(), pl.sum("is_large")).filter(pl.col("len") > 1)
    sizes, large_counts = groups["len"].to_numpy().astype(float), groups["is_large"].to_numpy()
    if sizes.sum() < rows.height / 2:
        return False
    # The unbiased variances of `is_large` within groups and overall, times the number of rows.
    within = (large_counts * (sizes - large_counts) / (sizes - 1)).sum()
    overall = large_counts.sum() * (1 - large_counts.sum() / sizes.sum())
    return bool(within < MAX_UNEXPLAINED_FRACTION * overall)
