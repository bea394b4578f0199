"""Scenarios: apply changes in a group's turnout or vote to an election's stored draws."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Change
from mrp_warehouse.elections.chambers import build_chambers
from mrp_warehouse.elections.groups import GroupVotes, build_single_group, split_votes_by_level
from mrp_warehouse.elections.seats import Votes, compute_leads, count_seats, read_votes
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.planning.code_filters import has_code
from mrp_warehouse.utils.summaries import summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SCHEMA = (
    build_schema(text="scenario election party geography", integer="area_number")
    | build_schema(number="estimate sd lower_90 upper_90 win_probability", text="chamber")
    | build_schema(integer="total_seats majority_seats", number="swing vote_share")
    | {"seats": pl.List(pl.Int32)}
)


def build_scenario_draws(estimator: Estimator, draws: pl.DataFrame) -> pl.DataFrame:
    """Return each scenario's rows for areas, and its rows for chambers with each draw's seats."""
    study = estimator.plan.study
    areas = estimator.frames.areas

    def prepare_changes(votes: Votes) -> Callable[[list[Change]], Votes]:
        @cache
        def get_groups(variable: str) -> GroupVotes:
            return (
                split_votes_by_level(estimator, votes, variable)
                if variable
                else build_single_group(votes)
            )

        return partial(apply_changes, votes, areas=areas, get_groups=get_groups)

    def build_tables(votes: Votes) -> Iterator[pl.DataFrame]:
        chambers = build_chambers(study, votes.election, votes.geography, votes.parties, areas)
        fitted = (
            votes.fitted if any(len(chamber.retained_indices) for chamber in chambers) else None
        )
        apply_to_plan = prepare_changes(votes)
        apply_to_fitted = prepare_changes(fitted) if fitted else None
        for name, changes in votes.election.scenarios.items():
            changed = apply_to_plan(changes)
            if apply_to_fitted:
                changed = replace(changed, fitted=apply_to_fitted(changes))
            for table in [
                *_summarise_areas(changed),
                *count_seats(changed, chambers, has_swings=False),
            ]:
                yield table.with_columns(scenario=pl.lit(name))

    return concat_with_schema(
        SCHEMA,
        (table for votes in read_votes(estimator.plan, draws) for table in build_tables(votes)),
    )


def apply_changes(
    votes: Votes, changes: list[Change], areas: AreaTables, get_groups: Callable[[str], GroupVotes]
) -> Votes:
    """Return `votes` after `changes`.

    Changes to one level apply in sequence. Changes to levels of different variables are additive.
    `get_groups` returns the votes by a variable's levels, or as one group for the name "".
    """
    changed_levels: dict[tuple[str, int], tuple[np.ndarray, np.ndarray]] = {}
    for change in changes:
        is_selected = get_area_mask(change, areas, votes.geography.name)
        [(variable, level_names)] = (change.group or {"": []}).items()
        groups = get_groups(variable)
        is_changed = [True] if groups.levels is None else get_level_mask(groups.levels, level_names)
        for level in np.flatnonzero(is_changed).tolist():
            voters, shares = changed_levels.get(
                (variable, level), (groups.voters[level], groups.shares[:, level])
            )
            populations = groups.populations[level]
            voters = voters + np.clip(
                change.turnout * is_selected * populations, -voters, (populations - voters).clip(0)
            )
            by_party = {votes.parties.index(party): gain for party, gain in change.vote.items()}
            shares = np.where(is_selected[:, None], shift_shares(shares, by_party), shares)
            changed_levels[variable, level] = voters, shares

    extra_voters = np.zeros(len(votes.voters))
    extra_votes = np.zeros_like(votes.shares)
    for (variable, level), (voters, shares) in changed_levels.items():
        groups = get_groups(variable)
        extra_voters += voters - groups.voters[level]
        extra_votes += _scale_by_area(shares, voters) - _scale_by_area(
            groups.shares[:, level], groups.voters[level]
        )
    voters = np.maximum(votes.voters + extra_voters, 1e-9)
    gains = _scale_by_area(extra_votes - _scale_by_area(votes.shares, extra_voters), 1 / voters)
    return replace(votes, shares=(votes.shares + gains).clip(0, 1), voters=voters)


def get_area_mask(change: Change, areas: AreaTables, geography: str) -> np.ndarray:
    """Return whether each area satisfies `change.where`."""
    is_selected = np.ones(len(areas.get_ids(geography)), dtype=bool)
    for name, levels in change.where.items():
        is_selected &= has_code(
            areas.get_attribute(geography, name).cast(pl.String), levels
        ).to_numpy()
    return is_selected


def get_level_mask(column: pl.Series, levels: list[str]) -> np.ndarray:
    """Return whether each value of `column` is in `levels`. Raise InputError for a missing
    level."""
    if missing_levels := [level for level in levels if not has_code(column, [level]).any()]:
        raise InputError(
            f"A scenario names {format_values(missing_levels)}, but '{column.name}' has only "
            f"{format_values(column.drop_nulls().unique().sort())}."
        )
    return has_code(column, levels).to_numpy()


def shift_shares(shares: np.ndarray, gains: dict[int, float]) -> np.ndarray:
    """Add `gains`, by party index, to `shares` (parties by areas by draws), all at once.

    The unnamed parties lose the total in proportion to their shares, and never more. So where a
    named party is absent or has too few votes, the gains or losses opposite its own are scaled
    down. A party that does not stand, or is unopposed, is unchanged.
    """
    changes = np.zeros_like(shares)
    for party, gain in gains.items():
        share = shares[party]
        changes[party] = np.clip(np.float32(gain), -share, 1 - share) * ((share > 0) & (share < 1))
    unnamed_shares = shares.copy()
    unnamed_shares[[*gains]] = 0
    unnamed_total = unnamed_shares.sum(axis=0)
    net_gain = np.float32(sum(gains.values()))
    rises, falls = changes.clip(min=0), -changes.clip(max=0)
    total_rise = np.minimum(rises.sum(axis=0), falls.sum(axis=0) + net_gain.clip(0, unnamed_total))
    total_fall = np.minimum(falls.sum(axis=0), total_rise - min(net_gain, 0) * (unnamed_total > 0))

    def distribute(total: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights * (total / np.maximum(weights.sum(axis=0), 1e-30))

    changes = distribute(total_rise, rises) - distribute(total_fall, falls)
    return shares + changes + distribute(total_fall - total_rise, unnamed_shares)


def _scale_by_area(shares: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return shares * factors.astype(np.float32)[:, None]


def _summarise_areas(votes: Votes) -> Iterator[pl.DataFrame]:
    """Yield each published party's share and win probability by area."""
    for party in range(len(votes.published_parties)):
        area_indices = pl.Series("area_number", np.arange(len(votes.voters)))
        win_probabilities = pl.Series(
            "win_probability", (compute_leads(votes.shares, party) > 0).mean(axis=1)
        )
        yield add_constant_columns(
            votes.get_labels(party),
            [area_indices, win_probabilities, *summarise(votes.shares[party])],
        )
