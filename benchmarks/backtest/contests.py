"""The elections that the backtest scores, and their real results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import duckdb
import geopandas
import polars as pl
from real_data import data_folder, read

BRITISH_PARTIES = ["Con", "Lab", "LD", "SNP", "PC", "Green", "Brexit", "Other"]
# Results outside this range are of unopposed or token candidates.
CONTESTED_RANGE = (0.02, 0.98)


@dataclass(frozen=True)
class Contest:
    label: str
    year: str
    """Contests of one year share their survey or their swing, so they are left out together."""
    study: str
    election: str
    geography: str | None
    """None for single-state polls, whose scores are averaged over the study's geographies."""
    read_results: Callable[[], pl.DataFrame]
    """Returns `area_id`, `party` and `actual`."""


def select_democratic_share(table: pl.DataFrame, share: pl.Expr) -> pl.DataFrame:
    results = table.select("area_id", party=pl.lit("D"), actual=share)
    return results.filter(pl.col("actual").is_between(*CONTESTED_RANGE))


def read_votes(
    name: str, columns: tuple[str, str] = ("dem", "rep"), **filters: int
) -> pl.DataFrame:
    table = read(name).filter(True, **filters)
    return select_democratic_share(table, pl.col(columns[0]) / pl.sum_horizontal(columns))


def convert_to_postal_keys(results: pl.DataFrame) -> pl.DataFrame:
    """Replace congressional districts' GEOIDs by keys such as `VT-01`."""
    postal_codes = dict(read("us2016/states.csv")["state", "postal"].rows())
    area_id = pl.col("area_id")
    state = area_id.str.head(2).replace_strict(postal_codes)
    return results.with_columns(area_id=state + "-" + area_id.str.tail(2).replace("00", "01"))


def read_president_by_district(year: int) -> pl.DataFrame:
    """The file has the districts of 2020, which differ from the frame's in two states."""
    table = pl.read_csv(data_folder() / "us2020/cd116_president.csv", infer_schema=False)
    is_unchanged = ~pl.col("area_id").str.head(2).is_in(["37", "42"])
    table = table.filter(is_unchanged, election=str(year))
    return select_democratic_share(table, pl.col("dem_two_party").cast(float))


def read_house_2018() -> pl.DataFrame:
    query = """
        with candidates as (
            select format('{}-{:02d}', state_po, greatest(district::int, 1)) as area_id, sum(candidatevotes::int) as votes,
                bool_or(party like 'DEMOCRAT%') as is_democrat, bool_or(party = 'REPUBLICAN') as is_republican
            from read_csv(?, all_varchar = true) where year = '2018' group by area_id, candidate)
        select area_id, sum(votes * is_democrat::int) / sum(votes * (is_democrat or is_republican)::int) as share
        from candidates group by all"""
    table = duckdb.sql(query, params=[str(data_folder() / "formats/mit_house_results.csv")]).pl()
    return select_democratic_share(table, pl.col("share"))


def read_house_2018_by_polling(is_polled: bool) -> pl.DataFrame:
    codes = [path.name.split("-")[2].upper() for path in data_folder().glob("house2018/polls/*.gz")]
    polled_ids = [f"{code[:2]}-{code[2:]}" for code in codes]
    return read_house_2018().filter(pl.col("area_id").is_in(polled_ids) == is_polled)


def read_britain_2019() -> pl.DataFrame:
    table = pl.read_csv(data_folder() / "uk2019/results_2019.csv", infer_schema_length=None)
    shares = pl.col(BRITISH_PARTIES[:3]) / pl.sum_horizontal(BRITISH_PARTIES)
    results = table.select(shares, area_id="constituency")
    return results.unpivot(index="area_id", variable_name="party", value_name="actual").drop_nulls()


def read_delegates(year: int) -> pl.DataFrame:
    """From 2019, only the districts that were not redrawn."""
    results = read_votes("virginia/house_of_delegates_results.csv", year=year)
    if year < 2019:
        return results
    redrawn = geopandas.read_file(data_folder() / "virginia/house_2019_redrawn_part.zip")
    return results.filter(
        ~pl.col("area_id").is_in([f"51{int(n):03}" for n in redrawn["District_N"]])
    )


COUNTIES_2020 = partial(read_votes, "us2020/county_results_2020.csv", ("biden", "trump"))
STATE_HOUSES_2018 = partial(read_votes, "us2018/state_house_results_2018.csv")
CONTESTS = [
    Contest("2016 president, counties", "2016", "ces2016", "president", "county", partial(read_votes, "us2016/county_results_2016.csv")),
    Contest("2016 president, districts", "2016", "ces2016", "president", "cd", partial(read_president_by_district, 2016)),
    Contest("2016 president, state polls", "2016", "polls2016", "poll", None, partial(read_votes, "us2016/sldl_results_2016.csv")),
    Contest("2017 Virginia House, 2016 CES", "2016", "ces2016", "delegates", "virginia", partial(read_delegates, 2017)),
    Contest("2018 House, polled districts", "2018", "house2018", "forecast", "cd", partial(read_house_2018_by_polling, True)),
    Contest("2018 House, unpolled districts", "2018", "house2018", "forecast", "cd", partial(read_house_2018_by_polling, False)),
    Contest("2018 House, CES", "2018", "ces2018", "house", "cd", read_house_2018),
    Contest("2018 state houses", "2018", "ces2018", "state_houses", "sldl", STATE_HOUSES_2018),
    Contest("2018 state houses, president only", "2018", "ces2018", "from_president", "sldl", STATE_HOUSES_2018),
    Contest("2018 state houses, state polls", "2018", "polls2018", "poll", None, STATE_HOUSES_2018),
    Contest("2019 Virginia House, 2018 CES", "2018", "ces2018", "delegates", "virginia", partial(read_delegates, 2019)),
    Contest("2019 Britain", "2019", "uk2019", "forecast", "constituency", read_britain_2019),
    Contest("2020 president, counties", "2020", "ces2020", "president", "county", COUNTIES_2020),
    Contest("2020 president, districts", "2020", "ces2020", "president", "cd", lambda: convert_to_postal_keys(read_president_by_district(2020))),
    Contest("2020 House", "2020", "ces2020", "house", "cd", lambda: convert_to_postal_keys(read_votes("us2020/house_results_2020.csv"))),
    Contest("2020 president, state polls", "2020", "polls2020", "poll", None, COUNTIES_2020),
]  # fmt: skip
