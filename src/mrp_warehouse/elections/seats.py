"""Count each draw's seats by chamber, also under uniform swings, and measure partisan bias."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.elections.chambers import Chamber, build_chambers
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.planning.plan import Plan, format_fit_id, get_election_parties
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SWINGS = np.arange(-10, 11) / 100
SCHEMA = build_schema(
    text="election party geography chamber",
    integer="total_seats majority_seats",
    number="swing vote_share",
) | {
    "seats": pl.List(pl.Int32),
    "efficiency_gap": pl.List(pl.Float64),
    "mean_median": pl.List(pl.Float64),
}


@dataclass(frozen=True)
class Votes:
    """Draws of one election's vote shares on one geography."""

    election: Election
    geography: Geography
    parties: list[str]
    shares: np.ndarray
    """Parties by areas by draws."""
    voters: np.ndarray
    eligible: np.ndarray
    period: str
    fitted: "Votes | None" = None
    """For a new plan, the votes on the plan that it is fitted on."""

    def select_chamber(self, chamber: Chamber) -> tuple[np.ndarray, np.ndarray]:
        """Return the `shares` and `voters` of the chamber's areas, in both plans."""
        shares = self.shares[:, chamber.area_indices]
        voters = self.voters[chamber.area_indices]
        retained = chamber.retained_indices
        if len(retained):
            assert self.fitted is not None
            shares = np.concatenate([shares, self.fitted.shares[:, retained]], axis=1)
            voters = np.append(voters, self.fitted.voters[retained])
        return shares, voters

    @property
    def published_parties(self) -> list[str]:
        """The parties that have output rows. Of two parties, the second is the first's
        complement."""
        return self.parties[: 1 if len(self.parties) == 2 else None]

    def get_labels(self, party: int) -> dict[str, str]:
        """Return the key columns of the output rows of the party with the index `party`."""
        return {
            "election": self.election.name,
            "party": self.parties[party],
            "geography": self.geography.name,
        }


def link_fitted_plans(all_votes: list[Votes]) -> list[Votes]:
    """Give each new plan's votes those of its fitted plan, if the election runs there too."""
    by_key = {(votes.election.name, votes.geography.name): votes for votes in all_votes}
    return [
        replace(votes, fitted=by_key.get((votes.election.name, votes.geography.fit_on or "")))
        for votes in all_votes
    ]


def read_votes(plan: Plan, draws: pl.DataFrame) -> list[Votes]:
    """Return the votes of each election and geography in `draws`, the rows of `vote_draws`."""
    all_votes = []
    by_contest = draws.sort("party_number", "area_number").group_by("election", "geography")
    for (election_name, geography_name), rows in by_contest:
        election = next(
            election for election in plan.study.elections if election.name == election_name
        )
        geography = plan.study.get_geography(geography_name)
        area_count = rows["area_number"].n_unique()
        fit = (
            plan.get_fit(format_fit_id(election.preference, geography))
            if election.preference
            else None
        )
        shares = (
            rows["draws"].explode().to_numpy().reshape(rows.height // area_count, area_count, -1)
        )
        votes = Votes(
            election,
            geography,
            get_election_parties(election, fit),
            np.vstack([shares, 1 - shares]) if len(shares) == 1 else shares,
            rows["expected_voters"].to_numpy()[:area_count],
            rows["eligible"].to_numpy()[:area_count],
            rows["period"][0],
        )
        all_votes.append(votes)
    return link_fitted_plans(all_votes)


def compute_leads(shares: np.ndarray, party: int) -> np.ndarray:
    """Return the share of `party` less that of its strongest rival, as areas by draws."""
    if len(shares) == 2:
        return (2 * shares[0] - 1) * (-1 if party else 1)
    return shares[party] - np.delete(shares, party, axis=0).max(axis=0)


def compute_tipping_probabilities(votes: Votes, party: int, chambers: list[Chamber]) -> np.ndarray:
    """Return how often each area gives `party` the majority, with its areas ordered by its lead."""
    probabilities = np.full(votes.shares.shape[1], np.nan)
    for chamber in chambers:
        if chamber.majority_seats is None:
            continue
        shares, _ = votes.select_chamber(chamber)
        winnable_seats = (chamber.open_seats * (shares[party, :, 0] > 0)).astype(np.float32)
        order = np.argsort(-compute_leads(shares, party).T, axis=1)
        needed_seats = chamber.majority_seats - chamber.held_seats[party]
        tipping_rank = (np.cumsum(winnable_seats[order], axis=1) < needed_seats).sum(axis=1)
        is_decided = (tipping_rank < order.shape[1]) & (needed_seats > 0)
        counts = np.bincount(order[is_decided, tipping_rank[is_decided]], minlength=order.shape[1])
        probabilities[chamber.area_indices] = counts[: len(chamber.area_indices)] / len(order)
    return probabilities


def build_chamber_draws(plan: Plan, draws: pl.DataFrame, areas: AreaTables) -> pl.DataFrame:
    """Return a row for each chamber, party and swing, given the rows of `vote_draws`."""
    tables: list[pl.DataFrame] = []
    for votes in read_votes(plan, draws):
        chambers = build_chambers(plan.study, votes.election, votes.geography, votes.parties, areas)
        tables += count_seats(votes, chambers)
    return concat_with_schema(SCHEMA, tables)


def count_seats(
    votes: Votes, chambers: list[Chamber], has_swings: bool = True
) -> Iterator[pl.DataFrame]:
    """Yield each chamber's seats for each published party, under all SWINGS if `has_swings`."""
    for chamber in chambers:
        shares, voters = votes.select_chamber(chamber)
        sizes = {"total_seats": chamber.total_seats, "majority_seats": chamber.majority_seats}
        for party in range(len(votes.published_parties)):
            labels = {**votes.get_labels(party), "chamber": chamber.name, **sizes}
            yield add_constant_columns(
                labels, _compute_outcomes(shares, party, chamber, voters, has_swings)
            )


def compute_efficiency_gap(shares: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Return the rival's wasted votes less the party's, over all votes, for each draw.

    `shares` is areas by draws. The measure is that of Stephanopoulos and McGhee.
    """
    return voters @ (0.5 + (shares > 0.5) - 2 * shares) / voters.sum()


def _compute_outcomes(
    shares: np.ndarray, party: int, chamber: Chamber, voters: np.ndarray, has_swings: bool
) -> list[pl.Series]:
    """Return the columns of one party and chamber, with a row for each swing.

    The winner of an area takes all its open seats. No swing changes an unopposed area.
    """
    party_shares = shares[party]
    open_seats = chamber.open_seats
    held_seats = chamber.held_seats[party]
    applies_swings = has_swings and len(shares) == 2
    swings = SWINGS if applies_swings else np.zeros(1)
    half_leads = compute_leads(shares, party) / 2
    overall_share = voters @ party_shares.mean(axis=1) / voters.sum()
    columns = [pl.Series("swing", swings), pl.Series("vote_share", overall_share + swings)]
    if not np.isnan(open_seats).any():
        weights = open_seats.astype(np.float32)
        seats = np.array(
            [held_seats + weights @ (half_leads > np.float32(-swing)) for swing in swings]
        )
        columns.append(pl.Series("seats", seats.astype(np.int32)).arr.to_list())
    if applies_swings:
        scores = {
            "efficiency_gap": compute_efficiency_gap(party_shares, voters),
            "mean_median": np.median(party_shares, axis=0) - party_shares.mean(axis=0),
        }
        columns += [
            pl.Series(
                name, [None if swing else values.tolist() for swing in swings], pl.List(pl.Float64)
            )
            for name, values in scores.items()
        ]
    return columns
