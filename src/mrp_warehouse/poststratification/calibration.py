"""The logit shift of Ghitza and Gelman (2013): in each draw, match known results exactly."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import logit

from mrp_warehouse.errors import FitError, InputError
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.poststratification.stages import MAX_LOGIT, Shift, Units

TOLERANCE = 1e-5
MAX_SOLVER_ITERATIONS = 60
MAX_STEP = 4
MAX_BRACKET_FRACTION = 0.9
MIN_SLOPE = 1e-5
# A result of exactly 0 or 1 would need an infinite shift.
SHARE_EPSILON = 1e-6
# Several margins are matched in turn until no shift changes by MARGIN_TOLERANCE.
MAX_MARGIN_ITERATIONS = 40
MARGIN_TOLERANCE = 2e-3
# A smaller share of a unit's population cannot offset the residual of the rest.
MIN_FREE_SHARE = 0.1
# In logits: about 6 points.
MAX_DISAGREEMENT = 0.25
POINTS_PER_LOGIT = 25


@dataclass(frozen=True)
class VoteCounts:
    """The numbers of votes behind known shares."""

    votes: np.ndarray
    """Each unit's total over the answers that the results name, or NaN."""
    stage_count: int
    """The number of stages that precede those answers in the sequence."""


@dataclass(frozen=True)
class Targets:
    """Known results, of groups of areas or of a variable's levels."""

    units: Units
    stages: np.ndarray
    """Stages by units: the share that passes on, among those who reach the stage, or NaN."""
    counts: VoteCounts | None = None
    """Set if the results are votes and the frame has populations to compare them with."""

    def select_columns(self, indices: np.ndarray) -> "Targets":
        """Return a copy with the results at `indices`. Index -1 gives an unknown result."""
        is_known = indices >= 0
        counts = self.counts
        if counts:
            counts = replace(counts, votes=np.where(is_known, counts.votes[indices], np.nan))
        return Targets(self.units, np.where(is_known, self.stages[:, indices], np.nan), counts)


def safe_logit(shares: np.ndarray) -> np.ndarray:
    """Return the logit of `shares`, clipped to SHARE_EPSILON from 0 and 1."""
    return logit(np.clip(shares, SHARE_EPSILON, 1 - SHARE_EPSILON))


def build_sum_matrix(
    group_indices: np.ndarray, weights: np.ndarray, group_count: int | None = None
) -> sparse.csr_array:
    """Return the matrix, groups by rows, that sums weighted rows by group. Group -1 is omitted."""
    row_indices = np.flatnonzero(group_indices >= 0)
    shape = (group_indices.max() + 1 if group_count is None else group_count, len(group_indices))
    return sparse.csr_array(
        (weights[row_indices], (group_indices[row_indices], row_indices)), shape
    )


def index_rows(frame: Frame, units: Units) -> tuple[str | None, np.ndarray]:
    """Return the `within` argument of `means` that separates `units`, and each row's unit."""
    name = units.variable
    if name in frame.areas.columns:
        return None, units.get_indices(frame.areas[name])
    return name, np.tile(units.get_indices(frame.get_levels(name)), frame.counts.shape[0])


def compute_unit_totals(
    poststratifier: Poststratifier, units: Units, stage_count: int | None = None
) -> np.ndarray:
    """Return each unit's population, then the people who pass each stage, averaged over draws."""
    within, row_units = index_rows(poststratifier.frame, units)
    passing = np.nan_to_num(
        poststratifier.compute_means(within, stage_count).mean(axis=2, dtype=float)
    )
    unit_count = max(len(units.names), units.unit.max() + 1)
    sums = build_sum_matrix(row_units, poststratifier.get_populations(within), unit_count)
    return np.vstack([sums.sum(axis=1), passing @ sums.T])


def solve_shifts(
    compute_shares: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, draws: int
) -> np.ndarray:
    """Return the logit shifts, as units by draws, at which `compute_shares` gives `targets`.

    A share's logit is nearly linear in the shift, so a few secant steps suffice. Where groups lie
    far apart it is not, and a step that would leave the bracket bisects it instead.

    Args:
        compute_shares: Maps shifts to shares, both as units by draws.
        targets: By units, or by units and draws. A target of NaN gets a shift of 0.
        draws: The number of draws.
    """
    targets = targets.reshape(len(targets), -1)
    target_logits = safe_logit(targets)
    shifts = np.zeros((len(targets), draws))
    slopes = np.ones(shifts.shape)
    lower, upper = np.full(shifts.shape, -np.inf), np.full(shifts.shape, np.inf)
    step = previous_logits = None
    for _ in range(MAX_SOLVER_ITERATIONS):
        shares = compute_shares(shifts)
        is_unconverged = abs(shares - targets) > TOLERANCE
        if not is_unconverged.any():
            return shifts
        logits = safe_logit(shares)
        if step is not None:
            np.divide(logits - previous_logits, step, out=slopes, where=step != 0)
        step = np.where(
            is_unconverged,
            np.clip((target_logits - logits) / np.clip(slopes, MIN_SLOPE, 1), -MAX_STEP, MAX_STEP),
            0,
        )
        np.copyto(lower, shifts, where=step > 0)
        np.copyto(upper, shifts, where=step < 0)
        width = upper - lower
        step = np.where(
            abs(step) > MAX_BRACKET_FRACTION * width, np.copysign(width / 2, step), step
        )
        shifts = shifts + step
        previous_logits = logits
    raise FitError("The shift to the known results did not converge.")


