"""Estimate an election from surveys, past results or precincts, before nonsampling error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Election
from mrp_warehouse.elections.contests import get_candidacy_mask
from mrp_warehouse.elections.correction import estimate_stretch
from mrp_warehouse.elections.nonsampling_error import ErrorSizes, compute_forecast_residuals
from mrp_warehouse.elections.precincts import predict_precinct_votes
from mrp_warehouse.elections.swing import forecast_swing
from mrp_warehouse.elections.swing_data import SwingData, gather_swing_data
from mrp_warehouse.elections.swing_priors import SwingPriors
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.known_results import build_calibration_targets
from mrp_warehouse.estimation.saved_fits import StagedFit
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, EVERYONE, UnitTables
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.inference.fitting import derive_seed
from mrp_warehouse.planning.plan import get_election_parties
from mrp_warehouse.poststratification.calibration import Targets, build_sum_matrix
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.poststratification.sequences import to_stages

# The number of draws that is used where only posterior means are needed.
MEAN_DRAW_COUNT = 64


@dataclass(frozen=True)
class Ballots:
    """One election's estimates on one geography."""

    parties: list[str]
    order: list[int]
    """The indices of `parties`, in the order of the stages."""
    eligible: np.ndarray
    voters: np.ndarray
    """Equal to `eligible` if turnout is not modelled."""
    stages: np.ndarray
    """Stages by areas by draws: the probability of passing a stage, given that it is reached."""
    targets: list[Targets]
    errors: ErrorSizes
    """The default error sizes, which the study or known results can override."""
    is_standing: np.ndarray
    """Parties by areas."""
    covariates: Sequence[np.ndarray] = ()
    composition: dict[str, pl.DataFrame] | None = None
    """For each demographic variable, a column with each level's share of the areas' voters."""
    period: str = EVERYONE
    stretches: Sequence[float] = ()
    """Each stage's stretch, if it can be estimated from the results of groups of areas."""


def estimate_from_precincts(
    estimator: Estimator, election: Election, geography: str, units: UnitTables
) -> Ballots:
    """Return the estimates of the precinct model, which has two parties."""
    assert election.precincts is not None
    settings = estimator.plan.study.model.settings
    parties = get_election_parties(election, None)
    rng = np.random.default_rng(derive_seed(settings.seed, election.name, "precincts"))
    unit_values, unit_shares = units.select_units(election.precincts.units, geography)
    eligible, voters, votes = predict_precinct_votes(
        election.precincts, unit_values, unit_shares, settings.draws, rng
    )
    targets = [
        build_calibration_targets(
            estimator.frames, None, geography, results, parties, parties[::-1]
        )
        for results in election.calibrate or []
        if results.applies_to(geography)
    ]
    stages = (votes / voters)[None].astype(np.float32)
    errors = _estimate_error_sizes(
        estimator, election, geography, parties, ErrorSizes.from_populations(eligible)
    )
    is_standing = get_candidacy_mask(estimator.frames.areas, geography, election, parties)
    return Ballots(
        parties, [1, 0], eligible, voters.mean(axis=1), stages, targets, errors, is_standing
    )


def estimate_from_surveys(
    estimator: Estimator,
    election: Election,
    geography: str,
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
) -> Ballots:
    """Return the poststratified and calibrated estimates of the election's survey fits."""
    areas = estimator.frames.areas
    sequence = estimator.load_election_fits(election, geography)
    preference = sequence[-1]
    poststratifier = estimator.build_calibrated_poststratifier(sequence, geography)
    passing = ensure_turnout_stage(election, poststratifier.compute_means())
    eligible = poststratifier.get_populations()
    area_variables = pl.DataFrame(areas.build_fit_columns(preference.plan, geography))
    covariates = preference.fits[0].design.covariates
    ballots = Ballots(
        preference.answers,
        preference.order,
        eligible,
        eligible * passing[0].mean(axis=1, dtype=float),
        passing[1:] / np.maximum(passing[:-1], 1e-30),
        estimator.build_targets(preference, geography)[0],
        _estimate_error_sizes(
            estimator,
            election,
            geography,
            preference.answers,
            ErrorSizes.from_populations(eligible),
        ),
        get_candidacy_mask(areas, geography, election, preference.answers),
        [
            covariate.standardise_column(area_variables)
            for covariate in covariates
            if covariate.variable in area_variables.columns
        ],
        _compute_composition(election, poststratifier) if election.turnout else None,
        preference.period or EVERYONE,
    )
    if geography == preference.plan.geography:
        cells = load_cells(preference.plan.fit_id)
        membership = build_area_shares(cells, surveys.get_memberships(geography), len(eligible))
        ballots = replace(
            ballots,
            errors=ballots.errors.condition_on_respondents(cells["trials"].to_numpy() @ membership),
        )
    return replace(ballots, stretches=_estimate_stretches(estimator, election, sequence))


