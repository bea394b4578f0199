"""Gather a forecast's inputs: the areas' baseline and predictors, and the respondents.

Arrays by area hold the fitted geography's areas, followed by those of a plan that it scores.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.config.elections import Election
from mrp_warehouse.elections.baseline import Baseline, complete_baseline, compute_past_baseline
from mrp_warehouse.elections.contests import (
    compute_win_rates,
    get_candidacy_mask,
    get_party_mask,
    get_past_shares,
    mask_uncontested,
)
from mrp_warehouse.estimation.jobs import sort_cells
from mrp_warehouse.estimation.known_results import get_area_result_mask
from mrp_warehouse.estimation.saved_fits import StagedFit
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, AreaTables
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.inference.fit_result import Overlap
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.survey_data import SurveyData
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.calibration import build_sum_matrix

MAX_COVARIATES = 60
MAX_GROUP_LEVELS = 500
MIN_TARGETED_SHARE = 0.9
# More unopposed past results than this show that each area has its own candidates.
MIN_UNOPPOSED_FRACTION = 0.02
# The prior probability that each area has its own candidates, where the election does not say so.
LOCAL_PROBABILITY_WITH_SEATS = 0.9
LOCAL_PROBABILITY_WITHOUT_SEATS = 0.1


@dataclass(frozen=True)
class RecalledVote:
    """A modelled past vote, with each level's share of the voters, as areas by levels."""

    variable: str
    composition: pl.DataFrame
    is_known_by_area: np.ndarray


@dataclass(frozen=True)
class SwingData:
    """The inputs of one election's forecast on one geography."""

    election: Election
    preference: StagedFit
    fitted_area_count: int
    target_areas: slice
    """The areas that are forecast."""
    baseline: Baseline
    past_shares: np.ndarray
    """Elections by parties by areas, with NaN where uncontested."""
    incumbency: np.ndarray
    """Parties by areas: having the incumbent now, less having won the past elections."""
    populations: np.ndarray
    parent_indices: np.ndarray
    covariates: list[np.ndarray]
    groups: list[pl.Series]
    compositions: dict[str, pl.DataFrame]
    """For each demographic variable, areas by levels: each level's share of the voters."""
    recalled_votes: list[RecalledVote]
    overlaps: dict[str, list[Overlap]]
    """For each new area's index, the indices of the fitted areas that it overlaps."""
    local_probability: float
    """The prior probability that each area has its own candidates."""
    targeted_fraction: float
    """The fraction of the respondents whose poll is of a single area."""
    rows: SurveyData
    places: pl.DataFrame
    membership: sparse.csr_array
    """Rows by areas."""
    chosen_parties: np.ndarray
    """The index of each row's party."""


def gather_swing_data(
    election: Election,
    preference: StagedFit,
    compositions_by_geography: dict[str, dict[str, pl.DataFrame]],
    recall_plans: list[FitPlan],
    cells: pl.DataFrame,
    surveys: SurveyTables,
    within: str,
) -> SwingData:
    """Return the inputs of a forecast on the last geography of `compositions_by_geography`.

    Args:
        election: The election to forecast.
        preference: The fit of its `preference`, whose formula supplies the predictors.
        compositions_by_geography: The voters' composition by variable, fitted geography first.
        recall_plans: The fits of the modelled variables that the preference uses.
        cells: The respondents of the preference.
        surveys: Their variables and places.
        within: The name of the areas' parent group.
    """
    plan = preference.plan
    parties = preference.answers
    areas = surveys.areas
    geographies = [*compositions_by_geography]
    area_counts = [len(areas.get_ids(name)) for name in geographies]
    target_areas = slice(sum(area_counts[:-1]), None)

    cells = sort_cells(cells)
    rows = surveys.build_survey_data(plan, cells)
    places = surveys.get_memberships(plan.geography)
    membership = build_area_shares(cells, places.with_columns(is_in_area=True), sum(area_counts))
    answers = ["positive", "negative"] if plan.kind == "binary" else plan.answers
    chosen_parties = cells["answer"].cast(pl.Enum(answers)).to_physical().to_numpy()
    supporters = (chosen_parties == np.arange(len(parties))[:, None]) * rows.weights @ membership

    covariates, groups = _gather_predictors(areas, geographies, election, preference, within)
    parents = [group for group in groups if group.name == within]
    parent_indices = np.zeros(sum(area_counts), dtype=int)
    if parents:
        parent_indices = Grouper(parents[0].to_frame()).get_codes([within]) + 1
    past_shares = {name: get_past_shares(areas, name, election, parties) for name in geographies}
    past_baselines = [
        compute_past_baseline(areas, name, election, parties, past_shares[name])
        for name in geographies
    ]
    baseline = complete_baseline(
        np.hstack(past_baselines),
        np.hstack([get_candidacy_mask(areas, name, election, parties) for name in geographies]),
        np.repeat([name in election.candidates for name in geographies], area_counts),
        supporters,
        parent_indices,
    )

    tables = [*compositions_by_geography.values()]
    compositions = {
        name: pl.concat([table[name] for table in tables], how="diagonal").fill_null(0)
        for name in tables[0]
        if name in rows.table.columns and all(name in table for table in tables)
    }
    recalled_votes = [
        _describe_recalled_vote(areas, fit, compositions[fit.question], bool(election.turnout))
        for fit in recall_plans
        if fit.modelled and fit.modelled.known_shares and fit.question in compositions
    ]
    for fit in recall_plans:
        compositions.pop(fit.question, None)

    levels = [str(index) for index in range(sum(area_counts))]
    targeted_fraction = _measure_targeted_fraction(rows, membership)
    local_probability = _get_local_probability(
        areas, plan.geography, election, parties, past_shares[plan.geography]
    )
    return SwingData(
        election=election,
        preference=preference,
        fitted_area_count=area_counts[0],
        target_areas=target_areas,
        baseline=baseline,
        past_shares=_concat_past_shares([*past_shares.values()]),
        incumbency=np.hstack(
            [
                _code_incumbency(areas, name, election, parties, past_shares[name])
                for name in geographies
            ]
        ),
        populations=np.hstack([areas.get_populations(name) for name in geographies]),
        parent_indices=parent_indices,
        covariates=covariates,
        groups=groups,
        compositions=compositions,
        recalled_votes=recalled_votes,
        overlaps=areas.label_overlaps(geographies[-1], levels[target_areas], levels),
        local_probability=max(local_probability, targeted_fraction),
        targeted_fraction=targeted_fraction,
        rows=rows,
        places=places,
        membership=membership,
        chosen_parties=chosen_parties,
    )


