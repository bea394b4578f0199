"""The CES study as a plain script: 30 point fits with GPBoost, poststratified in NumPy.

    MRP_TEST_DATA=... python benchmarks/gpboost_study.py OUT.csv

It has the formula of examples/ces2016.yml. As such scripts do, it gives each ZIP code to its largest
district, ignores the weights, checks nothing and has no intervals.
"""

import sys

import gpboost
import numpy as np
import polars as pl
import yaml
from measuring import ROOT
from real_data import data_folder, read
from scipy.special import expit

COVARIATES = ["median_income", "density", "share_urban", "share_college", "share_black"]
COVARIATES += ["share_hispanic", "share_evangelical_or_mormon", "share_union"]
GROUPS = ["race", "age", "education", "race_education", "area_id", "state", "region"]
RACES = {1: "white", 2: "black", 3: "hispanic"}
EDUCATIONS = ["no_diploma", "high_school", "some_college", "some_college", "bachelor", "graduate"]
AGES = ["18-29", "30-39", "40-49", "50-59", "60-69", "70+"]


def respondents() -> pl.DataFrame:
    decade = (2016 - pl.col("birthyr")).clip(20, 70) // 10
    return read("us2016/ces2016.csv.gz").with_columns(
        sex=pl.col("gender").replace_strict({1: "male", 2: "female"}),
        race=pl.col("race").replace_strict(RACES, default="other"),
        education=pl.col("educ").replace_strict(dict(enumerate(EDUCATIONS, 1))),
        age=decade.replace_strict(dict(enumerate(AGES, 2))),
    )


def with_areas(rows: pl.DataFrame, geography: str) -> pl.DataFrame:
    areas = read(f"us2016/{geography}_areas.csv").join(read("us2016/states.csv"), on="state")
    numbers = pl.col(COVARIATES)
    areas = areas.with_columns(pl.col("median_income", "density").log()).with_columns(
        (numbers - numbers.mean()) / numbers.std()
    )
    return rows.join(areas, on="area_id").with_columns(
        race_education=pl.col("race") + pl.col("education"),
        is_male=(pl.col("sex") == "male").cast(float),
        one=1.0,
    )


def estimates(survey: pl.DataFrame, frame: pl.DataFrame, column: str) -> pl.DataFrame:
    fixed = ["one", "is_male", *COVARIATES]
    cells = (
        survey.drop_nulls(column)
        .group_by(*GROUPS, *fixed)
        .agg(share=(pl.col(column) == 1).mean(), trials=pl.len().cast(float))
    )
    model = gpboost.GPModel(
        group_data=cells.select(pl.col(GROUPS).rank("dense")).to_numpy(),
        likelihood="binomial_logit",
        weights=cells["trials"].to_numpy(),
        matrix_inversion_method="cholesky",
    )
    model.fit(y=cells["share"].to_numpy(), X=cells[fixed].to_numpy())
    effects = np.asarray(model.predict_training_data_random_effects())
    logits = frame[fixed].to_numpy() @ np.asarray(model.get_coef()).ravel()
    for name, effect in zip(GROUPS, effects.T, strict=True):
        own = dict(zip(cells[name], effect, strict=True))
        logits += frame[name].replace_strict(own, default=0.0).to_numpy()
    people = frame.select("area_id", "count", yes=pl.col("count") * expit(logits))
    return people.group_by("area_id").agg(estimate=pl.sum("yes") / pl.sum("count"))


if __name__ == "__main__":
    questions = yaml.safe_load((ROOT / "examples/ces2016.yml").read_text())["questions"]
    everyone, parts = respondents(), []
    for geography in ("cd", "sldu", "sldl"):
        crosswalk = read(f"us2016/{geography}_zcta_crosswalk.csv").sort("population", "area_id")
        largest = crosswalk.unique("zcta", keep="last").select(
            "area_id", lookupzip=pl.col("zcta").cast(int)
        )
        survey = with_areas(everyone.join(largest, on="lookupzip"), geography)
        frame = with_areas(
            pl.read_parquet(data_folder() / f"us2016/{geography}_frame.parquet"), geography
        )
        for question in questions:
            labels = {"question": pl.lit(question["name"]), "geography": pl.lit(geography)}
            parts.append(estimates(survey, frame, question["column"]).with_columns(**labels))
    pl.concat(parts).write_csv(sys.argv[1])
