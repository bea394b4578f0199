"""Split a frame by a modelled variable, calibrated to known results (Kastellec and others 2015)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError
from mrp_warehouse.poststratification.area_errors import MIN_KNOWN_AREAS, draw_area_errors
from mrp_warehouse.poststratification.calibration import Targets, safe_logit, solve_stage_shifts
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.poststratifier import SUMMARY_DRAW_COUNT, Poststratifier
from mrp_warehouse.poststratification.sequences import get_too_young_mask
from mrp_warehouse.poststratification.stages import MAX_LOGIT, RecallGap, Shift, Split, Units
from mrp_warehouse.poststratification.turnout import compute_turnout_margins

# A lower correlation between modelled and known logits indicates swapped codes.
MIN_CORRELATION = -0.6


def calibrate_split(
    split: Split,
    frame: Frame,
    earlier: Sequence[Split],
    known: Sequence[Targets],
    too_young: Mapping[str, Sequence[str]],
    parent_indices: np.ndarray,
    has_non_voters: bool,
) -> Split:
    """Return `split` with the shifts that match the `known` results, and its recall gaps.

    Args:
        split: The uncalibrated variable.
        frame: The frame, divided by the `earlier` splits.
        earlier: The modelled variables that precede this one.
        known: The results.
        too_young: A frame variable and its levels that could not vote.
        parent_indices: Each area's parent group.
        has_non_voters: Whether the first stage is turnout. Counts of votes then set it, and any
            result that states turnout itself is matched afterwards.
    """
    ineligibility_shifts = []
    for name, young_levels in too_young.items():
        levels = frame.get_levels(name)
        is_young = get_too_young_mask(levels, young_levels)
        frame = frame.filter_levels(name, levels.filter(~is_young).to_list())
        zero_turnout_logits = np.full(
            (1, split.fits[0].draw_count), -2 * MAX_LOGIT, dtype=np.float32
        )
        ineligibility_shifts.append(
            Shift(0, Units(name, levels, is_young.to_numpy() - 1, [name]), zero_turnout_logits)
        )
    unit_variables = [targets.units.variable for targets in known]
    poststratifier = Poststratifier(
        split.fits, frame, [split.at] * len(split.fits), unit_variables, earlier
    )
    poststratifier = poststratifier.pair_with_split_draws().add_shifts(split.shifts)
    turnout = compute_turnout_margins(poststratifier, known) if has_non_voters else []
    gaps = []
    for stage, fit in enumerate(split.fits):
        margins = [(targets.units, targets.stages[stage]) for targets in known]
        turnout_margins = turnout if stage == 0 else []
        if not any((shares >= 0).any() for _, shares in [*margins, *turnout_margins]):
            continue
        passing = np.nan_to_num(poststratifier.compute_means(stages=stage + 1), nan=0.5)
        recalled = _compute_pass_rate(passing, poststratifier.get_populations())
        reaching = np.maximum(passing[stage - 1], 1e-30) if stage else 1
        logits = safe_logit(passing[stage] / reaching)
        areas = poststratifier.frame.areas
        by_area = _expand_to_areas(areas, margins)
        for units, shares in by_area:
            _validate_correlation(
                split, stage, logits, units.get_indices(areas[units.variable]), shares
            )
        by_area += _expand_to_areas(areas, turnout_margins)
        area_results = [shares for units, shares in by_area if len(units.names) == areas.height]
        known_shares = max(
            [np.full(areas.height, np.nan), *area_results], key=lambda shares: (shares >= 0).sum()
        )
        if np.isnan(known_shares).any():
            errors = draw_area_errors(
                logits, known_shares, parent_indices, np.random.default_rng(fit.seed)
            )
            key = areas.columns[0]
            units = Units(key, areas[key], np.arange(areas.height), [])
            poststratifier = poststratifier.add_shifts([Shift(stage, units, errors)])
        for results in (turnout_margins, margins):
            poststratifier = poststratifier.add_shifts(
                solve_stage_shifts(poststratifier, stage, results)
            )
        sample = poststratifier.limit_draws(SUMMARY_DRAW_COUNT)
        calibrated = _compute_pass_rate(
            sample.compute_means(stages=stage + 1), sample.get_populations()
        )
        gaps.append(RecallGap(stage, recalled, calibrated))
    return replace(
        split, shifts=(*poststratifier.shifts, *ineligibility_shifts), recall_gaps=tuple(gaps)
    )


def _compute_pass_rate(passing: np.ndarray, populations: np.ndarray) -> float:
    """Return the overall share that passes the last stage of `passing`, of those who reach it."""
    totals = [populations.sum(), *np.nan_to_num(passing.mean(axis=2, dtype=float)) @ populations]
    return float(totals[-1] / max(totals[-2], 1e-30))


def compute_level_populations(frame: Frame, splits: Sequence[Split]) -> np.ndarray:
    """Return the populations of the last split's levels, as areas by its `levels` by draws."""
    name = splits[-1].variable
    levels = splits[-1].levels
    poststratifier = Poststratifier([], frame, [], [name], splits)
    order = [poststratifier.frame.get_levels(name).to_list().index(level) for level in levels]
    return poststratifier.get_population_draws(name).reshape(
        frame.counts.shape[0], len(levels), -1
    )[:, order]


def _expand_to_areas(
    areas: pl.DataFrame, margins: Sequence[tuple[Units, np.ndarray]]
) -> list[tuple[Units, np.ndarray]]:
    """Return the `margins` whose units consist of areas, with a share or NaN for each area."""
    return [
        (units, np.append(shares, np.nan)[units.get_indices(areas[units.variable])])
        for units, shares in margins
        if units.variable in areas.columns
    ]


def _validate_correlation(
    split: Split, stage: int, logits: np.ndarray, unit_indices: np.ndarray, known_shares: np.ndarray
) -> None:
    """Raise InputError if `logits` have a strong negative correlation with `known_shares`.

    With two parties' codes or columns swapped, every estimate would be calibrated to the wrong one.
    """
    is_contested = (known_shares > 0) & (known_shares < 1)
    _, unit_indices, sizes = np.unique(
        unit_indices[is_contested], return_inverse=True, return_counts=True
    )
    if len(sizes) < MIN_KNOWN_AREAS:
        return
    modelled_logits, known_logits = (
        np.bincount(unit_indices, values[is_contested]) / sizes
        for values in (logits.mean(axis=1), safe_logit(known_shares))
    )
    if (
        min(modelled_logits.std(), known_logits.std()) > 1e-6
        and np.corrcoef(modelled_logits, known_logits)[0, 1] < MIN_CORRELATION
    ):
        raise InputError(
            f"'{split.variable}': the survey finds '{split.levels[stage]}' where the results show "
            "least of it. Check the survey's codes and the results' columns."
        )
