"""Fit a formula to a data frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from pydantic import ValidationError

from mrp_warehouse import limits
from mrp_warehouse.api.inputs import get_numbers, report_issues, select_columns
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.likelihoods import Binomial, Gaussian, Likelihood
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.inference.survey_data import SurveyData
from mrp_warehouse.inference.weight_scales import describe_mixed_scales
from mrp_warehouse.poststratification import design_check
from mrp_warehouse.utils.normalization import index_by_key


def fit(
    formula: str,
    data: Any,
    outcome: str,
    *,
    trials: str | None = None,
    weight: str | None = None,
    poll: str | None = None,
    numeric: bool | tuple[float | None, float | None] = False,
    private: bool = True,
    neighbours: Any = None,
    log_likelihood: bool = False,
    **settings: Any,
) -> Fit:
    """Fit a multilevel regression.

    Args:
        formula: In lme4's notation, with or without the outcome.
        data: A polars or pandas frame: a row for each respondent or, with `trials`, each cell.
        outcome: The column of 0 and 1 or, with `trials`, of successes.
        trials: The column that counts each cell's respondents.
        weight: The column of survey weights.
        poll: The column that tells polls apart, where each has weights of its own.
        numeric: True for an outcome that is a number, or its lowest and highest possible values.
        private: Protect respondents who are alone in a level, as a build does. With False, their
            answers can be worked out from the estimates.
        neighbours: For `spatial()`, a frame of two columns with the pairs of areas that touch.
        log_likelihood: Keep each row's in every draw, for ArviZ's `loo`.
        settings: `engine`, `draws`, `seed`, `priors`, `order`, `fallback` and `extrapolate`, as in
            a study's `model`.
    """
    if numeric and trials:
        raise InputError("A numeric outcome needs a row for each respondent, without `trials`.")
    parse_formula(formula).require_outcome(outcome)
    column_names = [
        *parse_formula(formula).variables,
        *filter(None, [outcome, trials, weight, poll]),
    ]
    data = select_columns(data, column_names, "The survey")

    values = get_numbers(data, outcome)
    counts = get_numbers(data, trials) if trials else np.ones(data.height)
    bounds = numeric if isinstance(numeric, Sequence) else (None, None)
    _validate_outcome_range(outcome, values, bounds if numeric else (0, counts), bool(numeric))
    if trials and values.max() <= 1 < counts.min() and (values != values.round()).any():
        raise InputError(
            f"'{outcome}' holds shares. Multiply them by '{trials}' to count successes."
        )
    regression, is_used = build_regression(
        formula, data, counts, weight, poll, private, neighbours, settings, bounds
    )
    if numeric and outcome not in regression.settings.extrapolate:
        report_issues(design_check.check_missing_codes(data[outcome]))
    values = values[is_used]
    unit_counts = np.ones(is_used.sum())
    likelihood = (
        Gaussian(unit_counts, values, values**2)
        if numeric
        else Binomial(unit_counts, values / counts[is_used])
    )
    fitted = regression.fit(likelihood)
    if not log_likelihood:
        return fitted
    return replace(fitted, log_likelihood=_compute_log_likelihood(regression, fitted, likelihood))


def _compute_log_likelihood(
    regression: Regression, fitted: Fit, likelihood: Likelihood
) -> np.ndarray:
    """Return the log-likelihood by row and draw, with each row's stabilised weight in the fit."""
    cells = regression.cells
    counts = regression.counts
    limits.check_limit(limits.MAX_EFFECT_DRAWS, len(counts) * fitted.draw_count, "Rows times draws")
    log_densities = (
        likelihood.scale_by_counts(counts)
        .compute_log_likelihood((cells.matrix @ fitted.effects)[cells.cell_of_row].T)
        .T
    )
    if isinstance(likelihood, Gaussian):
        variances = fitted.scales[-1].astype(float) ** 2
        log_densities = log_densities / variances - np.outer(
            counts / 2, np.log(2 * np.pi * variances)
        )
    return log_densities


def build_regression(
    formula: str,
    data: pl.DataFrame,
    counts: np.ndarray,
    weight: str | None,
    poll: str | None,
    private: bool,
    neighbours: Any,
    settings: dict[str, Any],
    bounds: tuple[float | None, float | None] = (None, None),
) -> tuple[Regression, np.ndarray]:
    """Return the regression of `formula` on `data`, and the mask of the rows that it uses.

    Rows with a zero count or weight are dropped.

    Args:
        counts: The number of respondents in each row.
        bounds: The range of a numeric outcome.
        weight, poll, private, neighbours, settings: As for `fit`.
    """
    try:
        validated_settings = Settings(**settings)
    except ValidationError as error:
        messages = (
            f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in error.errors()
        )
        raise InputError("; ".join(messages)) from None
    weights = get_numbers(data, weight) if weight else np.ones(data.height)
    if (weights < 0).any():
        raise InputError(
            f"'{weight}' is negative at rows {format_values(np.flatnonzero(weights < 0))}."
        )
    is_used = counts * weights > 0
    if not is_used.any():
        raise InputError("There are no respondents to fit.")

    data = data.filter(is_used)
    counts = counts[is_used]
    weights = weights[is_used]
    parsed = parse_formula(formula)
    if weight and not poll:
        strata = (column for column in data if column.name in parsed.variables)
        if message := describe_mixed_scales(pl.Series(weight, weights), strata, data.clone):
            raise InputError(message)
    polls = Grouper(data).get_codes([poll] if poll else [])
    pairs = {}
    if neighbours is not None:
        table = select_columns(neighbours, list(getattr(neighbours, "columns", [])), "`neighbours`")
        if table.width != 2 or len(parsed.spatial_variables) != 1:
            raise InputError("`neighbours` needs two columns, and one spatial() in the formula.")
        pairs = {parsed.spatial_variables[0]: table}
    rows = SurveyData(data, counts, counts * weights, counts * weights**2, polls, neighbours=pairs)
    regression = Regression.from_formula(
        parsed, rows, validated_settings, [] if private else None, bounds
    )
    if regression.protection.withheld.all():
        raise InputError(
            f"Disclosure control withholds all {counts.sum():g} respondents, because any estimate "
            "would reveal their answers. Pass `private=False` to fit them anyway."
        )
    for name in parsed.variables:
        index_by_key(regression.design.count_respondents_by_level(name), f"The survey's '{name}'")
    report_issues(design_check.check_survey(regression.design, data))
    return regression, is_used


def _validate_outcome_range(
    outcome: str, values: np.ndarray, bounds: Any, is_numeric: bool
) -> None:
    low, high = (values if bound is None else bound for bound in bounds)
    rows = np.flatnonzero((values < low) | (values > high))
    if len(rows):
        rule = f"within {bounds}" if is_numeric else "between 0 and the number of trials"
        advice = "" if is_numeric else " For a rating, set `numeric=True`."
        raise InputError(
            f"'{outcome}' must lie {rule}, and doesn't at rows {format_values(rows)}.{advice}"
        )
