"""Publish each geography's areas as GeoParquet and GeoJSON, in longitude and latitude."""

import json
from pathlib import Path
from urllib.parse import quote

import polars as pl
from pyarrow import parquet

from mrp_warehouse.frames.overlaps import dissolve_shapes
from mrp_warehouse.readers.shapes import EQUAL_AREA_CRS

SHAPES_DIRECTORY = "shapes"
MAX_FILE_STEM_LENGTH = 200
COORDINATE_DECIMALS = 7


def get_shape_path(study_directory: Path, geography: str, suffix: str) -> Path:
    """Return the path of a geography's shape file. Its name is user input, so it is escaped."""
    stem = quote(geography, safe=" ").replace(".", "%2E")[:MAX_FILE_STEM_LENGTH]
    return study_directory / SHAPES_DIRECTORY / (stem + suffix)


def write_shapes(outlines: pl.DataFrame, study_directory: Path, metadata: dict[str, str]) -> None:
    """Write a GeoParquet file and a GeoJSON file for each geography in `outlines`.

    Args:
        outlines: Polygons in the EQUAL_AREA projection, with their `geography`, `area_id`,
            `area_name` and `row_number`. The polygons of one area are merged.
        metadata: Key-value pairs to store in each file.
    """
    for (geography,), rows in outlines.sort("row_number").group_by("geography"):
        # These are slow to import, and many studies have no shapes.
        import geopandas
        import shapely

        area_ids, polygons = dissolve_shapes(rows.rename({"area_id": "raw_area"}))
        area_names = dict(rows["area_id", "area_name"].rows())
        columns = {
            "area_id": area_ids.to_list(),
            "area_name": [area_names[area_id] for area_id in area_ids],
        }
        areas = geopandas.GeoDataFrame(columns, geometry=polygons, crs=EQUAL_AREA_CRS)
        areas = areas.to_crs("OGC:CRS84")
        areas.geometry = shapely.transform(
            areas.geometry.orient_polygons(), lambda points: points.round(COORDINATE_DECIMALS)
        )
        path = get_shape_path(study_directory, geography, ".parquet")
        path.parent.mkdir(exist_ok=True)
        areas.to_parquet(path)
        table = parquet.read_table(path)
        parquet.write_table(table.replace_schema_metadata(table.schema.metadata | metadata), path)

        features = ",".join(
            _format_feature({"area_id": area_id, "area_name": area_names[area_id]}, geometry)
            for area_id, geometry in zip(area_ids, shapely.to_geojson(areas.geometry), strict=True)
        )
        header = json.dumps({"type": "FeatureCollection", **metadata}).removesuffix("}")
        geojson_path = get_shape_path(study_directory, geography, ".geojson")
        geojson_path.write_text(f'{header},"features":[{features}]}}')


def _format_feature(properties: dict[str, str], geometry: str) -> str:
    return f'{{"type":"Feature","properties":{json.dumps(properties)},"geometry":{geometry}}}'
