"""The compiled loop over cells and draws.

A probability is 1 / (1 + A * B), for two factors of the odds, so no cell needs an exponential.
"""

from typing import NamedTuple

import numpy as np

from mrp_warehouse.inference.engines.fast.compilation import compile_kernel
from mrp_warehouse.poststratification.sequences import DRAWS_PER_SPLIT


class Odds(NamedTuple):
    """The odds against passing each stage, as two factors; for a linear model, two summands."""

    area_rows: np.ndarray
    """Stages by cells: the row in `by_area`."""
    profile_rows: np.ndarray
    by_area: np.ndarray
    """Rows by draws."""
    by_profile: np.ndarray


@compile_kernel(fastmath={"contract"})
def add_cells(
    group_indices: np.ndarray, weights: np.ndarray, splits: Odds, split_outcomes: np.ndarray,
    stages: Odds, is_linear: bool, sizes: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Add each cell's weight to its group's `sizes`, and the part that passes to its `totals`.

    Args:
        group_indices: Each cell's group.
        weights: Each cell's share of its group.
        splits: The odds of the modelled variables' stages.
        split_outcomes: Those stages by cells: passed (1), stopped there (-1) or not reached (0).
        stages: The odds of the question's stages.
        is_linear: Whether `stages` holds summands of a mean instead of odds.
        sizes: Output, as groups by draws of the splits.
        totals: Output, as stages by groups by draws.
    """
    one = np.float32(1)
    draw_count = totals.shape[2]
    split_weights = np.empty(sizes.shape[1], dtype=np.float32)
    passing = np.empty(max(draw_count, DRAWS_PER_SPLIT * len(split_weights)), dtype=np.float32)
    by_area = stages.by_area
    by_profile = stages.by_profile
    split_by_area = splits.by_area
    split_by_profile = splits.by_profile
    for cell in range(len(weights)):
        weight = weights[cell]
        group = np.uint64(group_indices[cell])
        if len(split_outcomes):
            for split in range(len(split_weights)):
                split_weights[split] = weight
            for stage in range(len(split_outcomes)):
                outcome = split_outcomes[stage, cell]
                area_row = np.uint64(splits.area_rows[stage, cell])
                profile_row = np.uint64(splits.profile_rows[stage, cell])
                for split in range(len(split_weights) if outcome else 0):
                    odds = split_by_area[area_row, split] * split_by_profile[profile_row, split]
                    split_weights[split] *= (one if outcome > 0 else odds) / (one + odds)
            for split in range(len(split_weights)):
                sizes[group, split] += split_weights[split]
            if len(split_weights) == draw_count:
                for draw in range(draw_count):
                    passing[draw] = split_weights[draw]
            else:
                for split in range(len(split_weights)):
                    for repeat in range(DRAWS_PER_SPLIT):
                        passing[DRAWS_PER_SPLIT * split + repeat] = split_weights[split]
        for stage in range(len(totals)):
            area_row = np.uint64(stages.area_rows[stage, cell])
            profile_row = np.uint64(stages.profile_rows[stage, cell])
            varies_by_draw = stage > 0 or len(split_outcomes) > 0
            has_next_stage = stage + 1 < len(totals)
            if is_linear:
                for draw in range(draw_count):
                    mean = by_area[area_row, draw] + by_profile[profile_row, draw]
                    totals[stage, group, draw] += (
                        passing[draw] if varies_by_draw else weight
                    ) * mean
                continue
            for draw in range(draw_count):
                reaching = passing[draw] if varies_by_draw else weight
                passed = reaching / (one + by_area[area_row, draw] * by_profile[profile_row, draw])
                if has_next_stage:
                    passing[draw] = passed
                totals[stage, group, draw] += passed
