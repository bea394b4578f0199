"""Population-weighted means of cell probabilities in each draw (Warshaw and Rodden, equation 5)."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import numpy as np

from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.kernel import add_cells
from mrp_warehouse.poststratification.sequences import DRAWS_PER_SPLIT
from mrp_warehouse.poststratification.stages import Shift, Split, Stages, code_stage_outcomes
from mrp_warehouse.utils.workers import map_in_threads

BLOCK_VALUES = 12_000_000
TRUNCATION_BLOCK_VALUES = 1_000_000
MAX_DRAWS_PER_BLOCK = 256
MIN_CELLS_FOR_THREADS = 200_000
# A mean over many areas needs few draws.
SUMMARY_DRAW_COUNT = 32
# A level that a known result rules out keeps at most this share, and is treated as empty.
EMPTY_SHARE_TOLERANCE = 1e-9
# The parts of a whole area, added up in single precision, are within this of 1.
ROUNDING_TOLERANCE = 1e-5


class Poststratifier:
    """Computes area means of a sequence of fits, weighted by a frame's populations."""

    def __init__(
        self,
        stages: Sequence[Fit],
        frame: Frame,
        at: Sequence[Mapping[str, str]] | None = None,
        keep: Sequence[str] = (),
        splits: Sequence[Split] = (),
    ) -> None:
        """Prepare the linear predictors.

        Args:
            stages: The fits, each conditional on passing the one before.
            frame: The populations, expanded by the levels of each of `splits`.
            at: For each stage, the levels of variables that the frame lacks.
            keep: Further frame variables to group or shift by.
            splits: The modelled variables.
        """
        used_variables = [name for fit in stages for name in fit.design.variables]
        used_variables += [name for split in splits for name in split.variables]
        self.frame = frame.marginalise_to([*used_variables, *keep])
        self._design = stages[0].design if stages else None
        self._stage_count = len(stages)
        shifted_by = [*keep, *(split.variable for split in splits)]
        self._stages = Stages(stages, self.frame, at or [{}] * len(stages), shifted_by)
        self.is_linear = self._design is not None and self._design.link == "identity"
        self._splits, self._split_shifts = Stages.from_splits(splits, self.frame)
        self._split_outcomes = code_stage_outcomes(splits, self.frame)
        self._level_combination_count = float(np.prod([len(split.levels) for split in splits]))
        self._split_draw_count = min((split.fits[0].draw_count for split in splits), default=np.inf)
        self._draws_per_split = DRAWS_PER_SPLIT
        self.draw_count = int(
            min(
                [
                    self._split_draw_count * self._draws_per_split,
                    *(fit.draw_count for fit in stages),
                ]
            )
        )
        self.shifts: tuple[Shift, ...] = ()
        self._sizes: dict[str | None, np.ndarray] = {}

    def add_shifts(self, shifts: Iterable[Shift]) -> "Poststratifier":
        """Return a copy with `shifts` appended."""
        result = copy(self)
        result.shifts = (*self.shifts, *shifts)
        return result

    def limit_draws(self, max_draws: int) -> "Poststratifier":
        """Return a copy that uses only the first `max_draws` draws."""
        result = copy(self)
        result.draw_count = min(self.draw_count, max_draws)
        result._sizes = {}
        return result

    def pair_with_split_draws(self) -> "Poststratifier":
        """Return a copy with one draw per draw of the splits, to calibrate a further split."""
        result = self.limit_draws(int(min(self._split_draw_count, self.draw_count)))
        result._draws_per_split = 1
        return result

    def get_populations(self, within: str | None = None) -> np.ndarray:
        """Return the population of each row of `compute_means`, averaged over draws."""
        return self.get_population_draws(within).mean(axis=1)

    def get_population_draws(self, within: str | None = None) -> np.ndarray:
        """Return the population of each row of `compute_means`, by draws of the splits.

        With no splits, there is one column.
        """
        if within not in self._sizes:
            self.compute_means(within, stages=0)
        return self._sizes[within]

    def compute_means(self, within: str | None = None, stages: int | None = None) -> np.ndarray:
        """Return the share that passes each stage and all before it, as stages by areas by draws.

        Args:
            within: A variable for each of whose levels, in sorted order, each area has a row. A
                level with no population in the area has NaN.
            stages: The number of leading stages to compute; by default, all.
        """
        group_indices, weights, populations = self.frame.compute_weights(within)
        stage_count = self._stage_count if stages is None else stages
        group_count = len(populations)
        is_split = len(self._split_outcomes) > 0
        means = np.empty((stage_count, group_count, self.draw_count), dtype=np.float32)
        sizes = np.ones(
            (group_count, -(-self.draw_count // self._draws_per_split) if is_split else 1)
        )

        def compute_block(draws: slice) -> None:
            split_slice = slice(
                draws.start // self._draws_per_split, -(-draws.stop // self._draws_per_split)
            )
            shape = group_count if is_split else 0, split_slice.stop - split_slice.start
            split_shares = np.zeros(shape, dtype=np.float32)
            block = np.zeros((stage_count, group_count, draws.stop - draws.start), dtype=np.float32)
            split_odds = self._splits.compute_odds(split_slice, self._split_shifts)
            odds = self._stages.compute_odds(draws, self.shifts, stage_count)
            add_cells(
                group_indices,
                weights,
                split_odds,
                self._split_outcomes,
                odds,
                self.is_linear,
                split_shares,
                block,
            )
            if is_split:
                sizes[:, split_slice] = split_shares * self._level_combination_count
                denominators = np.repeat(
                    np.maximum(split_shares, 1e-35), self._draws_per_split, axis=1
                )
                block /= denominators[:, : block.shape[2]]
            means[:, :, draws] = block if self.is_linear else np.minimum(block, 1, out=block)

        if stage_count or is_split:
            map_blocks = map_in_threads if len(weights) > MIN_CELLS_FOR_THREADS else map
            list(map_blocks(compute_block, self._partition_draws(stage_count * group_count)))
        sizes[abs(sizes - 1) < ROUNDING_TOLERANCE] = 1
        sizes *= (populations * (sizes.mean(axis=1) > EMPTY_SHARE_TOLERANCE))[:, None]
        self._sizes[within] = sizes
        means[:, ~sizes.any(axis=1)] = np.nan
        if self._design and self.is_linear and stage_count:
            _truncate_to_bounds(means[0], *self._design.bounds)
        return means

    def _partition_draws(self, row_count: int) -> list[slice]:
        """Return slices of the draws that keep a block's arrays near BLOCK_VALUES values."""
        max_size = BLOCK_VALUES // (
            row_count + self._stages.count_rows() + self._splits.count_rows()
        )
        block_size = int(np.clip(max_size, DRAWS_PER_SPLIT, MAX_DRAWS_PER_BLOCK))
        starts = range(0, self.draw_count, block_size - block_size % DRAWS_PER_SPLIT)
        return [slice(start, min(start + starts.step, self.draw_count)) for start in starts]


def _truncate_to_bounds(means: np.ndarray, lower: float | None, upper: float | None) -> None:
    """Truncate a linear model's `means` (rows by draws) to the answers' range, in place.

    A row with draws outside is conditioned on being inside: each draw moves to the same quantile
    of the row's normal distribution, truncated to the range.
    """
    lower = -np.inf if lower is None else lower
    upper = np.inf if upper is None else upper
    rows = np.flatnonzero(((means < lower) | (means > upper)).any(axis=1))
    if not len(rows):
        return
    from scipy.stats import norm, truncnorm

    for block in np.array_split(rows, 1 + len(rows) * means.shape[1] // TRUNCATION_BLOCK_VALUES):
        draws = means[block].astype(np.float64)
        mean = draws.mean(axis=1, keepdims=True)
        sd = draws.std(axis=1, keepdims=True) + 1e-12
        bounds = (lower - mean) / sd, (upper - mean) / sd
        quantiles = norm.cdf(draws, mean, sd).clip(1e-9, 1 - 1e-9)
        means[block] = truncnorm.ppf(quantiles, *bounds, mean, sd).clip(lower, upper)
