"""Posterior predictive checks: observed against predicted shares, by every variable."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.jobs import sort_cells
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.evaluation.experiments import ROWS_PER_BLOCK
from mrp_warehouse.inference.disclosure_control import MIN_RESIDENT_SHARE, is_below_threshold
from mrp_warehouse.inference.fitting import derive_seed
from mrp_warehouse.inference.grouping import Grouper, factorize_keys
from mrp_warehouse.inference.likelihoods import inverse_logit
from mrp_warehouse.inference.problem import Cells
from mrp_warehouse.inference.survey_data import AreaMembership
from mrp_warehouse.limits import MIN_EFFECT_GROUP_SIZE, MIN_PUBLISHED_GROUP_SIZE
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.calibration import build_sum_matrix
from mrp_warehouse.utils.summaries import summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

MAX_DRAWS = 400
QUINTILE_LABELS = ["lowest fifth", "second fifth", "middle fifth", "fourth fifth", "highest fifth"]
SCHEMA = build_schema(
    text="fit_id variable_name level_name",
    flag="is_in_model",
    number="respondents observed estimate sd lower_90 upper_90",
)


def run_predictive_checks(
    estimator: Estimator, load_cells: Callable[[str], pl.DataFrame], surveys: SurveyTables
) -> pl.DataFrame:
    """Return the observed and predicted share of each level, for each of the checked fits."""
    fits = estimator.plan.checked_fits
    surveys = surveys.with_areas(estimator.frames.areas)
    parts = (
        _check_fit(estimator, fit, sort_cells(load_cells(fit.fit_id)), surveys) for fit in fits
    )
    return concat_with_schema(SCHEMA, parts)


def _check_fit(
    estimator: Estimator, fit_plan: FitPlan, cells: pl.DataFrame, surveys: SurveyTables
) -> pl.DataFrame:
    """Return the rows of one fit, without those that disclosure control suppresses."""
    [fit] = estimator.load_staged_fit(fit_plan.fit_id).fits
    variables = fit.design.variables
    model_cells = Cells.from_membership(
        fit.design,
        AreaMembership.from_survey(surveys.build_survey_data(fit_plan, cells), variables),
    )
    names, levels, matrices = zip(
        *_iter_groupings(estimator, fit_plan, cells, surveys), strict=True
    )
    membership = sparse.vstack(matrices).tocsc()

    weights = cells["trials"].to_numpy()
    effects = fit.effects[:, :MAX_DRAWS]
    predicted = np.zeros((membership.shape[0], effects.shape[1]))
    for start in range(0, cells.height, ROWS_PER_BLOCK):
        block = slice(start, start + ROWS_PER_BLOCK)
        predicted += (membership[:, block] * weights[block]) @ inverse_logit(
            model_cells.matrix[model_cells.cell_of_row[block]] @ effects
        )
    totals = np.maximum(membership @ weights, 1e-12)
    predicted /= totals[:, None]
    # A replicated sample of each level has both posterior and sampling variance.
    effective_sizes = np.maximum(
        totals**2 / np.maximum(membership.power(2) @ cells["squared_weights"].to_numpy(), 1e-24), 1
    ).round()[:, None]
    rng = np.random.default_rng(derive_seed(fit.seed, "checks"))
    replicated = summarise(
        rng.binomial(effective_sizes.astype(int), np.clip(predicted, 0, 1)) / effective_sizes
    )

    columns = {
        "variable_name": np.repeat(names, [len(variable_levels) for variable_levels in levels]),
        "level_name": [level for variable_levels in levels for level in variable_levels],
        "respondents": membership @ cells["respondents"].to_numpy(),
        "observed": membership @ (weights * (cells["answer"] == "positive").to_numpy()) / totals,
        "estimate": predicted.mean(axis=1),
    }
    table = add_constant_columns(
        {"fit_id": fit_plan.fit_id}, [*pl.DataFrame(columns), *replicated.drop("estimate")]
    )
    if fit_plan.model.settings.disclosure_control:
        published_groups = [*matrices, *_iter_raw_mean_groups(estimator, fit_plan, cells, surveys)]
        table = table.filter(
            ~_find_disclosive_levels(membership, published_groups, cells["respondents"].to_numpy())
        )
        table = _suppress_small_groups(table, float(cells["respondents"].sum()))
    return table.filter(pl.col("respondents") > 0).with_columns(
        is_in_model=pl.col("variable_name").is_in(variables)
    )


def _iter_groupings(
    estimator: Estimator, fit_plan: FitPlan, cells: pl.DataFrame, surveys: SurveyTables
) -> Iterator[tuple[str, list[str], sparse.csr_array]]:
    """Yield each variable's name, levels and matrix of levels by cells.

    Numeric attributes of areas are binned into quintiles.
    """
    survey_columns = surveys.get_variables(cells)
    for column in survey_columns:
        codes, levels = Grouper(column.to_frame()).get_codes_and_levels([column.name])
        if levels:
            yield (
                column.name,
                [level for (level,) in levels],
                build_sum_matrix(codes, np.ones(len(codes))),
            )
    areas = estimator.frames.areas
    geography = fit_plan.geography
    membership = build_area_shares(
        cells, surveys.get_memberships(geography), len(areas.get_ids(geography))
    )
    published = [
        attribute.variable
        for attribute in estimator.plan.attributes
        if attribute.geography == geography and attribute.is_published
    ]
    for name in sorted({*published} - {"seats", *(column.name for column in survey_columns)}):
        codes, labels = areas.get_groups(geography, name)
        values = areas.get_attribute(geography, name)
        if values.dtype.is_numeric():
            quintiles = (values.rank("min") - 1) * len(QUINTILE_LABELS) // max(values.count(), 1)
            codes = quintiles.cast(int).fill_null(-1).to_numpy()
            labels = QUINTILE_LABELS
        yield name, labels, build_sum_matrix(codes, np.ones(len(codes)), len(labels)) @ membership.T


def _iter_raw_mean_groups(
    estimator: Estimator, fit_plan: FitPlan, cells: pl.DataFrame, surveys: SurveyTables
) -> Iterator[sparse.csr_array]:
    """Yield the groups whose raw means are published in `estimates`, as groups by cells."""
    area_count = len(estimator.frames.areas.get_ids(fit_plan.geography))
    membership = build_area_shares(
        cells, surveys.get_memberships(fit_plan.geography), area_count
    ).tocoo()
    yield membership.T.tocsr()
    if period := fit_plan.model.period:
        codes = Grouper(pl.DataFrame(surveys.get_variables(cells, [period]))).get_codes([period])
        group_indices = factorize_keys(codes[membership.row] * area_count + membership.col)[1]
        yield sparse.csr_array(
            (membership.data, (group_indices, membership.row)), (len(group_indices), cells.height)
        )


def _find_disclosive_levels(
    membership: sparse.csc_array, published_groups: list[sparse.csr_array], respondents: np.ndarray
) -> np.ndarray:
    """Return whether each level, less the `published_groups`, would leave only lone respondents."""
    is_disclosive = np.zeros(membership.shape[0], dtype=bool)
    for groups in published_groups:
        sizes = groups @ respondents
        unpublished_shares = 1 - ~is_below_threshold(MIN_PUBLISHED_GROUP_SIZE, sizes) @ groups
        lone_shares = is_below_threshold(MIN_EFFECT_GROUP_SIZE, sizes) @ groups
        is_remainder_small = is_below_threshold(
            MIN_EFFECT_GROUP_SIZE, membership @ (unpublished_shares * respondents)
        )
        is_disclosive |= is_remainder_small & (
            membership @ (lone_shares * respondents) >= MIN_RESIDENT_SHARE
        )
    return is_disclosive


def _suppress_small_groups(table: pl.DataFrame, respondent_count: float) -> pl.DataFrame:
    """Drop small groups, and the next smallest wherever subtraction would disclose them."""
    size = pl.col("respondents")
    large_groups = table.filter(size.round() >= MIN_PUBLISHED_GROUP_SIZE)
    is_disclosive = (respondent_count - size.sum().over("variable_name")).is_between(
        0.5, MIN_PUBLISHED_GROUP_SIZE, closed="left"
    )
    return large_groups.filter(~(is_disclosive & (size.rank("ordinal").over("variable_name") == 1)))
