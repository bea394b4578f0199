"""Surveys drawn from the multilevel model itself, with each area's true value."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

FORMULA = "income + sex + (1 | race) + (1 | education) + (1 | area) + (1 | state)"
SLOPES = " + (0 + sex | state) + (0 + income | race)"


@dataclass(frozen=True)
class Simulation:
    formula: str
    survey: pl.DataFrame
    frame: pl.DataFrame
    truth: pl.DataFrame


def simulate(
    respondents: int,
    areas: int,
    rate: float = 0.5,
    area_scale: float = 0.3,
    slopes: bool = False,
    seed: int = 0,
    unsampled: float = 0.0,
) -> Simulation:
    rng = np.random.default_rng(seed)
    states = min(50, max(3, areas // 4))
    area, race, sex, education = np.indices((areas, 4, 2, 5)).reshape(4, -1)
    state, income = area % states, rng.normal(size=areas)[area]
    count = (
        rng.dirichlet([6, 1.5, 1.5, 1], areas)[area, race]
        * rng.dirichlet([2, 5, 5, 4, 2], areas)[area, education]
        * rng.lognormal(10, 0.3, areas)[area]
    )
    logit = (
        0.25 * income
        + 0.3 * sex
        + rng.normal(0, 0.5, 4)[race]
        + rng.normal(0, 0.3, 5)[education]
        + rng.normal(0, area_scale, areas)[area]
        + rng.normal(0, 0.2, states)[state]
    )
    if slopes:
        logit += rng.normal(0, 0.2, (states, 2))[state, sex] + rng.normal(0, 0.2, 4)[race] * income
    intercept = brentq(lambda at: np.average(expit(at + logit), weights=count) - rate, -20, 20)
    chance = expit(intercept + logit)
    labels = {"area": area, "state": state, "race": race, "sex": sex, "education": education}
    frame = pl.DataFrame(labels).select(
        pl.format(f"{name}_{{}}", pl.col(name).cast(pl.String).str.zfill(5)).alias(name)
        for name in labels
    )
    frame = frame.with_columns(income=income, count=count)

    reach = count * (area >= unsampled * areas)
    cell = rng.choice(len(count), respondents, p=reach / reach.sum())
    survey = frame[cell].drop("count")
    survey = survey.with_columns(
        answer=rng.binomial(1, chance[cell]), weight=rng.lognormal(0, 0.6, respondents)
    )
    truth = pl.DataFrame(
        {
            "area": frame["area"].unique().sort(),
            "truth": np.bincount(area, count * chance) / np.bincount(area, count),
            "respondents": np.bincount(area[cell], minlength=areas),
        }
    )
    return Simulation(FORMULA + SLOPES * slopes, survey, frame, truth)
