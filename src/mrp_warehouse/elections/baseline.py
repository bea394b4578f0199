"""The shares that a forecast starts from. Arrays are parties by areas."""

from dataclasses import dataclass

import numpy as np

from mrp_warehouse.config.elections import Election
from mrp_warehouse.elections.contests import get_candidacy_mask, get_past_shares, mask_uncontested
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.tables.areas import AreaTables

ALIGNMENT_ITERATIONS = 20
# Where a party has no past result, its prior share is this quantile of its shares elsewhere.
NEW_CANDIDACY_QUANTILE = 0.25
NEW_PARTY_SHARE = 0.05
# The respondents that the prior share counts as, overall and in one parent group.
OVERALL_PRIOR_SIZE = 20
GROUP_PRIOR_SIZE = 100
# Without `candidates`, a party with no past result in some areas of a parent group is absent there
# if its support in them is below both MIN_SUPPORT and MIN_SUPPORT_RATIO times its prior share.
MIN_SUPPORT = 0.02
MIN_SUPPORT_RATIO = 0.25
# A party with no past result anywhere is absent only where this many supporters were expected.
MIN_EXPECTED_SUPPORTERS = 5
MAX_NEW_SHARE = 0.95


@dataclass(frozen=True)
class Baseline:
    """Each party's expected share in each area, before any swing."""

    shares: np.ndarray
    """0 where the party does not stand."""
    is_new: np.ndarray
    """Whether the party stands in a contested area where it has no past result."""

    @property
    def is_standing(self) -> np.ndarray:
        """Whether each party stands in each area."""
        return self.shares > 0

    @property
    def is_contesting(self) -> np.ndarray:
        """Whether each party stands in each area and has an opponent."""
        return self.is_standing & (self.is_standing.sum(axis=0) > 1)


def compute_past_baseline(
    areas: AreaTables,
    geography: str,
    election: Election,
    parties: list[str],
    past_shares: np.ndarray | None = None,
) -> np.ndarray:
    """Return the geometric mean of the contested `past` shares, with NaN where a party has none.

    Each election is first aligned to the others' level. Otherwise an election that some areas
    lack would shift only the remaining areas. `past_shares` is the result of `get_past_shares`, if
    the caller already has it.
    """
    is_standing = get_candidacy_mask(areas, geography, election, parties)
    if past_shares is None:
        past_shares = get_past_shares(areas, geography, election, parties)
    past = mask_uncontested(past_shares)
    log_shares = np.ma.masked_invalid(np.log(np.where(past > 0, past, np.nan)))
    is_unknown = np.ma.getmaskarray(log_shares).all(axis=(0, 1)) & (is_standing.sum(axis=0) > 1)
    if is_unknown.any():
        raise InputError(
            f"'{election.name}' has no contested `past` result for "
            f"{format_values(areas.get_ids(geography).filter(is_unknown))}. Add "
            "an election that covers them, "
            "such as the presidential vote."
        )
    means = log_shares.mean(axis=0)
    for _ in range(ALIGNMENT_ITERATIONS):
        means = (log_shares - (log_shares - means).mean(axis=2, keepdims=True)).mean(axis=0)
    return np.exp(means.filled(np.nan))


def complete_baseline(
    past_shares: np.ndarray,
    is_standing: np.ndarray,
    has_candidates: np.ndarray,
    supporters: np.ndarray,
    parent_indices: np.ndarray,
) -> Baseline:
    """Use the survey to decide where parties with no past result stand, and at what share.

    Args:
        past_shares: From `compute_past_baseline`.
        is_standing: From `get_candidacy_mask`.
        has_candidates: Whether the study lists each area's `candidates`.
        supporters: The effective number of respondents who chose each party in each area.
        parent_indices: Each area's parent group, numbered from 0.
    """
    is_new = np.isnan(past_shares) & is_standing & (is_standing.sum(axis=0) > 1)
    respondents = supporters.sum(axis=0)
    new_shares = np.zeros(past_shares.shape)
    is_optional = ~has_candidates & (is_standing & ~is_new).any(axis=0)

    def sum_by_parent(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return np.bincount(parent_indices, values * mask)[parent_indices]

    def estimate_support(party: int, prior_share: float) -> float:
        count = supporters[party] @ is_new[party] + OVERALL_PRIOR_SIZE * prior_share
        return count / (respondents @ is_new[party] + OVERALL_PRIOR_SIZE)

    for party in np.flatnonzero(is_new.any(axis=1)).tolist():
        group_supporters = sum_by_parent(supporters[party], is_new[party])
        group_size = sum_by_parent(respondents, is_new[party])
        if np.isnan(past_shares[party]).all():
            prior_share = estimate_support(party, NEW_PARTY_SHARE)
            is_testable = prior_share * group_size >= MIN_EXPECTED_SUPPORTERS
        else:
            prior_share = np.nanquantile(past_shares[party], NEW_CANDIDACY_QUANTILE)
            is_testable = np.ones(len(group_size), dtype=bool)
        min_support = min(MIN_SUPPORT, MIN_SUPPORT_RATIO * prior_share)
        is_unsupported = group_supporters <= min_support * group_size
        is_new[party] &= ~(is_optional & is_testable & is_unsupported)
        prior_supporters = GROUP_PRIOR_SIZE * estimate_support(party, prior_share)
        group_shares = (group_supporters + prior_supporters) / (group_size + GROUP_PRIOR_SIZE)
        new_shares[party] = is_new[party] * group_shares

    old_shares = np.nan_to_num(past_shares) * is_standing
    old_shares /= np.maximum(old_shares.sum(axis=0), 1e-30)
    shares = new_shares + old_shares * (1 - np.minimum(new_shares.sum(axis=0), MAX_NEW_SHARE))
    shares = np.where(is_standing.sum(axis=0) > 1, shares, is_standing)
    return Baseline(shares / shares.sum(axis=0), is_new)
