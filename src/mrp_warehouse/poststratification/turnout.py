"""Derive a modelled variable's turnout from counts of votes and the frame's population."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from mrp_warehouse.errors import format_values
from mrp_warehouse.poststratification.calibration import (
    Targets,
    compute_unit_totals,
    solve_stage_shifts,
)
from mrp_warehouse.poststratification.poststratifier import SUMMARY_DRAW_COUNT, Poststratifier
from mrp_warehouse.poststratification.stages import Units

# Votes are shares or percentages if no unit has more than MAX_PERCENT_TOTAL. They are a sample, or
# in thousands, if they imply a turnout under MIN_TURNOUT.
MAX_PERCENT_TOTAL = 102
MIN_TURNOUT = 0.02
MAX_TURNOUT = 0.99
# A unit whose turnout is under this fraction of the median has a partial count, or percentages.
MIN_RELATIVE_TURNOUT = 0.2
# A frame may omit the youngest voters or predate an area's growth, and its small counts are noisy.
# The second allowance is a multiple of the square root of the population.
UNDERCOUNT_FACTOR = 1.25
UNDERCOUNT_NOISE_FACTOR = 10


def are_vote_counts(votes: np.ndarray, populations: np.ndarray) -> bool:
    """Return whether `votes`, by unit with NaN for unknown, count the voters of `populations`."""
    is_known = votes > 0
    return bool(
        (votes > MAX_PERCENT_TOTAL).any()
        and votes[is_known].sum() >= MIN_TURNOUT * populations[is_known].sum()
    )


def find_partial_counts(votes: np.ndarray, populations: np.ndarray) -> np.ndarray:
    """Return a mask of the units whose `votes` imply a turnout far below the median."""
    is_known = (votes > 0) & (populations > 0)
    if not is_known.any():
        return is_known
    median_turnout = np.median(votes[is_known] / populations[is_known])
    return is_known & (votes < MIN_RELATIVE_TURNOUT * median_turnout * populations)


def find_impossible_counts(votes: np.ndarray, populations: np.ndarray) -> np.ndarray:
    """Return a mask of the units with more votes than an undercount of `populations` explains.

    An undercount is local, so none is allowed for if the total of `votes` is impossible too.
    """
    is_known = (votes > MAX_PERCENT_TOTAL) & (populations > 0)
    if votes[is_known].sum() > populations[is_known].sum():
        return is_known & (votes > populations)
    limits = UNDERCOUNT_FACTOR * populations + UNDERCOUNT_NOISE_FACTOR * np.sqrt(populations)
    return is_known & (votes > limits)


def describe_excess_votes(
    names: pl.Series, votes: np.ndarray, populations: np.ndarray, mask: np.ndarray
) -> str:
    """Return the clause of a message that lists the units in `mask` and the worst one's counts."""
    worst = int(np.argmax(np.where(mask, votes / np.maximum(populations, 1e-30), 0)))
    return (
        f"more votes than the frame has people in {format_values(names.filter(mask))} "
        f"('{names[worst]}' has {votes[worst]:,.0f} votes and {populations[worst]:,.0f} people)"
    )


def compute_turnout_margins(
    poststratifier: Poststratifier, known: Sequence[Targets]
) -> list[tuple[Units, np.ndarray]]:
    """Return the turnout of each unit that has a count of votes, for stage 0 of a split.

    A count omits the parties that its results don't name. Their share of the voters is the model's,
    after calibration to any other result in `known`.

    Args:
        poststratifier: The variable's stages, of which the first separates the non-voters.
        known: The variable's known results.
    """
    counted = [targets for targets in known if targets.counts and targets.counts.stage_count > 0]
    if not counted:
        return []
    sample = poststratifier.limit_draws(SUMMARY_DRAW_COUNT)
    for stage in range(1, max(targets.counts.stage_count for targets in counted if targets.counts)):
        results = [(targets.units, targets.stages[stage]) for targets in known]
        sample = sample.add_shifts(solve_stage_shifts(sample, stage, results))

    margins = []
    for targets in counted:
        assert targets.counts is not None
        votes = targets.counts.votes
        totals = compute_unit_totals(sample, targets.units, targets.counts.stage_count)
        populations, voters, named_voters = totals[0], totals[1], totals[-1]
        if are_vote_counts(votes, populations):
            is_known = (votes > 0) & (named_voters > 0) & ~find_partial_counts(votes, populations)
            turnout = np.full(len(votes), np.nan)
            np.divide(votes * voters, named_voters * populations, out=turnout, where=is_known)
            margins.append((targets.units, np.minimum(turnout, MAX_TURNOUT)))
    return margins
