"""Areas' shapes as SVG paths, projected and simplified for the page's map."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

# Outlines are simplified to this share of a typical area's width.
SIMPLIFY_TOLERANCE = 0.015
# Coordinates are rounded to integers, with this many units along the map's longer side.
GRID_SIZE = 200_000
# Areas that span fewer degrees of longitude get a local projection, even in the US.
MIN_US_MAP_LONGITUDE_SPAN = 30
CONTIGUOUS_US_PROJECTION = "EPSG:5070"
# Each inset's projection, its scale, and the position of its centroid in the main projection.
ALASKA_INSET = ("EPSG:3338", 0.33, (-1.85e6, 0.55e6))
HAWAII_INSET = ("+proj=aea +lat_1=8 +lat_2=18 +lon_0=-157", 1.0, (-0.85e6, 0.45e6))


def build_outlines(path: Path) -> dict[str, Any] | None:
    """Return the ids, SVG paths and bounding boxes of a GeoParquet file's areas, if it exists."""
    if not path.exists():
        return None
    import shapely

    areas = pl.read_parquet(path, glob=False)
    polygons = _project_for_map(shapely.from_wkb(areas["geometry"].to_list()))
    widths = np.sqrt(shapely.area(polygons))
    simplified = shapely.simplify(
        polygons, SIMPLIFY_TOLERANCE * np.minimum(widths, np.median(widths))
    )
    west, south, east, north = shapely.total_bounds(simplified)
    scale = np.array([1, -1]) * GRID_SIZE / max(east - west, north - south)
    grid_polygons = shapely.transform(
        simplified, lambda points: ((points - [west, north]) * scale).round()
    )
    return {
        "ids": areas["area_id"].to_list(),
        "paths": _build_svg_paths(grid_polygons),
        "boxes": shapely.bounds(grid_polygons).astype(int).tolist(),
    }


def _project_for_map(polygons: np.ndarray) -> np.ndarray:
    """Project `polygons` from longitude and latitude, with Alaska and Hawaii inset on a US map."""
    import shapely

    x, y = shapely.get_coordinates(shapely.point_on_surface(polygons)).T
    in_alaska = (y > 51) & ((x < -129) | (x > 172))
    in_hawaii = (y > 18) & (y < 29) & (x < -154)
    in_contiguous_us = (y > 17) & (y < 49.5) & (x > -125) & (x < -64)
    is_us = (in_alaska | in_hawaii | in_contiguous_us).all()
    if not (is_us and in_contiguous_us.any() and np.ptp(x) > MIN_US_MAP_LONGITUDE_SPAN):
        return _project_polygons(
            polygons, f"+proj=laea +lon_0={np.median(x)} +lat_0={np.median(y)}"
        )
    # Hawaii's uninhabited islands would reach across Alaska's inset.
    clipped = shapely.clip_by_rect(polygons[in_hawaii], -161, 18, -154, 29)
    polygons[in_hawaii] = np.where(shapely.is_empty(clipped), polygons[in_hawaii], clipped)
    projected = _project_polygons(polygons, CONTIGUOUS_US_PROJECTION)
    for in_inset, (projection, scale, position) in [
        (in_alaska, ALASKA_INSET),
        (in_hawaii, HAWAII_INSET),
    ]:
        if in_inset.any():
            inset = _project_polygons(polygons[in_inset], projection)
            centroid = shapely.get_coordinates(shapely.centroid(shapely.geometrycollections(inset)))
            points = (shapely.get_coordinates(inset) - centroid) * scale + position
            projected[in_inset] = shapely.set_coordinates(inset, points)
    return projected


def _project_polygons(polygons: np.ndarray, projection: str) -> np.ndarray:
    import geopandas

    return geopandas.GeoSeries(polygons, crs="OGC:CRS84").to_crs(projection).to_numpy().copy()


def _build_svg_paths(polygons: np.ndarray) -> list[str]:
    """Return each area's SVG path. A ring is an absolute point followed by relative offsets."""
    import shapely

    parts, area_index_by_part = shapely.get_parts(polygons, return_index=True)
    rings, part_index_by_ring = shapely.get_rings(parts, return_index=True)
    points, ring_indices = shapely.get_coordinates(rings, return_index=True)
    x, y = points.astype(int).T
    table = pl.DataFrame(
        {
            "area": area_index_by_part[part_index_by_ring[ring_indices]],
            "ring": ring_indices,
            "x": x,
            "y": y,
        }
    )
    text = (
        pl.when(pl.col("ring").is_first_distinct())
        .then(pl.format("M{} {}l", "x", "y"))
        .otherwise(pl.format("{} {} ", pl.col("x").diff(), pl.col("y").diff()))
    )
    paths = table.with_columns(text=text).group_by("area").agg(pl.col("text").str.join())
    return paths.sort("area")["text"].str.replace_all(" -", "-").to_list()
