"""Add the uncertainty that misreported past votes cause to a poststratified estimate.

Calibration treats the gap between the recalled and the real vote as nonresponse. If it is false
recall instead, some people of one level answer like the respondents of another. One survey cannot
separate the two, so the estimate stays calibrated and its draws get an error of mean zero.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from mrp_warehouse.poststratification.calibration import (
    compute_unit_totals,
    safe_logit,
    solve_shifts,
)
from mrp_warehouse.poststratification.poststratifier import SUMMARY_DRAW_COUNT, Poststratifier
from mrp_warehouse.poststratification.stages import RecallGap, Shift, Split, Units
from mrp_warehouse.utils.tables import build_schema

# The sd of the share who misreport, per unit of the gap. A 90% interval then spans the case where
# the whole gap is false recall, with room for the gap's sampling error.
SD_PER_GAP = 0.8
# The range of that sd at an even split. Both ends scale with the binomial sd of the known share.
MIN_SD, MAX_SD = 0.006, 0.035
# The sd of the share who misreport in each direction at once. That leaves no gap, and overstates
# the difference between the levels.
EXCHANGE_SD = 0.015
MAX_FRACTION_SD = 0.3
ERROR_COUNT = 3
Z_95 = float(ndtri(0.95))
RECALL_SCHEMA = build_schema(text="level among", number="recalled_share known_share")


def build_recall_table(split: Split, non_voters: str | None) -> pl.DataFrame:
    """Return the recalled and the known share of each level that a result settles.

    Each share is among the levels from the first calibrated stage of its run: non-voters among
    everyone, and the two main parties among their voters if the results name no others.
    """
    rows = []
    gaps = {gap.stage: gap for gap in split.recall_gaps}
    for stage, gap in gaps.items():
        is_run_start = stage - 1 not in gaps or split.levels[stage - 1] == non_voters
        if is_run_start:
            reaching = np.ones(2)
            base = ", ".join(split.levels[stage:]) if stage else "everyone"
        passing = reaching * [gap.recalled, gap.known]
        rows.append((split.levels[stage], base, *(reaching - passing)))
        if stage == len(split.levels) - 2:
            rows.append((split.levels[-1], base, *passing))
        reaching = passing
    table = pl.DataFrame(rows, RECALL_SCHEMA, orient="row")
    return table.with_columns(gap=pl.col("recalled_share") - pl.col("known_share"))


def compute_misreporting_shifts(
    poststratifier: Poststratifier, splits: Sequence[Split]
) -> list[Shift]:
    """Return shifts by level of each split, which widen the draws and keep each level's mean.

    Args:
        poststratifier: The question's stages, on the frame that `splits` divide.
        splits: The modelled variables.
    """
    shifts = []
    for split in splits:
        if split.is_reported_exactly or not split.recall_gaps:
            continue
        if split.variable not in poststratifier.frame.profiles.columns:
            continue
        levels = poststratifier.frame.get_levels(split.variable)
        units = Units(split.variable, levels, np.arange(len(levels)), [])
        level_indices = np.array([split.levels.index(level) for level in levels])
        totals = compute_unit_totals(poststratifier.limit_draws(SUMMARY_DRAW_COUNT), units)
        for stage in range(len(totals) - 1):
            sizes = totals[stage]
            means = totals[stage + 1] / np.maximum(sizes, 1e-30)
            errors = np.zeros((len(levels), poststratifier.draw_count))
            for gap in split.recall_gaps:
                sds = _compute_error_sds(gap, level_indices, means, sizes)
                if not poststratifier.is_linear:
                    sds = (safe_logit(means + Z_95 * sds) - safe_logit(means)) / Z_95
                errors += sds.T @ _draw_normals(split, gap, poststratifier.draw_count)
            if not poststratifier.is_linear:
                errors += _solve_mean_offsets(means, errors)
            shifts.append(Shift(stage, units, errors.astype(np.float32)))
    return shifts


def _compute_error_sds(
    gap: RecallGap, level_indices: np.ndarray, means: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return the signed sd of each level's error, as ERROR_COUNT independent errors by levels.

    The sides are the level that stops at `gap.stage`, and the levels that pass it. A side's mean
    moves towards the other's by the fraction of its people who report the other side. Each side
    has such an error, and the third is an exchange between them.
    """
    masks = np.array([level_indices == gap.stage, level_indices > gap.stage])
    side_sizes = masks @ sizes
    known_shares = np.array([1 - gap.known, gap.known])
    if min(side_sizes.min(), known_shares.min()) <= 0:
        return np.zeros((ERROR_COUNT, len(means)))
    side_means = masks @ (sizes * means) / side_sizes
    deficits = np.maximum(known_shares - [1 - gap.recalled, gap.recalled], 0)
    scale = 2 * np.sqrt(known_shares.prod())
    share_sds = np.minimum(np.hypot(SD_PER_GAP * deficits, scale * MIN_SD), scale * MAX_SD)
    flow_sds = np.vstack([np.diag(share_sds), np.full(2, scale * EXCHANGE_SD)])
    fraction_sds = np.minimum(flow_sds / known_shares, MAX_FRACTION_SD)
    return (fraction_sds * (side_means[::-1] - side_means)) @ masks


def _draw_normals(split: Split, gap: RecallGap, draw_count: int) -> np.ndarray:
    """Return errors by draws. All questions share them, since they share the misreporting."""
    rng = np.random.default_rng([split.fits[0].seed, gap.stage])
    normals = rng.standard_normal((draw_count, ERROR_COUNT)).T
    return (normals - normals.mean(axis=1, keepdims=True)) / normals.std(axis=1, keepdims=True)


def _solve_mean_offsets(means: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return the logit offset of each level at which `errors` leave its mean unchanged."""
    logits = safe_logit(means)[:, None]

    def compute_means(offsets: np.ndarray) -> np.ndarray:
        return expit(logits + errors + offsets).mean(axis=1, keepdims=True)

    return solve_shifts(compute_means, expit(logits), draws=1)
