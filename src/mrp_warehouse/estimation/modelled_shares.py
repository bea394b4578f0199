"""Estimate each area's population shares of the levels of modelled variables."""

import numpy as np
import polars as pl

from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.known_results import get_area_result_mask
from mrp_warehouse.poststratification.misreporting import build_recall_table
from mrp_warehouse.utils.summaries import build_draws_column, summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SCHEMA = build_schema(
    text="variable_name level_name geography area_id among",
    number="estimate sd lower_90 upper_90 population recalled_share known_share gap",
    flag="has_own_result",
    draws="draws",
)


def build_modelled_shares(estimator: Estimator) -> pl.DataFrame:
    """Return the rows of `split_draws`: one for each variable, level and populated area."""
    areas = estimator.frames.areas
    parts = []
    for fit in (candidate for candidate in estimator.plan.fits if candidate.modelled):
        for geography in estimator.plan.get_prediction_geographies(fit):
            populations = estimator.get_level_populations(fit, geography)
            totals = populations.sum(axis=1)
            is_known = pl.Series("has_own_result", get_area_result_mask(areas, geography, fit))
            assert fit.modelled is not None
            split = estimator.get_split(fit.fit_id, geography)
            recall = build_recall_table(split, fit.modelled.non_voters)
            for level, level_populations in zip(
                fit.answers, populations.swapaxes(0, 1), strict=True
            ):
                labels = {
                    "variable_name": fit.question,
                    "level_name": level,
                    "geography": geography,
                }
                shares = level_populations / np.maximum(totals, 1e-30)
                columns = [
                    areas.get_ids(geography),
                    *summarise(shares),
                    is_known,
                    build_draws_column(shares),
                ]
                table = add_constant_columns(
                    labels, [*columns, pl.Series("population", level_populations.mean(axis=1))]
                )
                table = table.filter(totals[:, 0] > 0)
                parts.append(table.join(recall, left_on="level_name", right_on="level", how="left"))
    estimator.split_cache.remove_unused()
    return concat_with_schema(SCHEMA, parts)
