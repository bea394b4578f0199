"""Find adjacent areas from their shapes."""

from collections.abc import Iterable

import polars as pl

from mrp_warehouse.frames.overlaps import NEIGHBOUR_METRES
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SCHEMA = build_schema(text="geography area_id neighbour_id")


def find_adjacent_areas(shapes: pl.DataFrame, geographies: Iterable[str]) -> pl.DataFrame:
    """Return the pairs of areas within NEIGHBOUR_METRES of each other, in each geography.

    The tolerance bridges the small gaps that simplified boundaries leave.
    """
    parts = []
    for name in geographies:
        import shapely

        area_shapes = shapes.filter(geography=name)
        polygons = shapely.from_wkb(area_shapes["geometry"].to_numpy())
        area_indices, neighbour_indices = shapely.STRtree(polygons).query(
            polygons, "dwithin", NEIGHBOUR_METRES
        )
        ids = [
            area_shapes["area_id"][area_indices],
            area_shapes["area_id"][neighbour_indices].alias("neighbour_id"),
        ]
        parts.append(add_constant_columns({"geography": name}, ids).unique())
    return concat_with_schema(SCHEMA, parts)
