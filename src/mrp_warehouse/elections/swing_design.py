"""Build one party's regression for a forecast: its respondents, its terms and their priors."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.elections.swing_data import SwingData
from mrp_warehouse.elections.swing_priors import SwingPriors, TermPrior
from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.formula.parser import INTERCEPT
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.settings import Priors
from mrp_warehouse.inference.survey_data import LOCATION, SHARE, SurveyData
from mrp_warehouse.poststratification.calibration import safe_logit
from mrp_warehouse.poststratification.design_check import resolve_applicable_levels

AREA = "area"
MIN_CONTESTED_MEMBERSHIP = 0.5
MIN_COVARIATE_RANGE = 1e-6


@dataclass(frozen=True)
class SwingTerm:
    """The prior of one term of the regression."""

    component: str
    """Terms of one component share a learned scale."""
    prior: TermPrior


@dataclass(frozen=True)
class SwingDesign:
    """One party's regression, with the priors of its terms."""

    regression: Regression
    row_indices: np.ndarray
    """The survey's rows that the regression uses."""
    membership: sparse.csr_array
    """Those rows by areas."""
    area_table: pl.DataFrame
    offsets: np.ndarray
    """Each area's expected logit, before the survey is seen."""
    logit_scale: float
    """A small party's share moves further in logits, as its sampling error does."""
    unshrunk_level_sd: float
    """The part of the overall standing error that widens the intervals but is not discounted."""
    area_standing_sd: float
    terms: dict[str, SwingTerm]
    """By the name of each block of the regression, except the areas'."""
    unsurveyed_terms: dict[str, SwingTerm]
    """The columns of `area_table` that are constant among respondents."""
    held_levels: dict[str, str]
    """The survey variables that are predicted at one level, such as election day."""


def build_swing_design(data: SwingData, party: int, priors: SwingPriors) -> SwingDesign:
    """Return the regression of the party with the index `party`."""
    is_contested = data.baseline.is_contesting[party]
    row_indices, membership, places = _select_respondents(data, party)
    respondents = data.rows.weights[row_indices] @ membership
    is_reference = is_contested & (np.arange(len(is_contested)) < data.fitted_area_count)
    shares = data.baseline.shares[party, is_reference]
    logit_scale = float(np.mean(4 * shares * (1 - shares)) ** -0.5)
    new_fraction = data.baseline.is_new[party, is_reference].mean()
    novelty = 1 + (priors.new_party_factor - 1) * new_fraction

    standing_factor = 1 - data.targeted_fraction * (1 - priors.targeted_standing_factor)

    def scale_term(component: str, factor: float = 1.0) -> SwingTerm:
        prior = getattr(priors, component)
        if component in ("level", "group"):
            prior = replace(prior, standing_sd=prior.standing_sd * standing_factor)
        factor *= 1 if component.startswith("past_") else logit_scale
        sds = {
            "change_sd": prior.change_sd * factor * novelty,
            "standing_sd": prior.standing_sd * factor,
        }
        return SwingTerm(component, replace(prior, **sds))

    logits = np.where(is_contested, safe_logit(data.baseline.shares[party]), 0)
    columns: dict[str, np.ndarray | pl.Series] = {AREA: np.arange(len(logits))}
    terms = {INTERCEPT: scale_term("level")}
    unsurveyed_terms = {}
    formula = [f"(1 | {AREA})"]
    covariates_by_component = _build_covariates(data, party, logits, is_reference)
    # Safe areas get polls of their own because they have moved. Among such areas a slope on the
    # baseline is real, although it does not extend to the others.
    if selectivity := data.targeted_fraction * np.mean(respondents[is_reference] == 0):
        centred_logits = logits - np.average(logits, weights=respondents)
        polled_shares = 1.0 * (respondents > 0)
        for level, overlaps in data.overlaps.items():
            polled_shares[int(level)] = sum(
                part.share_of_new * polled_shares[int(part.fitted_level)] for part in overlaps
            )
        covariates_by_component["past_selection"] = [selectivity * centred_logits * polled_shares]
    for component, covariates in covariates_by_component.items():
        for index, values in enumerate(covariates):
            name = f"{component}_{index}"
            columns[name] = values - np.average(values, weights=respondents)
            if np.ptp(values[respondents > 0]) > MIN_COVARIATE_RANGE:
                terms[name] = scale_term(component)
                formula.append(name)
            else:
                unsurveyed_terms[name] = scale_term(component)
    # With no grouping, the areas are one group, such as a state, with a standing error of its own.
    groups = data.groups or [pl.repeat("all", len(logits), eager=True)]
    for index, group in enumerate(groups):
        columns[f"group_{index}"] = group
        terms[f"group_{index}"] = scale_term("group", len(groups) ** -0.5)
        formula.append(f"(1 | group_{index})")

    plan = data.preference.plan
    fitted_design = data.preference.fits[0].design
    held_levels = resolve_applicable_levels(fitted_design, plan.model.at)
    if data.preference.period:
        held_levels[str(plan.model.period)] = data.preference.period
    # The survey's own names could collide with the columns above.
    aliases = {
        name: f"survey_{index}"
        for index, name in enumerate(fitted_design.variables)
        if plan.sources[name] == "survey" or name in held_levels
    }
    for name, alias in aliases.items():
        is_walk = (
            name in fitted_design.walk_variables
            and data.rows.table[name][row_indices].n_unique() > 1
        )
        formula.append(f"rw({alias})" if is_walk else f"(1 | {alias})")
        term = scale_term("period" if name in held_levels else "poll")
        terms[f"rw({alias})" if is_walk else alias] = replace(term, component=alias)

    area_table = pl.DataFrame(columns)
    settings = plan.model.settings
    order = {aliases[name]: levels for name, levels in settings.order.items() if name in aliases}
    regression = Regression.from_formula(
        parse_formula(" + ".join(formula)),
        _build_rows(data.rows, row_indices, aliases, places, area_table),
        settings.model_copy(update={"priors": Priors(), "order": order}),
        [[AREA_NUMBER]],
    )
    return SwingDesign(
        regression=regression,
        row_indices=row_indices,
        membership=membership,
        area_table=area_table,
        offsets=logits + priors.incumbency_mean * logit_scale * data.incumbency[party],
        logit_scale=logit_scale,
        unshrunk_level_sd=priors.level.standing_sd * logit_scale * np.sqrt(1 - standing_factor**2),
        area_standing_sd=priors.area_standing_sd * logit_scale * standing_factor,
        terms=terms,
        unsurveyed_terms=unsurveyed_terms,
        held_levels={aliases[name]: level for name, level in held_levels.items()},
    )


