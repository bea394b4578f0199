"""Disclosure control: keep a fit from revealing the answers of very small groups of respondents.

The effect of such a group's area or level is replaced by draws from its prior. That is not enough:
an effect reveals the sum of its respondents' answers, so a state's sum minus those of its areas
reveals the sum of the remaining respondents. If only the small group remains, it is excluded from
the state's effect. If the same is true of a fixed effect or of the whole survey, it is withheld
from the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from mrp_warehouse import limits
from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.grouping import find_representative_rows
from mrp_warehouse.inference.survey_data import AreaMembership

# A respondent counts as living in an area with at least this membership share.
MIN_RESIDENT_SHARE = 0.5


@dataclass(frozen=True)
class Protection:
    """The rows, members and levels that disclosure control removes from a fit."""

    withheld: np.ndarray
    """Whether each row is left out of the fit."""
    excluded_from_term: dict[str, np.ndarray] = field(default_factory=dict)
    """For some terms, whether each member is left out of that term."""
    hidden_levels: dict[str, np.ndarray] = field(default_factory=dict)
    """For some terms, the indices of the levels whose effects must not be used."""


class _Partition:
    """A grouping of members by some variables, whose sums of answers can be derived from a fit."""

    def __init__(self, codes: np.ndarray, min_published_size: int, is_fixed: bool) -> None:
        self.min_published_size = min_published_size
        self.is_fixed = is_fixed
        self.has_level = codes >= 0
        self.excluded_from_term = np.zeros(len(codes), dtype=bool)
        self._codes = codes + 1

    def is_level_below(self, counts: np.ndarray, threshold: int) -> np.ndarray:
        """Return whether the sum of `counts` in each member's level is below `threshold`."""
        return is_below_threshold(threshold, np.bincount(self._codes, counts))[self._codes]

    def is_nested_in(self, other: "_Partition") -> bool:
        is_in_level = (
            other._codes[find_representative_rows(self._codes)][self._codes] == other._codes
        )
        return bool((is_in_level | ~self.has_level).all())


def is_below_threshold(threshold: int, respondents: np.ndarray) -> np.ndarray:
    """Return whether the counts `respondents` are below `threshold` after rounding.

    Split ZIP codes make counts fractional, and they are compared as they are published.
    """
    return respondents < threshold - 0.5


def compute_protection(
    design: Design,
    members: AreaMembership,
    respondents: np.ndarray,
    raw_means_by: Sequence[Sequence[str]],
) -> Protection:
    """Return what disclosure control must remove from a fit of `design`.

    Args:
        respondents: The number of respondents in each survey row.
        raw_means_by: The sets of columns whose raw means are published with the fit.
    """
    member_counts = members.distribute_to_members(respondents)
    min_sizes = {frozenset(columns): limits.MIN_PUBLISHED_GROUP_SIZE for columns in raw_means_by}
    min_sizes |= {frozenset(block.factors): limits.MIN_EFFECT_GROUP_SIZE for block in design.blocks}
    min_sizes[frozenset()] = limits.MIN_EFFECT_GROUP_SIZE
    fixed_factor_sets = {
        frozenset(),
        *(frozenset(block.factors) for block in design.blocks if not block.is_grouped),
    }
    partitions = {
        columns: _Partition(
            members.grouper.get_codes(sorted(columns)), min_size, columns in fixed_factor_sets
        )
        for columns, min_size in min_sizes.items()
    }
    fitted = [
        partitions[columns]
        for columns in {*fixed_factor_sets, *(frozenset(block.factors) for block in design.blocks)}
    ]
    withheld = np.zeros(members.cell.max() + 1, dtype=bool)
    withheld[members.cell[_find_slope_determining_members(design, members, member_counts)]] = True
    while _exclude_exposed_members(
        list(partitions.values()), fitted, members, member_counts, withheld
    ):
        pass
    withheld |= is_below_threshold(
        limits.MIN_EFFECT_GROUP_SIZE, member_counts[~withheld[members.cell]].sum()
    )
    counts = member_counts * ~withheld[members.cell]
    protection = Protection(withheld[members.cell_of_row])
    for block in design.blocks:
        partition = partitions[frozenset(block.factors)]
        if partition.excluded_from_term.any():
            protection.excluded_from_term[block.name] = partition.excluded_from_term
        is_rare = partition.is_level_below(
            counts * ~partition.excluded_from_term, limits.MIN_EFFECT_GROUP_SIZE
        )
        if is_rare[partition.has_level].any() and block.entries_per_row == 1:
            columns = block.get_column_indices(members.grouper)[0]
            # A linked level with no respondents of its own follows those that it is linked to.
            empty = np.flatnonzero(np.array(block.respondents[: len(block.levels)]) == 0)
            rare = columns[is_rare & partition.has_level & (columns >= 0)]
            protection.hidden_levels[block.name] = np.union1d(rare, empty)
    return protection


def _find_slope_determining_members(
    design: Design, members: AreaMembership, counts: np.ndarray
) -> np.ndarray:
    """Return a mask of isolated members who make most of a covariate's variance, as of a dummy."""
    is_determining = np.zeros(len(counts), dtype=bool)
    for covariate in design.covariates:
        values = covariate.standardise_column(members.grouper.table) - covariate.at_mean
        is_farthest = values == values[abs(values).argmax()]
        squares = counts * values**2
        is_few = is_below_threshold(limits.MIN_EFFECT_GROUP_SIZE, counts[is_farthest].sum())
        if is_few and 2 * squares[is_farthest].sum() > squares.sum():
            is_determining |= is_farthest & (members.share >= MIN_RESIDENT_SHARE)
    return is_determining


def _exclude_exposed_members(
    partitions: list[_Partition],
    fitted: list[_Partition],
    members: AreaMembership,
    member_counts: np.ndarray,
    withheld: np.ndarray,
) -> bool:
    """Update `withheld` and the partitions' exclusions in place; return whether any changed.

    Excluding one respondent can expose another, so the caller repeats this until nothing changes.
    """
    counts = member_counts * ~withheld[members.cell]
    min_size = limits.MIN_EFFECT_GROUP_SIZE
    is_isolated = np.zeros(len(counts), dtype=bool)
    is_unpublished = {}
    for partition in partitions:
        is_small = partition.is_level_below(counts, min_size)
        is_isolated |= is_small & partition.has_level
        if partition.min_published_size != min_size or partition.excluded_from_term.any():
            is_small = partition.is_level_below(
                counts * ~partition.excluded_from_term, partition.min_published_size
            )
        is_unpublished[partition] = is_small | partition.excluded_from_term | ~partition.has_level
    is_isolated &= (counts > 0) & (members.share >= MIN_RESIDENT_SHARE)

    has_changed = False
    for fine, coarse in permutations(partitions, 2):
        is_remaining = is_unpublished[fine] & ~is_unpublished[coarse]
        if (
            coarse not in fitted
            or not (is_remaining & is_isolated).any()
            or not fine.is_nested_in(coarse)
        ):
            continue
        is_exposed = (
            is_remaining & is_isolated & coarse.is_level_below(counts * is_remaining, min_size)
        )
        has_changed |= bool(is_exposed.any())
        if coarse.is_fixed:
            withheld[members.cell[is_exposed]] = True
        else:
            coarse.excluded_from_term |= is_exposed
    return has_changed
