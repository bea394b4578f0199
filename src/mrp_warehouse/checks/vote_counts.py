"""Compare the counts of votes in known results with the frame's populations."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mrp_warehouse.config.modelled import Known
from mrp_warehouse.errors import format_values
from mrp_warehouse.estimation.known_results import get_known_votes
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.inference.grouping import find_representative_rows
from mrp_warehouse.planning.plan import ResultsUse
from mrp_warehouse.poststratification.design_check import ValidationIssue
from mrp_warehouse.poststratification.turnout import (
    MAX_TURNOUT,
    are_vote_counts,
    describe_excess_votes,
    find_impossible_counts,
    find_partial_counts,
)

# An excess in a smaller area is within the sampling error of its census count.
MIN_REPORTED_POPULATION = 2000


def sets_turnout(use: ResultsUse, areas: AreaTables, non_voters: str) -> bool:
    """Return whether a modelled variable's results settle the share of its level `non_voters`."""
    if non_voters in use.answers:
        return True
    if not use.results.votes or not areas.has_populations(use.geography):
        return False
    votes = get_known_votes(areas, use.geography, use.results, use.answers).sum(axis=0)
    populations = areas.get_populations(use.geography)
    if use.is_by_level:
        return are_vote_counts(np.nansum(votes, keepdims=True), populations.sum(keepdims=True))
    return are_vote_counts(votes, populations)


def check_vote_counts(
    use: ResultsUse, areas: AreaTables, is_new_plan: bool
) -> Iterator[ValidationIssue]:
    """Yield an error for more votes than people, and warnings for other implausible counts.

    A modelled variable's results have one vote for each person. Other contests may give a voter
    several, so there an excess is an error only where it is a total that several rows repeat.

    Args:
        use: The results, as one geography uses them.
        areas: The geographies' areas.
        is_new_plan: Whether the geography has `fit_on`, and so may cover part of a group.
    """
    results, geography = use.results, use.geography
    if not results.votes or use.is_by_level or not areas.has_populations(geography):
        return
    if results.by and (is_new_plan or not isinstance(results, Known)):
        return
    votes = get_known_votes(areas, geography, results, use.answers)
    names, populations = areas.get_ids(geography), areas.get_populations(geography)
    if results.by:
        groups, group_names = areas.get_groups(geography, results.by)
        names, votes = pl.Series(group_names), votes[:, find_representative_rows(groups)]
        populations = np.bincount(groups + 1, populations)[1:]
    totals = votes.sum(axis=0)
    is_impossible = find_impossible_counts(totals, populations)
    if not isinstance(results, Known):
        _, rows, repeats = np.unique(votes, axis=1, return_inverse=True, return_counts=True)
        is_impossible &= repeats[rows] > 1
    if is_impossible.any():
        yield ValidationIssue(
            None,
            f"it has {describe_excess_votes(names, totals, populations, is_impossible)}. Leave "
            "out rows that repeat a larger area's total, and give that total with `by`. If the "
            "frame counts a sample or thousands, give it populations as a margin.",
        )
    elif isinstance(results, Known):
        is_partial = find_partial_counts(totals, populations)
        if is_partial.any() and are_vote_counts(totals, populations):
            yield ValidationIssue(
                None,
                f"{format_values(names.filter(is_partial))} have far fewer votes for their "
                "population than the rest, so only their parties' proportions are used. Give "
                "their full counts.",
                is_error=False,
            )
        is_undercounted = (totals > populations) & (populations >= MIN_REPORTED_POPULATION)
        if is_undercounted.any():
            yield ValidationIssue(
                None,
                f"it has {describe_excess_votes(names, totals, populations, is_undercounted)}. "
                f"The frame may be out of date there. Turnout is capped at {MAX_TURNOUT:.0%}.",
                is_error=False,
            )