def _gather_predictors(
    areas: AreaTables,
    geographies: list[str],
    election: Election,
    preference: StagedFit,
    within: str,
) -> tuple[list[np.ndarray], list[pl.Series]]:
    """Return the area covariates and the groupings of areas."""
    plan = preference.plan
    design = preference.fits[0].design
    attributes = [*election.predictors]
    if (
        all(areas.has_attribute(name, within) for name in geographies)
        and plan.sources.get(within) != "area"
    ):
        attributes.append(within)
    tables = [
        pl.DataFrame({AREA_NUMBER: np.arange(len(areas.get_ids(geography)))})
        .with_columns(areas.build_fit_columns(plan, geography))
        .with_columns(areas.get_attribute(geography, name) for name in attributes)
        for geography in geographies
    ]
    table = pl.concat(tables, how="diagonal_relaxed")
    names = {name for name in table.columns if plan.sources.get(name) not in ("share", "area")}
    complete_names = {name for name in names if not table[name].has_nulls()}
    covariates = [table[name].to_numpy() for name in election.predictors]
    covariates += [
        covariate.standardise_column(table)
        for covariate in design.covariates
        if covariate.variable in complete_names
    ]
    factors = {within, *(name for block in design.grouped_blocks for name in block.factors)}
    groups = [table[name] for name in sorted(factors & names)]
    groups = [group for group in groups if group.n_unique() <= MAX_GROUP_LEVELS]
    return covariates[:MAX_COVARIATES], groups


def _concat_past_shares(shares_by_geography: list[np.ndarray]) -> np.ndarray:
    """Return the contested past shares, with NaN for a new plan that lists other elections."""
    fitted, *others = map(mask_uncontested, shares_by_geography)
    aligned = [
        shares
        if len(shares) == len(fitted)
        else np.full((*fitted.shape[:2], shares.shape[2]), np.nan)
        for shares in others
    ]
    return np.concatenate([fitted, *aligned], axis=2)


def _code_incumbency(
    areas: AreaTables,
    geography: str,
    election: Election,
    parties: list[str],
    past_shares: np.ndarray,
) -> np.ndarray:
    """Return incumbency less the past win rate, since a past win includes its advantage."""
    if not election.incumbent:
        return np.zeros((len(parties), len(areas.get_ids(geography))))
    has_incumbent = get_party_mask(areas, geography, election.incumbent, parties)[:-1]
    gains = has_incumbent - compute_win_rates(past_shares)
    return gains - gains[::-1] if len(parties) == 2 else gains


def _describe_recalled_vote(
    areas: AreaTables, fit: FitPlan, composition: pl.DataFrame, has_turnout: bool
) -> RecalledVote:
    """Return the recalled vote that `fit` models.

    Unless `has_turnout`, past non-voters are dropped: their share of today's voters is unknown.
    """
    assert fit.modelled is not None
    if fit.modelled.non_voters and not has_turnout:
        composition = composition.drop(fit.modelled.non_voters)
        composition = composition / composition.sum_horizontal().clip(1e-30)
    is_known = np.zeros(composition.height)
    is_known[: len(areas.get_ids(fit.geography))] = get_area_result_mask(areas, fit.geography, fit)
    return RecalledVote(fit.question, composition, is_known)


def _measure_targeted_fraction(rows: SurveyData, membership: sparse.csr_array) -> float:
    """Return the weighted fraction of respondents whose poll is of a single area."""
    respondents_by_poll = build_sum_matrix(rows.polls, rows.weights) @ membership
    largest_areas = respondents_by_poll.max(axis=1).toarray()
    is_targeted = largest_areas > MIN_TARGETED_SHARE * respondents_by_poll.sum(axis=1)
    return float(np.average(is_targeted[rows.polls], weights=rows.weights))


def _get_local_probability(
    areas: AreaTables,
    geography: str,
    election: Election,
    parties: list[str],
    past_shares: np.ndarray,
) -> float:
    """Return the prior probability that each area has its own candidates."""
    was_unopposed = (past_shares == 1).any(axis=1).mean() > MIN_UNOPPOSED_FRACTION
    if election.incumbent or election.unopposed or election.candidates or was_unopposed:
        return 1.0
    if len(parties) > 2 or areas.has_attribute(geography, "seats"):
        return LOCAL_PROBABILITY_WITH_SEATS
    return LOCAL_PROBABILITY_WITHOUT_SEATS