def forecast_from_past_results(
    estimator: Estimator,
    election: Election,
    geography: str,
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
) -> Ballots:
    """Return a forecast. Its draws already hold all errors of the default sizes."""
    sequence = estimator.load_election_fits(election, geography)
    preference = sequence[-1]
    poststratifier = estimator.build_calibrated_poststratifier(sequence, geography)
    eligible = voters = poststratifier.get_populations()
    if election.turnout:
        voters = eligible * poststratifier.compute_means(stages=1)[0].mean(axis=1, dtype=float)
    composition = _compute_composition(election, poststratifier)
    data = _build_swing_data(
        estimator, election, geography, preference, composition, load_cells, surveys
    )

    priors = SwingPriors()
    defaults = ErrorSizes(priors.level.standing_sd, 0.0, 0.0, np.zeros(len(eligible)))
    errors = _estimate_error_sizes(estimator, election, geography, preference.answers, defaults)
    learned_area_sd = float(errors.area[0]) if geography in election.errors.learn_from else None
    national_sd = min(errors.apply_overrides(election.errors).national, defaults.national)
    priors = replace(priors, level=replace(priors.level, standing_sd=national_sd))
    forecast = forecast_swing(data, priors, poststratifier.draw_count, learned_area_sd)

    stages = np.nan_to_num(to_stages(forecast.shares[preference.order]), nan=0.5)
    return Ballots(
        preference.answers,
        preference.order,
        eligible,
        voters,
        stages.astype(np.float32),
        estimator.build_targets(preference, geography)[0],
        replace(errors, area=forecast.area_sds, included_national=national_sd, includes_area=True),
        forecast.is_standing,
        composition=composition if election.turnout else None,
        period=preference.period or EVERYONE,
    )


def load_swing_data(
    estimator: Estimator,
    election: Election,
    geography: str,
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
) -> SwingData:
    """Return the inputs of a forecast, from the study's fits and prepared tables."""
    sequence = estimator.load_election_fits(election, geography)
    composition = _compute_composition(
        election, estimator.build_calibrated_poststratifier(sequence, geography)
    )
    return _build_swing_data(
        estimator, election, geography, sequence[-1], composition, load_cells, surveys
    )


def _build_swing_data(
    estimator: Estimator,
    election: Election,
    geography: str,
    preference: StagedFit,
    composition: dict[str, pl.DataFrame],
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
) -> SwingData:
    """Return the inputs of a forecast, given the voters' `composition` in `geography`."""
    plan = preference.plan
    compositions = {}
    if plan.geography != geography:
        fitted = estimator.build_calibrated_poststratifier(
            estimator.load_election_fits(election, plan.geography), plan.geography
        )
        compositions[plan.geography] = _compute_composition(election, fitted)
    compositions[geography] = composition
    return gather_swing_data(
        election,
        preference,
        compositions,
        estimator.get_modelled_plans([plan]),
        load_cells(plan.fit_id),
        surveys.with_areas(estimator.frames.areas),
        estimator.plan.study.get_geography(plan.geography).within,
    )


def ensure_turnout_stage(election: Election, passing: np.ndarray) -> np.ndarray:
    """Return `passing` with turnout as stage 0, which is all ones if turnout is not modelled."""
    return passing if election.turnout else np.vstack([np.ones_like(passing[:1]), passing])


def _estimate_error_sizes(
    estimator: Estimator,
    election: Election,
    geography: str,
    parties: list[str],
    defaults: ErrorSizes,
) -> ErrorSizes:
    """Return `defaults`, updated from the earlier forecast in `errors.learn_from`, if any."""
    if not (earlier := election.errors.learn_from.get(geography)):
        return defaults
    areas = estimator.frames.areas
    within = estimator.plan.study.get_geography(geography).within
    residuals = compute_forecast_residuals(areas, geography, earlier, parties)
    return defaults.estimate_from_forecast(residuals, areas.get_groups(geography, within)[0])


def _estimate_stretches(
    estimator: Estimator, election: Election, sequence: list[StagedFit]
) -> list[float]:
    """Return each stage's stretch, or an empty list if no results are by groups of areas.

    They are estimated on the fitted geography, so that a new plan agrees with its fitted plan.
    """
    *turnout, preference = sequence
    geography = preference.plan.geography
    known = estimator.build_targets(preference, geography)[0] if election.correct else []
    area_targets = [targets for targets in known if targets.units.variable == AREA_NUMBER]
    if not area_targets or len(area_targets[0].units.names) == len(area_targets[0].units.unit):
        return []
    uncalibrated = estimator.build_calibrated_poststratifier(
        [*turnout, replace(preference, results=())], geography
    )
    sum_matrix = build_sum_matrix(
        area_targets[0].units.unit, uncalibrated.get_populations(), len(area_targets[0].units.names)
    )
    means = ensure_turnout_stage(
        election, uncalibrated.limit_draws(MEAN_DRAW_COUNT).compute_means()
    ).mean(axis=2)
    passing = [sum_matrix @ stage_means for stage_means in means]
    return [
        estimate_stretch(passed / np.maximum(reaching, 1e-30), results, reaching)
        for (reaching, passed), results in zip(
            pairwise(passing), area_targets[0].stages, strict=True
        )
    ]


def _compute_composition(
    election: Election, poststratifier: Poststratifier
) -> dict[str, pl.DataFrame]:
    """Return, for each demographic variable, each level's share of voters, as areas by levels."""
    poststratifier = poststratifier.limit_draws(MEAN_DRAW_COUNT)
    frame = poststratifier.frame
    tables = {}
    for name in frame.profiles.columns:
        turnout = ensure_turnout_stage(election, poststratifier.compute_means(name, stages=1))[
            0
        ].mean(axis=1)
        voters = np.nan_to_num(turnout) * poststratifier.get_populations(name)
        voters = voters.reshape(frame.counts.shape[0], -1)
        shares = voters / voters.sum(axis=1, keepdims=True)
        tables[name] = pl.DataFrame(shares, frame.get_levels(name).to_list(), orient="row")
    return tables
