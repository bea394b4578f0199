"""Totals in frames and results are found by arithmetic, and chance sums are not."""

import numpy as np
import polars as pl
import pytest
from reading import read_tables

import mrp_warehouse as mrp
from mrp_warehouse import InputError
from mrp_warehouse.planning.sums import find_totals

CELLS = pl.DataFrame({"sex": list("fffmmm"), "age": ["young", "middle", "old"] * 2})
LONG_RESULTS = {"party": "party", "votes": {"D": "D", "R": "R"}}
WIDE_RESULTS = {"votes": {"D": "D", "R": "R"}}


def make_frame(area_count=15, seed=0):
    """Areas N00, N01, ... in three regions, with independent random counts."""
    areas = pl.DataFrame({"area": [f"N{index % 3}{index // 3}" for index in range(area_count)]})
    frame = areas.sort("area").join(CELLS, how="cross")
    return frame.with_columns(count=np.random.default_rng(seed).integers(900, 9000, frame.height))


def sum_areas(frame, area):
    return frame.group_by("sex", "age", area=area, maintain_order=True).agg(pl.sum("count"))


def concat_rows(*tables):
    return pl.concat(tables, how="diagonal_relaxed")


def shuffle_rows(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def make_precincts(area_count=12, precinct_count=8, mean_votes=700, seed=0):
    """Each area has two towns."""
    rng, index = np.random.default_rng(seed), np.arange(area_count * precinct_count)
    votes = rng.lognormal(np.log(mean_votes), 0.6, len(index)).astype(int)
    first_party = rng.binomial(votes, rng.uniform(0.3, 0.7, len(index)))
    return pl.DataFrame(
        {
            "area": [f"a{number}" for number in index // precinct_count],
            "town": [f"t{number}" for number in 2 * index // precinct_count],
            "station": [f"s{number}" for number in index % precinct_count],
            "D": first_party,
            "R": votes - first_party,
        }
    )


def pivot_longer(table):
    identifiers = [name for name in table.columns if name not in ("D", "R")]
    long = table.with_row_index().unpivot(["D", "R"], index=["index", *identifiers])
    return (
        long.sort("index", "variable").drop("index").rename({"variable": "party", "value": "votes"})
    )


def get_frame_totals(tmp_path, frame, formula="sex + (1 | age)"):
    counts = read_tables(tmp_path, frame=frame, formula=formula).counts
    return set(counts["total_description"].drop_nulls())


def get_vote_totals(tmp_path, results):
    spec = LONG_RESULTS if "party" in results.columns else WIDE_RESULTS
    rows = read_tables(tmp_path, results=results, results_spec=spec).attributes
    return set(rows.filter("is_total")["total_description"])


def test_frame_totals_are_found_by_key_prefix_in_any_row_order(tmp_path):
    frame = make_frame()
    regions, country = sum_areas(frame, pl.col("area").str.head(2)), sum_areas(frame, pl.lit("N"))
    totals = get_frame_totals(tmp_path, shuffle_rows(concat_rows(frame, regions, country)))
    assert totals == {f"'{key}' in column 'area'" for key in ("N", "N0", "N1", "N2")}


@pytest.mark.parametrize("layout", ["adjacent", "parent_column", "rounded"])
def test_one_regional_total_with_unrelated_key_is_found(tmp_path, layout):
    names = {
        key: f"{7 * index % 30}x"
        for index, key in enumerate(make_frame(30)["area"].unique(maintain_order=True))
    }
    frame = make_frame(30).with_columns(
        pl.col("area").replace(names), parent=pl.col("area").str.head(2)
    )
    total = sum_areas(frame.filter(parent="N0"), pl.lit("Nordland"))
    if layout == "parent_column":
        frame = shuffle_rows(concat_rows(frame, total))
    else:
        frame = concat_rows(total, frame).drop("parent")
    if layout == "rounded":
        frame = frame.with_columns((pl.col("count") / 5).round().cast(int) * 5)
    assert get_frame_totals(tmp_path, frame) == {"'Nordland' in column 'area'"}


def test_frame_total_of_equal_round_counts_is_found(tmp_path):
    frame = make_frame().with_columns(count=1000)
    totals = get_frame_totals(tmp_path, concat_rows(frame, sum_areas(frame, pl.lit("Suomi"))))
    assert totals == {"'Suomi' in column 'area'"}


@pytest.mark.parametrize("formula", ["sex + (1 | age)", "sex"])
def test_subtotal_level_is_found_in_used_and_unused_columns(tmp_path, formula):
    frame = make_frame()
    subtotal = (
        frame.filter(pl.col("age") != "old")
        .group_by("area", "sex")
        .agg(pl.sum("count"), age=pl.lit("actifs"))
    )
    totals = get_frame_totals(tmp_path, concat_rows(frame, subtotal), formula)
    assert totals == {"'actifs' in column 'age'"}


@pytest.mark.parametrize("area_count", [3, 10, 300])
@pytest.mark.parametrize("step", [1, 1000])
def test_frame_of_fixed_shares_has_no_totals(tmp_path, area_count, step):
    populations = step * np.random.default_rng(2).integers(5000 // step, 90_000 // step, area_count)
    counts = np.outer(populations, [0.25, 0.15, 0.1] * 2).round().ravel()
    assert get_frame_totals(tmp_path, make_frame(area_count).with_columns(count=counts)) == set()


def test_frame_of_several_years_is_refused_under_any_column_name(tmp_path):
    editions = [make_frame(seed=year).with_columns(vuosi=year) for year in (2019, 2023)]
    with pytest.raises(
        InputError, match="column 'vuosi': the rows of '2019', '2023' would be added"
    ):
        get_frame_totals(tmp_path, concat_rows(*editions))


@pytest.mark.parametrize("reshape", [pivot_longer, pl.DataFrame.clone], ids=["long", "wide"])
@pytest.mark.parametrize("reorder", [shuffle_rows, pl.DataFrame.clone], ids=["shuffled", "sorted"])
def test_one_subtotal_in_results_is_found(tmp_path, reshape, reorder):
    precincts = make_precincts()
    subtotal = (
        precincts.filter(town="t5")
        .group_by("area", "town")
        .agg(pl.sum("D", "R"), station=pl.lit("合計"))
    )
    results = reorder(reshape(concat_rows(precincts, subtotal)))
    assert get_vote_totals(tmp_path, results) == {"'合計' in column 'station'"}


def test_small_totals_in_every_precinct_are_found(tmp_path):
    modes = [
        make_precincts(mean_votes=12, seed=seed).with_columns(mode=pl.lit(mode))
        for seed, mode in enumerate(["urne", "poste"])
    ]
    totals = (
        concat_rows(*modes)
        .group_by("area", "town", "station")
        .agg(pl.sum("D", "R"), mode=pl.lit("ensemble"))
    )
    results = shuffle_rows(pivot_longer(concat_rows(*modes, totals)))
    assert "'ensemble' in column 'mode'" in get_vote_totals(tmp_path, results)


def test_levels_that_share_keys_in_results_are_named_by_their_column(tmp_path):
    districts = make_precincts(3, 10).select(
        "D", "R", parent="area", area=pl.int_range(1, 31), tier=pl.lit("circ")
    )
    regions = (
        districts.group_by("parent")
        .agg(pl.sum("D", "R"))
        .with_columns(area=pl.int_range(1, 4), tier=pl.lit("reg"))
    )
    results = shuffle_rows(pivot_longer(concat_rows(districts, regions).drop("parent")))
    assert get_vote_totals(tmp_path, results) == {"'reg' in column 'tier'"}


@pytest.mark.parametrize("mean_votes", [8, 60, 700])
def test_chance_sums_among_thousands_of_areas_are_not_totals(tmp_path, mean_votes):
    assert get_vote_totals(tmp_path, pivot_longer(make_precincts(3000, 3, mean_votes))) == set()


def test_years_of_results_are_contests_under_any_column_name(tmp_path):
    elections = [
        make_precincts(seed=year).with_columns(Tag=pl.lit(f"26.09.{year}")) for year in (2017, 2021)
    ]
    rows = read_tables(
        tmp_path, results=pivot_longer(concat_rows(*elections)), results_spec=LONG_RESULTS
    ).attributes
    assert set(rows["raw_contest"]) == {"Tag 2017", "Tag 2021"}


def test_find_totals_finds_one_total_among_many_items():
    counts = np.random.default_rng(0).integers(100, 5000, (50_000, 3))
    counts[777] = counts[778:800].sum(axis=0)
    assert np.flatnonzero(find_totals(counts)).tolist() == [777]


def test_candidates_years_of_birth_are_not_contests(tmp_path):
    results = pivot_longer(make_precincts()).with_columns(born=1950 + pl.int_range(pl.len()) % 2)
    rows = read_tables(tmp_path, results=results, results_spec=LONG_RESULTS).attributes
    assert set(rows["raw_contest"]) == {""}


@pytest.mark.parametrize("label", [None, "Razem"])
def test_one_small_subtotal_with_an_unusual_label_is_found(tmp_path, label):
    precincts = make_precincts(area_count=400, mean_votes=60)
    assert get_vote_totals(tmp_path, precincts) == set()
    subtotal = precincts.filter(town="t5").group_by("area", "town").agg(pl.sum("D", "R"))
    subtotal = subtotal.with_columns(station=pl.lit(label, pl.String))
    totals = get_vote_totals(tmp_path, shuffle_rows(concat_rows(precincts, subtotal)))
    assert totals == {f"'{label or ''}' in column 'station'"}


@pytest.fixture(scope="module")
def api_fit():
    survey = make_frame().sample(600, with_replacement=True, seed=1)
    survey = survey.with_columns(y=np.random.default_rng(1).integers(2, size=600))
    return mrp.fit("(1 | sex) + (1 | age)", survey, "y", draws=100)


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
def test_poststratify_refuses_a_total_that_it_would_add_to_its_parts(api_fit, convert):
    frame = make_frame()
    with_country = convert(concat_rows(frame, sum_areas(frame, pl.lit("Suomi"))))
    with pytest.raises(InputError, match="counted twice: 'Suomi' in column 'area'"):
        mrp.poststratify(api_fit, with_country, "sex")
    populations = mrp.poststratify(api_fit, with_country, "area")["population"]
    assert populations.sum() == pytest.approx(2 * frame["count"].sum())

    subtotal = frame.filter(pl.col("age") != "old").group_by("area", "sex").agg(pl.sum("count"))
    with_subtotal = convert(concat_rows(frame, subtotal.with_columns(age=pl.lit("actifs"))))
    with pytest.raises(InputError, match="'actifs' in column 'age'"):
        mrp.poststratify(api_fit, with_subtotal, "area")
    estimates = mrp.poststratify(api_fit, with_subtotal, only={"age": ["young", "middle", "old"]})
    assert estimates["population"].item() == pytest.approx(frame["count"].sum())
