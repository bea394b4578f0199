"""Find the poll terms that `formula: auto` must omit because they would absorb a real contrast.

A poll's effect is averaged out of the estimates. If each file is a wave or a state, its effect
can't be separated from the wave's or the state's, and would take part of that with it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from mrp_warehouse.estimation.periods import sort_periods
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.planning.plan import SURVEY, FitPlan
from mrp_warehouse.readers.patterns import FILE_NAME

# A few late responses don't extend a wave into the next period.
MIN_SHARE_OF_PERIOD = 0.1
MIN_DOMINANT_SHARE = 0.75


def find_confounded_polls(
    fit: FitPlan,
    names: Sequence[str],
    table: pl.DataFrame,
    weights: np.ndarray,
    partitions: Sequence[np.ndarray],
) -> list[str]:
    """Return those of the poll variables `names` that get no term.

    Args:
        fit: The fit, for its period.
        names: The variables that identify surveys, files and the polls of a `poll` column.
        table: The survey variables of each cell.
        weights: Each cell's effective respondents.
        partitions: Each cell's level of the area, of each grouping and of each demographic.
    """
    grouper = Grouper(table)
    averaged = [grouper.get_codes([n]) for n in fit.model.average_over or [] if n in table.columns]
    confounded = []
    for name in names:
        poll = grouper.get_codes([name])
        # Files and surveys may be mere layout. A `poll` column declares errors of their own.
        is_layout = name in (SURVEY, FILE_NAME)
        is_nested = any(_is_nested(codes, poll) for codes in [*partitions, *averaged]) or any(
            codes.min() < codes.max() and _is_nested(poll, codes) for codes in partitions
        )
        is_wave = _is_wave(fit, grouper, poll, weights, is_layout)
        if is_wave or (is_layout and is_nested):
            confounded.append(name)
    return confounded


def _is_wave(
    fit: FitPlan, grouper: Grouper, poll: np.ndarray, weights: np.ndarray, is_layout: bool
) -> bool:
    """Return whether the polls follow one another in time, sharing at most a boundary period."""
    if not fit.model.period:
        return False
    period, levels = grouper.get_codes_and_levels([fit.model.period])
    labels = [label for (label,) in levels]
    if len(labels) < 2:
        return False
    ordered = sort_periods(labels, fit)
    sizes = np.zeros((poll.max() + 1, len(labels)))
    np.add.at(sizes, (poll, period), weights)
    sizes = sizes[:, [labels.index(label) for label in ordered or labels]]
    # Several polls in each period show the size of their errors, apart from any change.
    if not is_layout and sizes.max(axis=0).sum() < MIN_DOMINANT_SHARE * sizes.sum():
        return False
    limits = np.minimum(sizes.sum(axis=0), sizes.sum(axis=1, keepdims=True))
    is_active = sizes >= MIN_SHARE_OF_PERIOD * limits
    if not ordered:
        overlaps = is_active.astype(int) @ is_active.T
        return bool((np.triu(overlaps, 1) <= 1).all())
    spans = sorted((*np.flatnonzero(row)[[0, -1]],) for row in is_active if row.any())
    return all(earlier[1] <= later[0] for earlier, later in pairwise(spans))


def _is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Return whether each level of `inner` occurs with only one level of `outer`."""
    pairs = pl.DataFrame({"inner": inner, "outer": outer}).unique()
    return bool(pairs["inner"].is_unique().all())
