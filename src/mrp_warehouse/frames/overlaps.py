"""Areal interpolation: the share of each small unit that lies in each district.

Land that no district covers is either water, which files clip differently, or lies beyond a plan
that covers only part of a state. Shares are rescaled over the first, and never over the second.
"""

from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from mrp_warehouse.planning.code_filters import get_kept_row_mask
from mrp_warehouse.planning.inputs import IngestionPlan
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.shapes import LAND_AREA_COLUMN, read_shapes
from mrp_warehouse.utils.tables import build_schema, concat_with_schema

SQUARE_METRES_PER_MILE = 1609.344**2
# An intersection under this share of both its unit and its district is a sliver.
MAX_SLIVER_SHARE = 0.01
# Two districts overlap if they have more than this share of the smaller one in common.
MAX_OVERLAP_SHARE = 0.02
# A complete plan omits at most a few islands, and most of a typical unit is dry land.
MAX_UNCOVERED_UNIT_FRACTION = 0.005
MIN_MEAN_COVERAGE = 0.85
NEIGHBOUR_METRES = 100


def build_shape_table(sources: IngestionPlan, session: Session) -> pl.DataFrame:
    """Return the key, land area and WKB geometry of each selected row of the `shapes` inputs."""
    schema = build_schema(text="input_id raw_area", integer="row_number", number="square_miles")
    parts = []
    for input_spec in sources.get_inputs("shapes"):
        import shapely

        keys, polygons, attributes = read_shapes(
            input_spec.source, input_spec.roles["area"].columns, [*input_spec.only], session
        )
        input_spec.validate_unchanged()
        land_areas = attributes[LAND_AREA_COLUMN].cast(pl.Float64, strict=False).fill_nan(None)
        land_areas = land_areas.fill_null(pl.Series(shapely.area(polygons), nan_to_null=True))
        columns = {
            "input_id": input_spec.input_id,
            "row_number": np.arange(1, len(keys) + 1, dtype=np.int32),
            "raw_area": keys,
            "square_miles": land_areas / SQUARE_METRES_PER_MILE,
            "geometry": list(shapely.to_wkb(polygons)),
        }
        is_kept = get_kept_row_mask(attributes, input_spec.only, input_spec.source)
        parts.append(pl.DataFrame(columns).filter(is_kept))
    return concat_with_schema(schema | {"geometry": pl.Binary}, parts)


def build_overlap_table(sources: IngestionPlan, shapes: pl.DataFrame) -> pl.DataFrame:
    """Return the overlaps among `shapes`, as three kinds of rows.

    These are the shares of fine units in the coarse units that they split, the shares of units in
    districts, and the pairs of districts that overlap each other (`overlapped_area`).
    """
    schema = build_schema(
        text="geography units input_id raw_unit raw_area overlapped_area", number="unit_share"
    )
    parts = []
    input_ids = {
        (input_spec.owner, bool(input_spec.units)): input_spec.input_id
        for input_spec in sources.get_inputs("shapes")
    }
    units_by_name = {units.name: units for units in sources.units}
    get_polygons = cache(lambda input_id: dissolve_shapes(shapes.filter(input_id=input_id)))
    for coarse_units in sources.units:
        if (
            coarse_units.split_by
            and coarse_units.shapes
            and units_by_name[coarse_units.split_by].shapes
        ):
            fine_keys, fine_polygons = get_polygons(input_ids[coarse_units.split_by, True])
            coarse_keys, coarse_polygons = get_polygons(input_ids[coarse_units.name, True])
            fine_indices, coarse_indices, shares = compute_unit_shares(
                fine_polygons, coarse_polygons, "part"
            )
            links = {"raw_unit": fine_keys[fine_indices], "raw_area": coarse_keys[coarse_indices]}
            parts.append(pl.DataFrame({"units": coarse_units.name, **links, "unit_share": shares}))
    for geography in sources.geographies:
        placing_names = [
            geography.get_locating_units(units_by_name[name]) for name in geography.units
        ]
        for name in dict.fromkeys([*geography.units, *placing_names]):
            is_assigned = geography.assignment and geography.assignment.units == name
            if geography.shapes and units_by_name[name].shapes and not is_assigned:
                input_id = input_ids[geography.name, False]
                labels = {"geography": geography.name, "units": name, "input_id": input_id}
                parts += _overlay_districts(
                    get_polygons(input_ids[name, True]),
                    get_polygons(input_id),
                    geography.shapes.covers,
                    labels,
                )
    return concat_with_schema(schema, parts)


