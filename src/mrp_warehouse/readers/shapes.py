"""Read boundaries from GeoParquet or any GDAL format, as valid polygons in equal-area metres."""

from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.readers import archives, databases
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.formats import translate_read_errors
from mrp_warehouse.readers.metadata import TableMetadata

GEOMETRY_EXTENSIONS = (
    ".shp",
    ".gpkg",
    ".geojson",
    ".json",
    ".parquet",
    ".geoparquet",
    ".fgb",
    ".kml",
)
EQUAL_AREA_CRS = "EPSG:6933"
MAX_DEGREE_BOUNDS = [360, 90, 360, 90]
# The Census Bureau's land area in square metres. Its polygons also include water.
LAND_AREA_COLUMN = "`land"
LAND_COLUMNS = ["ALAND", "ALAND20", "ALAND10", "ALAND00"]


def read_shapes(
    source: TableMetadata,
    key_columns: list[str],
    attribute_columns: list[str],
    session: Session = None,
) -> tuple[list[str], np.ndarray, pl.DataFrame]:
    """Return each feature's key, its geometry (None if empty), and a table of its attributes.

    The table has `attribute_columns` and `LAND_AREA_COLUMN` as text. The land area is blank if the
    source has none. A key joins the values of `key_columns` with "-".
    """
    import shapely

    path = source.path
    with translate_read_errors(source):
        features = (
            _read_database_features(source, session)
            if source.is_in_database
            else _read_file_features(source)
        )
    metadata = TableMetadata(
        path=path, columns=[name for name in features.columns if name != "geometry"]
    )
    if missing_columns := [name for name in key_columns if not metadata.find_column(name)]:
        raise InputError(
            metadata.format_missing_column(
                missing_columns[0], "the shape's key; set `area` under `shapes`"
            )
        )
    if missing_columns := [name for name in attribute_columns if not metadata.find_column(name)]:
        raise InputError(metadata.format_missing_column(missing_columns[0], "for `only`"))
    stored_names = {name: metadata.find_column(name) for name in attribute_columns}
    stored_names[LAND_AREA_COLUMN] = metadata.find_first_column(LAND_COLUMNS)
    attributes = pl.DataFrame(
        {
            name: list(map(str, features[stored_name])) if stored_name else [""] * len(features)
            for name, stored_name in stored_names.items()
        }
    )
    is_in_degrees = np.all(np.abs(features.total_bounds) <= MAX_DEGREE_BOUNDS)
    if features.crs is None or (features.crs.is_geographic and not is_in_degrees):
        raise InputError(
            f"{path} doesn't say what projection its coordinates are in. Keep a shapefile's .prj "
            "file beside it, or save the file again with its projection."
        )
    key_parts = [features[metadata.find_column(name)] for name in key_columns]
    keys = [
        "-".join(str(part).strip().removesuffix(".0") for part in row)
        for row in zip(*key_parts, strict=True)
    ]
    polygons = _project_polygons(features)
    has_zero_area = shapely.area(polygons) == 0
    has_missing_key = np.any([part.isna() for part in key_parts], axis=0)
    invalid_indices = np.flatnonzero(has_zero_area | has_missing_key)
    if len(invalid_indices):
        raise InputError(
            f"{path}: features {format_values(invalid_indices + 1)} have "
            "no key, or are not polygons."
        )
    return keys, polygons, attributes


def _project_polygons(features: Any) -> np.ndarray:
    """Return the geometries in the equal-area projection, repaired. Empty ones become None."""
    import shapely

    projected = features.geometry.to_crs(EQUAL_AREA_CRS).to_numpy()
    is_invalid = ~shapely.is_valid(projected) & ~shapely.is_missing(projected)
    projected = projected.copy()
    projected[is_invalid] = shapely.make_valid(
        projected[is_invalid], method="structure", keep_collapsed=False
    )
    projected[shapely.is_empty(features.geometry.to_numpy())] = None
    return projected


def _read_database_features(source: TableMetadata, session: Session) -> Any:
    """Return a GeoDataFrame of a database table whose `geometry` column is WKB or WKT."""
    import geopandas

    metadata = databases.read_metadata(source, session)
    if not (column := metadata.find_column("geometry")):
        raise InputError(
            metadata.format_missing_column("geometry", "the shapes, in longitude and latitude")
        )
    rows = databases.read_text_columns(metadata, metadata.columns, session)
    is_binary = rows[column].str.contains("^[0-9A-Fa-f]+$").all()
    parse = geopandas.GeoSeries.from_wkb if is_binary else geopandas.GeoSeries.from_wkt
    shapes = parse(rows[column].to_list(), crs="OGC:CRS84")
    return geopandas.GeoDataFrame(rows.drop(column).to_pandas(), geometry=shapes)


def _read_file_features(source: TableMetadata) -> Any:
    """Return a GeoDataFrame of the file's layer that `source.sheet` names, or of its only layer."""
    import geopandas

    source = _resolve_layer_member(source)
    with archives.open_local_file(source) as path:
        if path.suffix.lower() in (".parquet", ".geoparquet"):
            return geopandas.read_parquet(path)
        layers = list(geopandas.list_layers(path)["name"])
        if source.sheet not in layers and (source.sheet or len(layers) > 1):
            raise InputError(
                f"{source.path} has the layers {format_values(layers)}. Choose one with `layer`."
            )
        return geopandas.read_file(path, layer=source.sheet)


def _resolve_layer_member(source: TableMetadata) -> TableMetadata:
    """Return `source` with the archive member that has its layer.

    Each geometry file in an archive counts as a layer. GDAL reads a zipped geodatabase whole.
    """
    if source.member or not archives.is_archive(source.path):
        return archives.resolve_member(source)
    files = [
        name
        for name in archives.list_members(source.path)
        if name.lower().endswith(GEOMETRY_EXTENSIONS)
    ]
    matches = [name for name in files if PurePosixPath(name).stem == source.sheet]
    candidates = matches or files
    if len(candidates) > 1:
        layers = format_values(PurePosixPath(name).stem for name in files)
        raise InputError(f"{source.path} has the layers {layers}. Choose one with `layer`.")
    layer = None if matches else source.sheet
    return source.model_copy(update={"member": next(iter(candidates), None), "sheet": layer})
