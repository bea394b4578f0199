"""Compute draws of turnout and vote shares for each election on each of its geographies."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.files import Results
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.schema import Study
from mrp_warehouse.elections.ballots import (
    Ballots,
    estimate_from_precincts,
    estimate_from_surveys,
    forecast_from_past_results,
)
from mrp_warehouse.elections.chambers import build_chambers
from mrp_warehouse.elections.contests import (
    get_past_shares,
    mask_uncontested,
    restrict_to_candidates,
)
from mrp_warehouse.elections.correction import Correction
from mrp_warehouse.elections.forecast import Stage, forecast_stage
from mrp_warehouse.elections.nonsampling_error import MIN_KNOWN_COUNT, ErrorSizes, Noise
from mrp_warehouse.elections.seats import (
    Votes,
    compute_leads,
    compute_tipping_probabilities,
    link_fitted_plans,
)
from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.known_results import compute_known_shares
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, AreaTables, UnitTables
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.inference.fitting import derive_seed
from mrp_warehouse.planning.plan import format_fit_id
from mrp_warehouse.poststratification.calibration import safe_logit
from mrp_warehouse.poststratification.sequences import to_answers, to_stages
from mrp_warehouse.utils.console import log_progress
from mrp_warehouse.utils.summaries import build_draws_column, summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema
from mrp_warehouse.utils.workers import map_in_threads

COMPOSITION_DTYPE = pl.List(
    pl.Struct({"variable_name": pl.String, "level_name": pl.String, "voter_share": pl.Float64})
)
SCHEMA = {"make_up": COMPOSITION_DTYPE} | build_schema(
    text="election party geography period",
    integer="party_number party_count area_number",
    flag="has_turnout",
    number="estimate sd lower_90 upper_90 win_probability eligible expected_voters "
    "margin past_share tipping_probability "
    "national_error group_error spread_error area_error stretch",
    draws="draws",
)


def build_vote_draws(
    estimator: Estimator,
    units: UnitTables,
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
) -> pl.DataFrame:
    """Return the rows of `vote_draws`: one for each election, geography, published party and area.

    `load_cells` returns the survey cells of a fit ID.
    """
    study = estimator.plan.study
    areas = estimator.frames.areas
    jobs = [
        (election, geography)
        for election in study.elections
        for geography in study.get_geographies(election)
    ]
    # Read the cells in advance, because DuckDB's connection is not thread-safe.
    fit_ids = {
        format_fit_id(election.preference, geography)
        for election, geography in jobs
        if election.preference
    }
    cells = {fit_id: load_cells(fit_id) for fit_id in fit_ids}

    def run_election(job: tuple[Election, Geography]) -> tuple[Votes, Ballots, ErrorSizes]:
        election, geography = job
        if election.precincts:
            ballots = estimate_from_precincts(estimator, election, geography.name, units)
        else:
            build_ballots = (
                forecast_from_past_results
                if election.is_forecast(geography.name)
                else estimate_from_surveys
            )
            ballots = build_ballots(estimator, election, geography.name, cells.__getitem__, surveys)
        shares, error_sizes = _add_errors(estimator, election, geography, ballots)
        votes = Votes(
            election,
            geography,
            ballots.parties,
            restrict_to_candidates(shares, ballots.is_standing),
            ballots.voters,
            ballots.eligible,
            ballots.period,
        )
        return votes, replace(ballots, stages=np.empty(0)), error_sizes

    results = list(log_progress(map_in_threads(run_election, jobs), len(jobs), "elections"))
    all_votes = link_fitted_plans([votes for votes, _, _ in results])
    tables = (
        _build_vote_table(study, votes, ballots, error_sizes, areas)
        for votes, (_, ballots, error_sizes) in zip(all_votes, results, strict=True)
    )
    return concat_with_schema(SCHEMA, tables)


def _add_errors(
    estimator: Estimator, election: Election, geography: Geography, ballots: Ballots
) -> tuple[np.ndarray, ErrorSizes]:
    """Return the shares with errors (parties by areas by draws) and the last stage's error
    sizes."""
    areas = estimator.frames.areas
    seed = estimator.plan.study.model.settings.seed
    group_indices, group_names = areas.get_groups(geography.name, geography.within)
    stage_count, area_count, _ = ballots.stages.shape
    unit_indices = np.zeros(area_count, int)
    known_stage_shares = np.full((stage_count, 1), np.nan)
    for targets in ballots.targets:
        if targets.units.variable == AREA_NUMBER:
            unit_indices = targets.units.unit
            known_stage_shares = targets.stages
    passing = [np.ones((area_count, 1), dtype=np.float32)]

    def create_rng(*keys: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed(seed, election.name, *keys))

    # The logit of a party that does not stand is arbitrary, so it is excluded from group means.
    is_contested = abs(ballots.stages.mean(axis=2) - 0.5) < 0.5 - 1e-5
    for stage_index, probabilities in enumerate(ballots.stages):
        reaching = ballots.voters[:, None].astype(np.float32) * passing[-1]
        stage = Stage(
            safe_logit(probabilities),
            reaching,
            group_indices,
            unit_indices,
            known_stage_shares[stage_index],
        )
        noise = Noise(
            stage.logits,
            group_indices,
            is_contested[stage_index],
            create_rng(stage_index),
            create_rng(stage_index, geography.name),
            [create_rng(stage_index, "group", name) for name in group_names],
        )
        correction = _build_correction(estimator, election, geography, ballots, stage, stage_index)
        stretch = ballots.stretches[stage_index] if ballots.stretches and not correction else 0.0
        defaults = ballots.errors.apply_stretch(stretch)
        shares, error_sizes = forecast_stage(stage, noise, defaults, election.errors, correction)
        passing.append(passing[-1] * shares)
    return to_answers(np.array(passing[1:]))[np.argsort(ballots.order)], error_sizes


def compute_contested_results(
    areas: AreaTables, geography: str, known: Results, parties: list[str], order: list[int]
) -> np.ndarray:
    """Return the `known` results as pass rates, stages by areas, with NaN where uncontested.

    An uncontested result is uninformative about the area's vote. `order` holds the indices of
    `parties` in the order of the stages.
    """
    [shares] = mask_uncontested(compute_known_shares(areas, geography, known, parties)[None])
    area_count = (shares > 0).all(axis=0).sum()
    if area_count < MIN_KNOWN_COUNT:
        raise InputError(
            f"{known.location} has results with every party standing for {area_count} areas of "
            f"'{geography}'; learning needs {MIN_KNOWN_COUNT}."
        )
    results = to_stages(shares[order])
    return np.where((results == 0) | (results == 1), np.nan, results)


def _build_correction(
    estimator: Estimator,
    election: Election,
    geography: Geography,
    ballots: Ballots,
    stage: Stage,
    stage_index: int,
) -> Correction | None:
    """Return the correction of one stage, or None if `geography` has no `known` results."""
    if (known := election.known.get(geography.name)) is None:
        return None
    areas = estimator.frames.areas
    name = geography.name
    results = compute_contested_results(areas, name, known, ballots.parties, ballots.order)[
        stage_index
    ]
    past = np.array(
        [
            mask_uncontested(
                compute_known_shares(areas, name, past_election, [*past_election.votes])[None]
            )[0, 0]
            for past_election in election.get_past_results(name)
        ]
    )
    past[past == 0] = np.nan
    predictor_values = [
        areas.get_attribute(name, predictor).to_numpy() for predictor in election.predictors
    ]
    return Correction(
        estimates=stage.logits.mean(axis=1, dtype=float),
        results=safe_logit(results),
        covariates=np.array([*ballots.covariates, *predictor_values]).reshape(-1, len(results)).T,
        past=safe_logit(past).reshape(-1, len(results)).T,
        unit=stage.unit,
        weights=ballots.voters,
        is_applied=election.correct,
    )


def _build_vote_table(
    study: Study, votes: Votes, ballots: Ballots, error_sizes: ErrorSizes, areas: AreaTables
) -> pl.DataFrame:
    """Return the rows of `vote_draws` for one election and geography."""
    election = votes.election
    name = votes.geography.name
    shares = votes.shares
    past_shares = np.full(shares.shape[:2], np.nan)
    past_elections = election.get_past_results(name)
    has_same_parties = all(
        {*results.votes} <= {*votes.parties} and (results.votes or len(shares) == 2)
        for results in past_elections
    )
    if past_elections and has_same_parties:
        past_shares = mask_uncontested(get_past_shares(areas, name, election, votes.parties))[0]
    chambers = build_chambers(study, election, votes.geography, votes.parties, areas)
    composition = _pack_composition(ballots.composition or {}, shares.shape[1])
    parts = []
    for party_index, party in enumerate(votes.published_parties):
        labels = {"election": election.name, "party": party, "geography": name}
        constants = {
            "period": ballots.period,
            "party_number": party_index,
            "party_count": len(shares),
            "has_turnout": bool(election.turnout or election.precincts),
            "national_error": error_sizes.national,
            "group_error": error_sizes.group,
            "spread_error": error_sizes.spread,
            "stretch": error_sizes.stretch,
        }
        margins = compute_leads(shares, party_index)
        by_area = {
            "area_number": np.arange(shares.shape[1]),
            "win_probability": (margins > 0).mean(axis=1),
            "margin": margins.mean(axis=1, dtype=float),
            "past_share": past_shares[party_index],
            "tipping_probability": compute_tipping_probabilities(votes, party_index, chambers),
            "eligible": ballots.eligible,
            "expected_voters": ballots.voters,
            "area_error": error_sizes.area,
        }
        columns = [
            *summarise(shares[party_index]),
            composition,
            build_draws_column(shares[party_index]),
        ]
        parts.append(
            add_constant_columns(
                labels | constants, [*pl.DataFrame(by_area, nan_to_null=True), *columns]
            )
        )
    return pl.concat(parts)


def _pack_composition(composition: dict[str, pl.DataFrame], area_count: int) -> pl.Series:
    """Return the `make_up` column: for each area, a list of each level's share of the voters."""
    structs = [
        pl.struct(
            variable_name=pl.lit(name), level_name=pl.lit(column.name), voter_share=pl.lit(column)
        )
        for name, table in composition.items()
        for column in table
    ]
    if not structs:
        return pl.Series("make_up", [[]] * area_count, COMPOSITION_DTYPE)
    return pl.select(make_up=pl.concat_list(structs)).to_series()
