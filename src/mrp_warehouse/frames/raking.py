"""Iterative proportional fitting of many areas at once (Deming and Stephan 1940)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

TOLERANCE = 1e-7
MAX_ITERATIONS = 2000
RECONCILIATION_ITERATIONS = 20
# Published tables are rounded separately, so their totals differ slightly.
ROUNDING_RELATIVE_TOLERANCE = 0.002
ROUNDING_ABSOLUTE_TOLERANCE = 10
# An area fails if a margin's residual exceeds this fraction of its total.
MAX_RELATIVE_RESIDUAL = 1e-4


@dataclass(frozen=True)
class MarginTargets:
    """One margin's counts or, if `is_shares`, its proportions."""

    class_of_cell: np.ndarray
    """Which column of `targets` each of the seed's cells counts towards."""
    targets: np.ndarray
    """Areas by classes."""
    is_shares: bool = False


def rake(
    seed: np.ndarray, margins: Sequence[MarginTargets], empty_cell_advice: str = ""
) -> tuple[np.ndarray, dict[int, tuple[int, str]]]:
    """Return the raked areas by cells, and each failed area's margin index and reason.

    Args:
        seed: The initial counts, as areas by cells.
        margins: The first gives each area's total, and earlier ones any subtotal that they share.
        empty_cell_advice: Appended to the reason of a failed area whose seed has empty cells.
    """
    totals = margins[0].targets.sum(axis=1)
    targets, failures = _reconcile_margins(margins)
    indicators = [np.eye(margin.targets.shape[1])[margin.class_of_cell] for margin in margins]
    cells = np.array(seed, dtype=np.float64)
    active = np.arange(len(cells))
    active_cells = cells
    for _ in range(MAX_ITERATIONS):
        max_residuals = np.zeros(len(active))
        # The first margin comes last, so that totals hold exactly.
        for index in reversed(range(len(margins))):
            sums = active_cells @ indicators[index]
            expected = targets[index][active]
            max_residuals = np.maximum(
                max_residuals, abs(sums - expected).max(axis=1, where=sums > 0, initial=0)
            )
            active_cells *= _divide_or_zero(expected, sums) @ indicators[index].T
        is_unconverged = max_residuals > TOLERANCE * totals[active]
        if is_unconverged.mean() < 0.5:
            cells[active] = active_cells
            active, active_cells = active[is_unconverged], active_cells[is_unconverged]
        if not len(active):
            break
    cells[active] = active_cells

    for index, expected in enumerate(targets):
        residuals = abs(cells @ indicators[index] - expected).max(axis=1)
        for area in np.flatnonzero(residuals > MAX_RELATIVE_RESIDUAL * totals):
            reason = f"{residuals[area]:,.0f} people off: the margins disagree"
            if not seed[area].all():
                reason += f", or need a cell that is empty in the seed{empty_cell_advice}"
            failures.setdefault(int(area), (index, reason))
    return cells, failures


def _reconcile_margins(
    margins: Sequence[MarginTargets],
) -> tuple[list[np.ndarray], dict[int, tuple[int, str]]]:
    """Return each margin's targets, scaled to the earlier margins' subtotals, and the failures."""
    totals = margins[0].targets.sum(axis=1, keepdims=True)
    targets: list[np.ndarray] = []
    failures: dict[int, tuple[int, str]] = {}
    for index, margin in enumerate(margins):
        # Each constraint is the expected areas by groups, and this margin's classes by groups.
        constraints = [(totals, np.ones((margin.targets.shape[1], 1)))]
        for earlier, earlier_targets in zip(margins[:index], targets, strict=True):
            earlier_indicators, indicators = _find_shared_groups(earlier, margin)
            constraints.append((earlier_targets @ earlier_indicators, indicators))
        for expected, indicators in constraints:
            for area, reason in _find_conflicts(margin, indicators, expected, totals):
                failures.setdefault(area, (index, reason))
        scaled = margin.targets
        for _ in range(RECONCILIATION_ITERATIONS if index > 1 else 1):
            for expected, indicators in constraints:
                scaled = scaled * (_divide_or_zero(expected, scaled @ indicators) @ indicators.T)
        targets.append(scaled)
    return targets, failures


def _find_conflicts(
    margin: MarginTargets, indicators: np.ndarray, expected: np.ndarray, totals: np.ndarray
) -> Iterator[tuple[int, str]]:
    """Yield the area and reason of each subtotal of `margin` that differs from `expected`.

    Args:
        margin: The margin to check.
        indicators: Its classes by the groups that it shares with an earlier margin.
        expected: The earlier margin's subtotals, as areas by groups.
        totals: Each area's total, as one column.
    """
    class_count, group_count = indicators.shape
    actual = margin.targets @ indicators
    tolerance = ROUNDING_RELATIVE_TOLERANCE * totals + ROUNDING_ABSOLUTE_TOLERANCE
    if margin.is_shares:
        actual *= _divide_or_zero(totals, actual.sum(axis=1, keepdims=True))
        # Shares need to agree only if an earlier margin fixes them all, and would override them.
        if not class_count == group_count > 1:
            tolerance = np.full_like(tolerance, np.inf)
    is_conflict = (abs(actual - expected) > tolerance) | ((actual == 0) & (expected > 0))
    label = "total" if group_count == 1 else "a shared subtotal of"
    can_scale = not margin.is_shares and (group_count == 1 or class_count > group_count)
    advice = "; `shares: true` takes only its proportions" if can_scale else ""
    for area, group in np.argwhere(is_conflict):
        counts = f"{actual[area, group]:,.0f}, but {expected[area, group]:,.0f}"
        yield int(area), f"{label} {counts} in an earlier margin{advice}"


def _find_shared_groups(
    first: MarginTargets, second: MarginTargets
) -> tuple[np.ndarray, np.ndarray]:
    """Return each margin's classes by the finest groups that both count, such as the sexes."""
    offset = first.targets.shape[1]
    node_count = offset + second.targets.shape[1]
    edges = first.class_of_cell, offset + second.class_of_cell
    graph = coo_array((np.ones(len(edges[0])), edges), (node_count, node_count))
    group_count, groups = connected_components(graph)
    return np.eye(group_count)[groups[:offset]], np.eye(group_count)[groups[offset:]]


def _divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(denominator.shape), where=denominator > 0)
