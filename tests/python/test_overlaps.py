import geopandas
import numpy as np
import polars as pl
import pytest
import shapely
from building import read_text
from shapely import box

from mrp_warehouse import InputError
from mrp_warehouse.frames.overlaps import compute_unit_shares
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.shapes import read_shapes

KM = 1000
GRID = np.array(
    [box(x * KM, y * KM, (x + 1) * KM, (y + 1) * KM) for x in range(10) for y in range(10)]
)


def carried(districts, counts=None, **options):
    unit, district, share = compute_unit_shares(GRID, np.array(districts), **options)
    return np.bincount(district, share * (1 if counts is None else counts[unit]))


def test_a_coastline_drawn_differently_loses_nobody():
    assert carried([box(0, 300, 4500, 10 * KM), box(4500, 300, 10 * KM, 10 * KM)]) == pytest.approx(
        [45, 55]
    )


def test_a_plan_of_part_of_the_state_is_not_stretched():
    assert carried([box(0, 0, 2500, 10 * KM)]) == pytest.approx([25])
    assert carried([box(0, 0, 9500, 10 * KM)], covers="part") == pytest.approx([95])


def test_slivers_go_to_the_unit_s_own_district():
    assert carried([box(0, 0, 5004, 10 * KM), box(5004, 0, 10 * KM, 10 * KM)]) == pytest.approx(
        [50, 50]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_plans_conserve_counts(seed):
    rng = np.random.default_rng(seed)
    state = box(0, 0, 10 * KM, 10 * KM)
    cells = shapely.voronoi_polygons(
        shapely.multipoints(rng.random((9, 2)) * 10 * KM), extend_to=state
    )
    counts = rng.gamma(1, 100, 100)
    assert carried(shapely.intersection(cells.geoms, state), counts).sum() == pytest.approx(
        counts.sum()
    )


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        ("a.shp", 3857),
        ("a.shp.zip", 4269),
        ("a.geojson", 4326),
        ("a.gpkg", 32618),
        ("a.parquet", 5070),
    ],
)
def test_every_format_and_projection_gives_the_same_valid_shape(tmp_path, name, crs):
    bow_tie = shapely.Polygon([(-77, 38), (-76.9, 38.1), (-76.9, 38), (-77, 38.1)])
    features = geopandas.GeoDataFrame({"Key": ["01A"]}, geometry=[bow_tie], crs=4326).to_crs(crs)
    (features.to_parquet if name.endswith("parquet") else features.to_file)(tmp_path / name)
    keys, polygons, _ = read_shapes(TableMetadata(path=tmp_path / name), ["key"], [])
    assert keys == ["01A"]
    assert shapely.area(polygons[0]) / 1e6 == pytest.approx(11.1 * 8.78 / 2, rel=0.005)


def test_a_file_with_no_projection_is_an_error(tmp_path):
    geopandas.GeoDataFrame({"key": [1]}, geometry=[box(0, 0, 1, 1)], crs=4326).to_file(
        tmp_path / "a.shp"
    )
    (tmp_path / "a.prj").unlink()
    with pytest.raises(InputError, match="doesn't say what projection"):
        read_shapes(TableMetadata(path=tmp_path / "a.shp"), ["key"], [])


def test_virginia_s_precinct_votes_give_its_house_results(real_data):
    unit_keys, units, _ = read_shapes(
        TableMetadata(path=real_data / "virginia/precinct_shapes.parquet"), ["GEOID20"], []
    )
    keys, districts, _ = read_shapes(
        TableMetadata(path=real_data / "virginia/house_2016.geojson"), ["GEOID"], []
    )
    precincts = pl.read_csv(real_data / "virginia/precincts.csv", infer_schema=False)
    precincts = pl.DataFrame({"GEOID20": unit_keys}).join(
        precincts, on="GEOID20", maintain_order="left"
    )
    votes = precincts["pre_16_dem_cli", "pre_16_rep_tru"].cast(pl.Float64).to_numpy()
    unit, district, share = compute_unit_shares(units, districts)
    clinton, trump = (np.bincount(district, share * party[unit]) for party in votes.T)
    found = pl.DataFrame({"area_id": keys, "share": clinton / (clinton + trump)})
    both = found.join(read_text(real_data / "us2016/sldl_results_2016.csv"), on="area_id")
    assert clinton.sum() + trump.sum() == pytest.approx(votes.sum(), rel=1e-4)
    assert both.height == 100
    assert (both["share"] - both["dem_share"]).abs().mean() < 0.003