def solve_stage_shifts(
    poststratifier: Poststratifier, stage: int, margins: Sequence[tuple[Units, np.ndarray]]
) -> list[Shift]:
    """Return the shifts that match the pass rate of `stage` to each margin's known shares.

    Margins are matched in turn until all hold, the finest last. Where a finer margin determines a
    coarser one, it takes precedence: a state's result then shifts only its other areas, and results
    by race keep only their differences.

    Args:
        poststratifier: The stages to calibrate.
        stage: The index of the stage.
        margins: Pairs of units and each unit's known share, or NaN.
    """
    area_variables = poststratifier.frame.areas.columns
    known_margins = [
        _Margin(poststratifier, stage, units, shares)
        for units, shares in margins
        if (shares >= 0).any()
    ]
    known_margins.sort(
        key=lambda margin: (margin.units.variable in area_variables, len(margin.shares))
    )
    shifts: list[Shift] = []
    for margin in known_margins:
        shifts.append(margin.solve_shift(poststratifier.add_shifts(shifts)))
    if len(known_margins) < 2:
        return shifts

    restricted_margins = [
        margin.defer_to(known_margins[index + 1 :]) for index, margin in enumerate(known_margins)
    ]
    corrections = [
        Shift(stage, margin.shifted_units, np.zeros_like(shift.logits))
        for margin, shift in zip(restricted_margins, shifts, strict=True)
    ]
    for _ in range(MAX_MARGIN_ITERATIONS):
        max_step = 0.0
        for margin, correction in zip(restricted_margins, corrections, strict=True):
            step = margin.solve_shift(poststratifier.add_shifts([*shifts, *corrections])).logits
            step[np.isin(margin.shares, (0, 1))] = 0
            correction.logits[:] += step
            max_step = max(max_step, abs(step).max())
        if max_step < MARGIN_TOLERANCE:
            return [*shifts, *corrections]
    raise FitError("The known results contradict each other, so no shift matches them all.")


class _Margin:
    """The known shares of one set of units, at one stage."""

    def __init__(
        self, poststratifier: Poststratifier, stage: int, units: Units, shares: np.ndarray
    ) -> None:
        self.stage = stage
        self.units = units
        self.shifted_units = units
        self.shares = shares
        self.within, self.unit = index_rows(poststratifier.frame, units)
        self.is_centred = False
        self.populations = poststratifier.get_populations(self.within)
        self.is_known = np.append(shares >= 0, False)[self.unit]

    def defer_to(self, finer: list["_Margin"]) -> "_Margin":
        """Return a copy that shifts only what the `finer` margins leave undetermined."""
        restricted = copy(self)
        if self.within:
            restricted.is_centred = self._covers_population() and any(
                margin._covers_population() for margin in finer
            )
        elif finer:
            is_free = ~np.any([margin.is_known for margin in finer], axis=0)
            sum_matrix = build_sum_matrix(self.unit, self.populations, len(self.shares))
            is_adjustable = sum_matrix @ is_free >= MIN_FREE_SHARE * sum_matrix.sum(axis=1)
            restricted.shares = np.where(is_adjustable, self.shares, np.nan)
            restricted.shifted_units = replace(
                self.units, unit=np.where(is_free, self.units.unit, -1)
            )
        return restricted

    def solve_shift(self, poststratifier: Poststratifier) -> Shift:
        """Return the further shift at which `poststratifier` matches this margin."""
        stage = self.stage
        sum_matrix = build_sum_matrix(self.unit, self.populations, len(self.shares))

        def compute_shares(logits: np.ndarray) -> np.ndarray:
            shifted = poststratifier.add_shifts(
                [Shift(stage, self.shifted_units, logits.astype(np.float32))]
            )
            passing = np.nan_to_num(shifted.compute_means(self.within, stage + 1), copy=False)
            reaching = sum_matrix @ passing[stage - 1] if stage else sum_matrix.sum(axis=1)[:, None]
            with np.errstate(invalid="ignore", divide="ignore"):
                return sum_matrix @ passing[stage] / reaching

        is_certain = np.isin(self.shares, (0, 1))
        targets = np.where(is_certain, np.nan, self.shares)
        logits = solve_shifts(compute_shares, targets, poststratifier.draw_count)
        if self.is_centred:
            weights = np.nan_to_num(sum_matrix.sum(axis=1) * targets * (1 - targets))
            mean_shifts = weights @ logits / weights.sum()
            self._validate_mean_shift(mean_shifts)
            logits[weights > 0] -= mean_shifts
        logits[is_certain] = 4 * MAX_LOGIT * (self.shares[is_certain, None] - 0.5)
        return Shift(stage, self.shifted_units, logits.astype(np.float32))

    def _covers_population(self) -> bool:
        return bool(self.populations @ ~self.is_known < MIN_FREE_SHARE * self.populations.sum())

    def _validate_mean_shift(self, mean_shifts: np.ndarray) -> None:
        gap = mean_shifts.mean()
        if abs(gap) > MAX_DISAGREEMENT:
            raise InputError(
                f"The known results by '{self.within}' add up to another total than the others: "
                f"about {POINTS_PER_LOGIT * abs(gap):.0f} points apart. Check that they are of the "
                "same answer."
            )