def _select_respondents(
    data: SwingData, party: int
) -> tuple[np.ndarray, sparse.csr_array, pl.DataFrame]:
    """Return the rows that could vote for or against `party`, their membership and their `places`.

    Memberships are restricted to the areas that the party contests.
    """
    is_contested = data.baseline.is_contesting[party]
    contested_membership = data.membership @ is_contested
    standing_membership = data.membership @ data.baseline.is_standing.T
    can_vote = standing_membership[np.arange(len(data.chosen_parties)), data.chosen_parties] > 0
    row_indices = np.flatnonzero((contested_membership > MIN_CONTESTED_MEMBERSHIP) & can_vote)
    if not len(row_indices):
        raise InputError(
            f"'{data.election.name}' has no respondents in the areas where "
            f"'{data.preference.answers[party]}' has an opponent."
        )
    membership = data.membership[row_indices] * is_contested
    membership = sparse.csr_array(membership / contested_membership[row_indices, None])
    places = data.places.filter(is_contested[data.places["area_number"]])
    places = places.with_columns(pl.col("area_share") / pl.sum("area_share").over("place_id"))
    return row_indices, membership, places


def _build_covariates(
    data: SwingData, party: int, logits: np.ndarray, is_reference: np.ndarray
) -> dict[str, list[np.ndarray]]:
    """Return the area covariates, by the name of their prior in `SwingPriors`.

    Surveys are flatter than the electorate. That must enter through the slope on the baseline,
    whose prior expects it, so the other covariates are residualised on the baseline's `logits`.
    """
    baseline = data.baseline
    regressors = np.column_stack([np.ones(len(logits)), logits])

    def residualise(values: np.ndarray) -> np.ndarray:
        slopes = np.linalg.lstsq(regressors[is_reference], values[is_reference], rcond=1e-9)[0]
        return values - regressors @ slopes

    covariates = [*data.covariates]
    if len(baseline.shares) > 2:
        covariates += [*np.delete(baseline.shares, party, axis=0), *(1.0 * baseline.is_standing)]
    sds = [values[is_reference].std() for values in covariates]
    covariates = [values / sd for values, sd in zip(covariates, sds, strict=True) if sd > 1e-9]

    past_shares = data.past_shares[:-1, party]
    contrasts = np.where(past_shares > 0, safe_logit(past_shares) - logits, np.nan)
    contrasts = np.ma.masked_invalid(contrasts)
    contrasts = (contrasts - contrasts[:, is_reference].mean(axis=1, keepdims=True)).filled(0)
    level_shares = [column.to_numpy() for table in data.compositions.values() for column in table]
    return {
        "past_slope": [logits],
        "past_contrast": [residualise(values) for values in contrasts],
        "composition": [residualise(values) for values in level_shares],
        "covariates": [residualise(values) / np.sqrt(len(covariates)) for values in covariates],
        "incumbency": [data.incumbency[party]] if data.election.incumbent else [],
    }


def _build_rows(
    rows: SurveyData,
    row_indices: np.ndarray,
    aliases: dict[str, str],
    places: pl.DataFrame,
    area_table: pl.DataFrame,
) -> SurveyData:
    """Return the selected rows, placed in the areas of `area_table`."""
    known_area = places.select(pl.when("is_in_area").then("area_number")).to_series()
    links = {
        AREA: known_area,
        AREA_NUMBER: known_area,
        LOCATION: places["place_id"],
        SHARE: places["area_share"],
    }
    return SurveyData(
        table=rows.table[row_indices].select(LOCATION, *aliases).rename(aliases),
        respondents=rows.respondents[row_indices],
        weights=rows.weights[row_indices],
        squared_weights=rows.squared_weights[row_indices],
        polls=np.unique(rows.polls[row_indices], return_inverse=True)[1],
        membership=area_table[places["area_number"]].with_columns(**links),
    )
