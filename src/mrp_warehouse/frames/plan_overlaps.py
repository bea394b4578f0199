"""Overlay each new plan's shapes on those of the plan that it is fitted on."""

from collections.abc import Iterable

import polars as pl

from mrp_warehouse.frames.overlaps import compute_unit_shares, dissolve_shapes
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SCHEMA = build_schema(text="geography area_id fitted_area_id", number="land_share")


def compute_plan_overlaps(shapes: pl.DataFrame, plans: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """Return the share of each fitted area's land that lies in each new area.

    Args:
        shapes: The rows of `int_area_shapes`.
        plans: The names of each new geography and of its fitted geography.
    """
    tables = []
    for names in plans:
        plan_shapes = [shapes.filter(geography=name) for name in names]
        if all(table.height for table in plan_shapes):
            (area_ids, polygons), (fitted_ids, fitted_polygons) = (
                dissolve_shapes(table.rename({"area_id": "raw_area"})) for table in plan_shapes
            )
            fitted_indices, area_indices, shares = compute_unit_shares(fitted_polygons, polygons)
            columns = [
                area_ids[area_indices].alias("area_id"),
                fitted_ids[fitted_indices].alias("fitted_area_id"),
                pl.Series("land_share", shares),
            ]
            tables.append(add_constant_columns({"geography": names[0]}, columns))
    return concat_with_schema(SCHEMA, tables)
