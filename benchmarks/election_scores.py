"""Score a build of examples/election2016.yml against the real district results.

    MRP_TEST_DATA=... python benchmarks/election_scores.py warehouse/election2016.duckdb

Errors are in points. `corrected` is scored where the 2012 vote is known, beside the uniform swing
that takes each district's 2012 share to its state's 2016 result.
"""

import sys
from pathlib import Path

import duckdb
import polars as pl
from real_data import read

GEOGRAPHIES = ("cd", "sldu", "sldl")


def scored_areas(database: str | Path) -> pl.DataFrame:
    with duckdb.connect(database, read_only=True) as connection:
        estimates = connection.sql(
            "from election_estimates join areas using (geography, area_id)"
        ).pl()
    results, past = (
        pl.concat(
            read(f"us2016/{name}_results_{year}.csv").with_columns(geography=pl.lit(name))
            for name in GEOGRAPHIES
        )
        for year in (2016, 2012)
    )
    states = read("us2016/state_results_2016.csv").select("state", state_share="dem_share")
    weight = pl.col("expected_voters") * pl.col("dem_share_2012").is_not_null()
    state_2012 = ((pl.col("dem_share_2012") * weight).sum() / weight.sum()).over(
        "election", "geography", "state"
    )
    return (
        estimates.join(past, on=["geography", "area_id"], how="left")
        .with_columns(state=pl.col("area_id").str.head(2))
        .join(states, on="state")
        .with_columns(swung=pl.col("dem_share_2012") + pl.col("state_share") - state_2012)
        .join(results, on=["geography", "area_id"])
        .filter((pl.col("election") != "corrected") | pl.col("swung").is_not_null())
    )


def scores(areas: pl.DataFrame) -> pl.DataFrame:
    truth, chance = pl.col("dem_share"), pl.col("win_probability")
    is_likely = pl.max_horizontal(chance, 1 - chance).is_between(0.7, 0.9)
    return (
        areas.group_by("election", "geography")
        .agg(
            areas=pl.len(),
            error=100 * (pl.col("vote_share") - truth).abs().mean(),
            bias=100 * (pl.col("vote_share") - truth).mean(),
            uniform_swing=100 * (pl.col("swung") - truth).abs().mean(),
            coverage=truth.is_between("lower_90", "upper_90").mean(),
            likely=is_likely.sum(),
            favourite_wins=((chance > 0.5) == (truth > 0.5)).filter(is_likely).mean(),
            brier=((chance - (truth > 0.5)) ** 2).mean(),
        )
        .sort("election", "geography")
    )


def other_states(database: str | Path) -> dict[str, float]:
    """`calibrated` in the congressional districts that the 2016 results file lacks."""
    with duckdb.connect(database, read_only=True) as connection:
        found = connection.sql("from election_estimates where election = 'calibrated'").pl()
    districts = read("house2018/districts.csv").with_columns(postal=pl.col("district").str.head(2))
    real = districts.join(read("us2016/states.csv"), on="postal").select(
        area_id=pl.col("state") + pl.col("district").str.tail(2), truth="president_2016"
    )
    others = real.join(read("us2016/cd_results_2016.csv"), on="area_id", how="anti")
    return (
        found.filter(geography="cd")
        .join(others, on="area_id")
        .select(
            areas=pl.len(),
            error=100 * (pl.col("vote_share") - pl.col("truth")).abs().mean(),
            coverage=pl.col("truth").is_between("lower_90", "upper_90").mean(),
        )
        .row(0, named=True)
    )


if __name__ == "__main__":
    with pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(scores(scored_areas(sys.argv[1])), other_states(sys.argv[1]))
