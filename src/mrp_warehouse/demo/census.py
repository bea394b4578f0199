"""Format the simulated country as Census API tables, Geocorr files and election results."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mrp_warehouse.demo.country import (
    CITIZEN_SHARE,
    EDUCATION,
    OTHER_PARTY_SHARE,
    RACE,
    SEX,
    SWITCHER_SHARE,
    Country,
)

SUMMARY_LEVELS = {"cd": "5001600US", "sldu": "610U600US"}
# By ACS table suffix, the share of each race that it counts. Some Hispanics are in the
# Black table too.
RACE_TABLES = {
    "": [1, 1, 1, 1, 1],
    "H": [1, 0, 0, 0, 0],
    "B": [0, 1, 0.02, 0, 0],
    "I": [0, 0, 1, 0, 0],
    "D": [0, 0, 0, 1, 0],
}
PEOPLE_PER_ADULT = 1.45


def sum_by_area(country: Country, geography: str, values: dict[str, np.ndarray]) -> pl.DataFrame:
    """Return the sums by `area_id` of `values`, whose arrays have one element for each block."""
    area = (country.blocks["state"] + country.blocks[geography]).alias("area_id")
    return pl.DataFrame(values).with_columns(area).group_by("area_id").sum().sort("area_id")


def compute_area_means(country: Country, geography: str, names: list[str]) -> pl.DataFrame:
    """Return the means by `area_id` of the block columns `names`, weighted by adults."""
    adults = country.blocks["adults"].to_numpy()
    weighted = {name: adults * country.blocks[name].to_numpy() for name in names}
    sums = sum_by_area(country, geography, {"adults": adults, **weighted})
    return sums.select("area_id", (pl.col(names) / pl.col("adults")).round(4))


def build_acs_tables(country: Country, geography: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield the id and rows of each ACS table, as the Census API returns them."""
    state_names = dict(country.states["fips", "state_name"].rows())
    income = (
        compute_area_means(country, geography, ["median_income"])["median_income"].round().cast(int)
    )
    for table, lines in _generate_block_counts(country):
        columns = {
            f"{table}_{line:03}E": counts.round().astype(int) for line, counts in lines.items()
        }
        sums = sum_by_area(country, geography, columns)
        if table == "B19013":
            sums = sums.with_columns(B19013_001E=income)
        ids = sums["area_id"]
        labels = pl.Series(
            "NAME",
            [f"Simulated District {area_id[2:]}, {state_names[area_id[:2]]}" for area_id in ids],
        )
        yield (
            table,
            sums.select((SUMMARY_LEVELS[geography] + ids).alias("GEO_ID"), labels, *columns),
        )


def build_geocorr_table(country: Country, geography: str) -> pl.DataFrame:
    """Return the crosswalk from ZIP codes to areas, with Geocorr's row of column labels first."""
    intersections = country.blocks.group_by("zip", "state", geography).agg(
        pop20=pl.col("adults").sum().cast(int)
    )
    share = (pl.col("pop20") / pl.col("pop20").sum().over("zip")).round(3)
    rows = (
        intersections.with_columns(afact=share)
        .rename({"zip": "zcta"})
        .sort(pl.all())
        .cast(pl.String)
    )
    labels = [
        "ZIP census tabulation area",
        "State code",
        "District",
        "Total population",
        "Allocation factor",
    ]
    return pl.concat([pl.DataFrame([labels], schema=rows.schema, orient="row"), rows])


def _generate_block_counts(country: Country) -> Iterator[tuple[str, dict[int, np.ndarray]]]:
    """Yield each ACS table's id, and the blocks' counts by line number. Line 1 is the total."""
    adults = country.adults
    total = country.blocks["adults"].to_numpy()

    def sum_by_line(
        population: np.ndarray, last_line: int, line_by_cell: np.ndarray
    ) -> dict[int, np.ndarray]:
        lines = {
            line: population[:, line_by_cell == line].sum(axis=1).round()
            for line in range(2, last_line + 1)
        }
        return {1: np.sum(list(lines.values()), axis=0), **lines}

    yield "B15002", sum_by_line(adults, 35, np.array([10, 11, 13, 15, 16])[EDUCATION] + 17 * SEX)
    for letter, shares in RACE_TABLES.items():
        population = adults * np.array(shares)[RACE]
        yield f"B05003{letter}", sum_by_line((population * CITIZEN_SHARE).round(), 23, 9 + 11 * SEX)
        if letter:
            yield (
                f"C15002{letter}",
                sum_by_line(population, 11, 3 + np.minimum(EDUCATION, 3) + 5 * SEX),
            )
    yield "B01001", {1: total * PEOPLE_PER_ADULT}
    yield "B19013", {1: total}
    yield "B21001", {1: total, 2: total * country.blocks["share_veteran"].to_numpy()}
    couples = total * country.blocks["share_same_sex_couples"].to_numpy()
    yield "B11009", {1: total / 2, 4: couples / 4, 9: couples / 4}


def compute_past_results(country: Country, geography: str) -> pl.DataFrame:
    """Return the two parties' votes by area in the election that respondents recall."""
    citizens = country.adults * CITIZEN_SHARE
    voters = country.count_positive(citizens, "turnout")
    current_votes = country.count_positive(citizens, "turnout", "vote")
    past_votes = current_votes + SWITCHER_SHARE * (voters - 2 * current_votes)
    votes = {"democratic": past_votes, "republican": voters - past_votes}
    counts = sum_by_area(
        country,
        geography,
        {party: party_votes * (1 - OTHER_PARTY_SHARE) for party, party_votes in votes.items()},
    )
    return counts.with_columns(pl.col(list(votes)).round().cast(int))
