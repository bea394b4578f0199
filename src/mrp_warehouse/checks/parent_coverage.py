"""Warn of a survey of only a part of the frame, such as one state's poll on a national frame."""

from collections.abc import Iterator

import numpy as np

from mrp_warehouse.errors import format_values
from mrp_warehouse.poststratification.design_check import (
    MAX_UNSURVEYED_SHARE,
    MIN_EXPECTED_RESPONDENTS,
    ValidationIssue,
)

# A group counts as unsurveyed despite a few stray respondents, such as mistyped ZIP codes.
MAX_STRAY_RESPONDENTS = 5
MAX_STRAY_FRACTION = 0.05


def check_parent_coverage(
    name: str,
    parent_of_area: np.ndarray,
    levels: list[str],
    populations: np.ndarray,
    respondents: np.ndarray,
) -> Iterator[ValidationIssue]:
    """Yield a warning if far more people live in unsurveyed parent groups than chance explains.

    Args:
        name: The parent variable.
        parent_of_area: Each area's index in `levels`, or -1 if it has no parent group.
        levels: The parent groups.
        populations: By area, the people that the estimates describe.
        respondents: By area.
    """
    labels = np.array(["(blank)", *levels])
    shares = np.bincount(parent_of_area + 1, populations, len(labels)) / populations.sum()
    actual = np.bincount(parent_of_area + 1, respondents, len(labels))
    expected = shares * actual.sum()
    max_strays = np.minimum(MAX_STRAY_FRACTION * expected, MAX_STRAY_RESPONDENTS)
    is_unsurveyed = (shares > 0) & (actual <= max_strays)
    share = shares[is_unsurveyed].sum()
    excess_share = share - shares @ np.exp(-expected)
    if excess_share <= MAX_UNSURVEYED_SHARE or share * actual.sum() < MIN_EXPECTED_RESPONDENTS:
        return
    order = np.argsort(-shares, kind="stable")
    surveyed = ", ".join(labels[~is_unsurveyed & (shares > 0)])
    amount = "almost no" if actual[is_unsurveyed].any() else "no"
    yield ValidationIssue(
        name,
        f"{amount} respondents live in {is_unsurveyed.sum()} of {(shares > 0).sum()} groups of "
        f"'{name}' ({format_values(labels[order][is_unsurveyed[order]])}), "
        f"which have {share:.0%} of the "
        f"frame's people. To estimate only the others, give the survey `only: {{{name}: "
        f"[{surveyed}]}}`, or the `frame` an `only` that keeps their areas. To estimate all of "
        f"them from these respondents, list '{name}' under `extrapolate`.",
        is_error=False,
    )
