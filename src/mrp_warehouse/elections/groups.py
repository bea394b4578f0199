"""Turnout and votes by the levels of a frame variable, adding up to each area's result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.elections.ballots import ensure_turnout_stage
from mrp_warehouse.elections.seats import Votes, read_votes
from mrp_warehouse.estimation.crosstabs import GroupDraws
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.inference.likelihoods import inverse_logit
from mrp_warehouse.planning.plan import AREA, format_fit_id
from mrp_warehouse.poststratification.calibration import safe_logit, solve_shifts
from mrp_warehouse.poststratification.sequences import to_answers, to_stages
from mrp_warehouse.utils.summaries import summarise
from mrp_warehouse.utils.tables import build_schema, concat_with_schema
from mrp_warehouse.utils.workers import map_in_threads

SCHEMA = build_schema(
    text="election party period geography group_by group_id variable_name level_name",
    number="eligible expected_voters turnout turnout_lower_90 turnout_upper_90 "
    "estimate sd lower_90 upper_90",
    draws="draws",
)


@dataclass(frozen=True)
class GroupVotes:
    """Turnout and vote shares by the `levels` of one variable, which are None for one group."""

    levels: pl.Series | None
    populations: np.ndarray
    """The eligible population, as levels by areas."""
    turnout: np.ndarray
    """Levels by areas by draws."""
    voters: np.ndarray
    shares: np.ndarray
    """Parties by levels by areas by draws."""


def build_single_group(votes: Votes) -> GroupVotes:
    """Return `votes` as one group. Only its mean turnout is known, so those draws are constant."""
    turnout = np.repeat((votes.voters / votes.eligible)[None, :, None], 2, axis=2)
    return GroupVotes(
        None, votes.eligible[None], turnout, votes.voters[None], votes.shares[:, None]
    )


def split_votes_by_level(estimator: Estimator, votes: Votes, variable: str) -> GroupVotes:
    """Return `votes` by the levels of `variable`.

    The survey gives the differences between levels. One logit shift for each area and draw matches
    them to the area's result, including its corrections and errors.
    """
    election = votes.election
    geography = votes.geography.name
    sequence = estimator.load_election_fits(election, geography)
    poststratifier = estimator.build_calibrated_poststratifier(sequence, geography, [variable])
    levels = poststratifier.frame.get_levels(variable)
    party_count, area_count, draw_count = votes.shares.shape
    description = f"Parties times areas times levels of '{variable}' times draws"
    limits.check_limit(limits.MAX_ESTIMATE_DRAWS, votes.shares.size * len(levels), description)
    passing = np.nan_to_num(
        ensure_turnout_stage(election, poststratifier.compute_means(variable)), copy=False
    )
    passing = passing.reshape(party_count, area_count, len(levels), draw_count).swapaxes(1, 2)
    populations = poststratifier.get_populations(variable).reshape(area_count, -1).T
    voters = populations * passing[0].mean(axis=2, dtype=float)
    order = sequence[-1].order
    reached = [(voters / voters.sum(axis=0)).astype(np.float32)[..., None]]
    for stage, targets in enumerate(to_stages(votes.shares[order])):
        logits = safe_logit(passing[stage + 1] / np.maximum(passing[stage], 1e-30))
        reached.append(reached[-1] * _shift_to_targets(logits, reached[-1], targets))
    shares = to_answers(np.array(reached[1:]) / np.maximum(reached[0], 1e-30))[np.argsort(order)]
    return GroupVotes(levels, populations, passing[0], voters, shares)


def _shift_to_targets(logits: np.ndarray, reaching: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the levels' probabilities, shifted so that their mean is `targets`.

    `logits` and the weights `reaching` are levels by areas by draws; `targets` is areas by draws.
    """
    weights = reaching / np.maximum(reaching.sum(axis=0), 1e-30)
    is_certain = np.isin(targets, (0, 1))

    def compute_probabilities(shifts: np.ndarray) -> np.ndarray:
        return inverse_logit(logits + shifts.astype(np.float32))

    solvable_targets = np.where(is_certain | (weights.sum(axis=0) < 0.5), np.nan, targets)
    shifts = solve_shifts(
        lambda trial: (weights * compute_probabilities(trial)).sum(axis=0),
        solvable_targets,
        targets.shape[1],
    )
    return np.where(is_certain, targets, compute_probabilities(shifts))


def build_group_votes(estimator: Estimator, draws: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `group_votes`: roll-ups, and each subgroup in the areas and roll-ups."""
    plan = estimator.plan
    areas = estimator.frames.areas

    def build_table(job: tuple[Votes, str | None]) -> pl.DataFrame:
        votes, variable = job
        groups = (
            split_votes_by_level(estimator, votes, variable)
            if variable
            else build_single_group(votes)
        )

        def aggregate_areas(values: np.ndarray, weights: np.ndarray) -> list[GroupDraws]:
            by_area = values.swapaxes(0, 1).reshape(weights.size, -1), weights.T.ravel()
            area_groups = GroupDraws.from_areas(
                areas.get_ids(votes.geography.name), groups.levels, *by_area
            )
            roll_ups = list(area_groups.iter_roll_ups(votes.geography, areas))
            return [area_groups, *roll_ups] if variable else roll_ups

        turnouts = aggregate_areas(groups.turnout, groups.populations)
        parts = []
        for party in range(len(votes.published_parties)):
            labels = votes.get_labels(party) | {"period": votes.period}
            party_shares = aggregate_areas(groups.shares[party], groups.voters)
            for shares, turnout in zip(party_shares, turnouts, strict=True):
                has_draws = votes.geography.subgroup_draws or shares.keys["group_by"][0] != AREA
                table = shares.to_table(labels, has_draws).drop(
                    "population", "area_count", strict=False
                )
                parts.append(
                    table.with_columns(
                        **_build_turnout_columns(votes, shares, turnout, bool(variable))
                    )
                )
        return concat_with_schema(SCHEMA, parts)

    jobs: list[tuple[Votes, str | None]] = []
    for votes in read_votes(plan, draws):
        jobs.append((votes, None))
        if votes.election.preference:
            fit_id = format_fit_id(votes.election.preference, votes.geography)
            jobs += [
                (votes, name) for name in votes.geography.subgroups if plan.has_levels(fit_id, name)
            ]
    return concat_with_schema(SCHEMA, map_in_threads(build_table, jobs))


def _build_turnout_columns(
    votes: Votes, voters: GroupDraws, turnout: GroupDraws, has_interval: bool
) -> dict[str, Any]:
    """Return the eligible population and any modelled turnout of the groups that have voters."""
    has_voters = voters.populations > 0
    columns: dict[str, Any] = {"eligible": turnout.populations[has_voters]}
    if votes.election.turnout or votes.election.precincts:
        summary = summarise(turnout.draws[has_voters])
        columns |= {
            "expected_voters": voters.populations[has_voters],
            "turnout": summary["estimate"],
        }
        if has_interval:
            columns |= {f"turnout_{bound}": summary[bound] for bound in ("lower_90", "upper_90")}
    return columns