def _overlay_districts(
    unit_shapes: tuple[pl.Series, np.ndarray],
    district_shapes: tuple[pl.Series, np.ndarray],
    covers: Literal["all", "part"] | None,
    labels: dict[str, str],
) -> list[pl.DataFrame]:
    """Return the table of units' shares in districts, and that of overlapping districts."""
    unit_keys, units = unit_shapes
    district_keys, districts = district_shapes
    unit_indices, district_indices, shares = compute_unit_shares(units, districts, covers)
    links = {"raw_unit": unit_keys[unit_indices], "raw_area": district_keys[district_indices]}
    first, second = find_overlapping_districts(districts)
    pairs = {"raw_area": district_keys[first], "overlapped_area": district_keys[second]}
    return [
        pl.DataFrame({**labels, **links, "unit_share": shares}),
        pl.DataFrame(pairs).with_columns(input_id=pl.lit(labels["input_id"])),
    ]


def dissolve_shapes(shapes: pl.DataFrame) -> tuple[pl.Series, np.ndarray]:
    """Return the sorted values of `raw_area`, and the union of each one's geometries."""
    import shapely

    grouped = shapes.drop_nulls("geometry").group_by("raw_area").agg("geometry").sort("raw_area")
    polygon_groups = map(shapely.from_wkb, grouped["geometry"].to_list())
    merged = [
        polygons[0] if len(polygons) == 1 else shapely.union_all(polygons)
        for polygons in polygon_groups
    ]
    return grouped["raw_area"], np.array(merged, dtype=object)


def find_overlapping_districts(districts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index pairs of `districts` that overlap by more than MAX_OVERLAP_SHARE."""
    import shapely

    first, second = shapely.STRtree(districts).query(districts, predicate="intersects")
    first, second = first[first < second], second[first < second]
    common_areas = shapely.area(shapely.intersection(districts[first], districts[second]))
    is_large = common_areas > MAX_OVERLAP_SHARE * np.minimum(
        *shapely.area(districts)[[first, second]]
    )
    return first[is_large], second[is_large]


def compute_unit_shares(
    units: np.ndarray, districts: np.ndarray, covers: Literal["all", "part"] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the unit index, district index and unit's share of each intersection.

    Args:
        units: The polygons of the small units.
        districts: The polygons of the districts.
        covers: Whether the districts cover all or part of the units. If None, it is inferred.
    """
    import shapely

    shapely.prepare(districts)
    district_indices, unit_indices = shapely.STRtree(units).query(districts, predicate="intersects")
    unit_areas = shapely.area(units)
    intersection_areas = unit_areas[unit_indices]
    is_split = ~shapely.contains_properly(districts[district_indices], units[unit_indices])
    intersection_areas[is_split] = shapely.area(
        shapely.intersection(districts[district_indices[is_split]], units[unit_indices[is_split]])
    )
    shares = intersection_areas / unit_areas[unit_indices]
    coverage = np.bincount(unit_indices, shares, len(units))

    is_uncovered = coverage < 2 * MAX_SLIVER_SHARE
    has_uncovered = is_uncovered.mean() > MAX_UNCOVERED_UNIT_FRACTION
    if covers:
        is_complete = covers == "all"
    else:
        is_complete = not has_uncovered and coverage.mean() >= MIN_MEAN_COVERAGE
    outside_shares = np.zeros(len(units)) if is_complete else np.maximum(1 - coverage, 0)
    if not is_complete and has_uncovered and covers is None:
        # A unit's uncovered part is outside the plan only if it borders an uncovered unit.
        covered_indices = np.flatnonzero(~is_uncovered)
        tree = shapely.STRtree(units[is_uncovered])
        bordering = tree.query(units[covered_indices], "dwithin", NEIGHBOUR_METRES)[0]
        outside_shares[np.setdiff1d(covered_indices, covered_indices[bordering])] = 0
    outside_shares[outside_shares < MAX_SLIVER_SHARE] = 0

    # A sliver is a small part of both its unit and its district.
    is_kept = (shares > MAX_SLIVER_SHARE * (coverage + outside_shares)[unit_indices]) | (
        intersection_areas > MAX_SLIVER_SHARE * shapely.area(districts)[district_indices]
    )
    unit_indices = unit_indices[is_kept]
    district_indices = district_indices[is_kept]
    shares = shares[is_kept]
    shares /= (np.bincount(unit_indices, shares, len(units)) + outside_shares)[unit_indices]
    islands = np.setdiff1d(np.arange(len(units)), unit_indices)
    if is_complete and len(islands):
        nearest = shapely.STRtree(districts).nearest(units[islands])
        return (
            np.append(unit_indices, islands),
            np.append(district_indices, nearest),
            np.append(shares, np.ones(len(islands))),
        )
    return unit_indices, district_indices, shares
