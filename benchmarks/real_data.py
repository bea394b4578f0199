"""The models that peers are timed on, from the folder that MRP_TEST_DATA names."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

FIXED = ["income_z", "urban_z", "religion_z", "union_z"]
GROUPS = ["race", "sex", "education", "area_id", "state", "region"]
DEEP = ["age", "race:education", "race:sex", "age:education", "state:race", "region:education"]
TEXT = {"area_id": pl.String, "state": pl.String, "zcta": pl.String}


@dataclass(frozen=True)
class Case:
    cells: pl.DataFrame
    groups: list[str]

    @property
    def formula(self) -> str:
        return " + ".join([*FIXED, *(f"(1 | {group})" for group in self.groups)])

    def codes(self, group: str) -> pl.Series:
        return self.cells.select(pl.struct(group.split(":")).rank("dense") - 1).to_series()


def data_folder() -> Path:
    if "MRP_TEST_DATA" not in os.environ:
        raise SystemExit("Set MRP_TEST_DATA to the folder of real data.")
    return Path(os.environ["MRP_TEST_DATA"]).absolute()


def read(name: str) -> pl.DataFrame:
    path = data_folder() / name
    columns = pl.read_csv(path, n_rows=0).columns
    return pl.read_csv(path, schema_overrides={k: v for k, v in TEXT.items() if k in columns})


def load_case(name: str) -> Case:
    if name in ("full", "n5000"):
        return Case(read(f"reference/cells_{name}.csv"), GROUPS)
    if name == "senates":
        return Case(cells_of(ces_respondents("sldu"), GROUPS), GROUPS)
    return Case(
        cells_of(ces_respondents("cd").sample(15_000, seed=1), [*GROUPS, "age"]), GROUPS + DEEP
    )


def ces_respondents(geography: str) -> pl.DataFrame:
    """Same-sex marriage, with each ZIP code given to its largest district, as peers need."""
    crosswalk = read(f"us2016/{geography}_zcta_crosswalk.csv").sort("population", "area_id")
    largest = crosswalk.unique("zcta", keep="last").select(
        "area_id", lookupzip=pl.col("zcta").cast(int)
    )
    areas = read(f"us2016/{geography}_areas.csv").join(read("us2016/states.csv"), on="state")
    covariates = ["median_income", "share_urban", "share_evangelical_or_mormon", "share_union"]
    areas = areas.with_columns(
        ((pl.col(name) - pl.col(name).mean()) / pl.col(name).std()).alias(short)
        for name, short in zip(covariates, FIXED, strict=True)
    )
    return (
        read("us2016/ces2016.csv.gz")
        .drop_nulls("CC16_335")
        .join(largest, on="lookupzip")
        .join(areas, on="area_id")
        .sort("V101")
        .with_columns(
            answer=(pl.col("CC16_335") == 1).cast(int),
            sex=pl.col("gender").cast(pl.String),
            race=pl.col("race").clip(upper_bound=4).cast(pl.String),
            education=pl.col("educ").replace(4, 3).cast(pl.String),
            age=((2016 - pl.col("birthyr")).clip(20, 70) // 10).cast(pl.String),
        )
    )


def cells_of(respondents: pl.DataFrame, variables: list[str]) -> pl.DataFrame:
    cells = respondents.group_by(*variables, *FIXED, maintain_order=True)
    return cells.agg(successes=pl.col("answer").sum(), trials=pl.len())
