"""Which parties stand in each area, and the area's past results.

Arrays are parties by areas, with a leading axis where there are several past elections.
"""

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import OTHER_PARTY, Election
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.known_results import compute_known_shares, get_known_votes
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.planning.code_filters import has_code

# A candidacy is token if its share is below MAX_TOKEN_RATIO times the party's best past share in
# the same area, and either it is below MAX_TOKEN_SHARE or all the winner's opponents together are
# below MAX_TOKEN_OPPOSITION.
MAX_TOKEN_RATIO = 0.25
MAX_TOKEN_SHARE = 0.01
MAX_TOKEN_OPPOSITION = 0.1
# A result is also uncontested if the winner's opponents have less than MAX_OUTLIER_RATIO times
# their share in the election's safe areas, which are those at SAFE_AREA_QUANTILE.
MAX_OUTLIER_RATIO = 0.1
SAFE_AREA_QUANTILE = 0.05


def get_party_mask(
    areas: AreaTables, geography: str, column: str, parties: list[str]
) -> np.ndarray:
    """Return whether the areas' `column` names each party, with a last row for any other party."""
    if not areas.has_attribute(geography, column):
        return np.zeros((len(parties) + 1, len(areas.get_ids(geography))), dtype=bool)
    names = areas.get_attribute(geography, column).cast(pl.String)
    is_named = np.array([has_code(names, [party]) for party in [*parties, OTHER_PARTY]])
    is_unknown = ~is_named.any(axis=0) & names.is_not_null().to_numpy()
    if is_unknown.any():
        raise InputError(
            f"In '{geography}', `{column}` has "
            f"{format_values(sorted({*names.filter(is_unknown)}))}, but "
            f"the parties are {format_values(parties)}. Recode it, to "
            f"'{OTHER_PARTY}' for any other party."
        )
    return is_named


def get_candidacy_mask(
    areas: AreaTables, geography: str, election: Election, parties: list[str]
) -> np.ndarray:
    """Return whether each party stands, by the `candidates` and `unopposed` of `election`."""
    area_ids = areas.get_ids(geography)
    is_standing = np.ones((len(parties), len(area_ids)), dtype=bool)
    if candidates := election.candidates.get(geography):
        is_standing = get_known_votes(areas, geography, candidates, parties) > 0
    if election.unopposed:
        is_unopposed = get_party_mask(areas, geography, election.unopposed, parties)
        is_standing = np.where(
            is_unopposed.any(axis=0), is_unopposed[:-1] & is_standing, is_standing
        )
    is_empty = is_standing.sum(axis=0) == 0
    if is_empty.any():
        raise InputError(
            f"None of {format_values(parties)} stands in "
            f"{format_values(area_ids.filter(is_empty))}, by the "
            f"`candidates` and `unopposed` of '{election.name}'. Correct them, or exclude those "
            "areas."
        )
    return is_standing


def restrict_to_candidates(shares: np.ndarray, is_standing: np.ndarray) -> np.ndarray:
    """Redistribute absent parties' `shares` (parties by areas by draws) in proportion."""
    if is_standing.all():
        return shares
    kept = np.maximum(shares, 1e-9) * is_standing[..., None]
    return kept / kept.sum(axis=0)


def get_past_shares(
    areas: AreaTables, geography: str, election: Election, parties: list[str]
) -> np.ndarray:
    """Return the shares in each `past` election, with NaN where an area has no result."""
    tables = []
    for past in election.get_past_results(geography):
        names = [*past.votes] or parties
        shares = dict(zip(names, compute_known_shares(areas, geography, past, names), strict=True))
        tables.append([shares.get(party, 0 * shares[names[0]]) for party in parties])
    return np.array(tables)


def compute_win_rates(past_shares: np.ndarray) -> np.ndarray:
    """Return the fraction of each area's past elections that each party won."""
    is_winner = past_shares == past_shares.max(axis=1, keepdims=True)
    return is_winner.sum(axis=0) / np.maximum(is_winner.sum(axis=(0, 1)), 1)


def mask_uncontested(shares: np.ndarray) -> np.ndarray:
    """Set token candidacies to 0, and results with no remaining opponent to NaN.

    Args:
        shares: Elections by parties by areas.
    """
    opposition = 1 - shares.max(axis=1, keepdims=True)
    is_opposed = opposition > 0
    for election_opposition, is_election_opposed in zip(opposition, is_opposed, strict=True):
        if is_election_opposed.any():
            values = election_opposition[is_election_opposed]
            safe_share = np.quantile(values, SAFE_AREA_QUANTILE, method="higher")
            is_election_opposed &= election_opposition >= MAX_OUTLIER_RATIO * safe_share
    best_shares = shares.max(axis=0, where=is_opposed, initial=0)
    is_small = (shares < MAX_TOKEN_SHARE) | (opposition < MAX_TOKEN_OPPOSITION)
    kept = np.where(is_small & (shares < MAX_TOKEN_RATIO * best_shares), 0, shares)
    kept /= kept.sum(axis=1, keepdims=True)
    return np.where(is_opposed & (kept.max(axis=1, keepdims=True) < 1), kept, np.nan)
