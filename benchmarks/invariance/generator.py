"""Simulate a small country, and a study of it with any combination of `FEATURES`."""

from collections.abc import Collection

import numpy as np
import polars as pl
from scipy.special import expit

from invariance.study import PARTIES, InputFile, Study

FEATURES = ("auto", "election", "past_vote", "periods", "subgroups", "several_surveys", "weights")
STATES = ("Norte", "Península", "Oeste", "Sur")
DISTRICTS_PER_STATE = 6
LEVELS = {
    "sex": ("female", "male"),
    "age": ("18-34", "35-64", "65+"),
    "education": ("school", "college", "graduate"),
}
# The weeks cross New Year.
WEEKS = ("2024-12-16", "2024-12-23", "2024-12-30", "2025-01-06")
RESPONDENT_COUNT = 2400


def sample_features(seed: int) -> frozenset[str]:
    is_used = np.random.default_rng([seed, 0]).random(len(FEATURES)) < 0.6
    return frozenset(feature for feature, used in zip(FEATURES, is_used, strict=True) if used)


def generate_study(seed: int, features: Collection[str]) -> Study:
    rng = np.random.default_rng([seed, 1])
    areas = _simulate_areas(rng)
    cells = _simulate_cells(areas, rng)
    respondents = _sample_respondents(cells, features, rng)
    voters = pl.col("count") * pl.col("turnout")
    results = cells.group_by("district", maintain_order=True).agg(
        dem=(voters * pl.col("dem_share")).sum().cast(int),
        rep=(voters * (1 - pl.col("dem_share"))).sum().cast(int),
    )
    surveys = respondents.partition_by("source", as_dict=True, include_key=False)
    poll_column = "week" if "periods" in features else None
    return Study(
        features=frozenset(features),
        surveys=tuple(
            InputFile(name, rows, poll_column=poll_column) for (name,), rows in surveys.items()
        ),
        frame=InputFile("frame", cells.select("district", *LEVELS, "count")),
        area_files=(InputFile("areas", areas.drop("area_effect")),),
        results=InputFile("results", results),
    )


def _simulate_areas(rng: np.random.Generator) -> pl.DataFrame:
    states = np.repeat(STATES, DISTRICTS_PER_STATE)
    income = rng.normal(60, 9, len(states)).round(1)
    urban = rng.uniform(0.1, 0.9, len(states)).round(2)
    state_effects = np.repeat(rng.normal(0, 0.25, len(STATES)), DISTRICTS_PER_STATE)
    residuals = state_effects + rng.normal(0, 0.15, len(states))
    return pl.DataFrame(
        {
            "district": [f"d{index + 1:02}" for index in range(len(states))],
            "name": [f"Región {index + 1}" for index in range(len(states))],
            "state": states,
            "income": income,
            "urban": urban,
            "area_effect": 0.04 * (income - 60) + 1.2 * (urban - 0.5) + residuals,
        }
    )


def _simulate_cells(areas: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    cells = areas
    for name, levels in LEVELS.items():
        effects = rng.permutation(np.linspace(-0.5, 0.5, len(levels)))
        table = pl.DataFrame({name: levels, f"{name}_effect": effects})
        cells = cells.join(table, how="cross", maintain_order="left_right")
    logits = cells.select(pl.sum_horizontal("^.*_effect$")).to_series().to_numpy()
    return cells.with_columns(
        count=rng.lognormal(8, 0.5, cells.height).astype(int),
        turnout=expit(0.5 + cells["age_effect"].to_numpy()),
        dem_share=expit(logits),
        logit=logits,
    )


def _sample_respondents(
    cells: pl.DataFrame, features: Collection[str], rng: np.random.Generator
) -> pl.DataFrame:
    def sample_events(probabilities: np.ndarray | float) -> np.ndarray:
        return rng.random(RESPONDENT_COUNT) < probabilities

    response_rates = np.exp(cells["education_effect"].to_numpy())
    sizes = cells["count"].to_numpy() * response_rates
    indices = rng.choice(cells.height, RESPONDENT_COUNT, p=sizes / sizes.sum())
    rows = cells[indices]
    has_voted = sample_events(rows["turnout"].to_numpy())
    is_dem = sample_events(rows["dem_share"].to_numpy())
    # Waves and surveys differ in size and in their answers, so that misweighting them shows.
    week_indices = rng.choice(len(WEEKS), RESPONDENT_COUNT, p=[0.4, 0.15, 0.2, 0.25])
    is_web = sample_events(0.35) & ("several_surveys" in features)
    logits = 0.6 * rows["logit"].to_numpy() + 1.2 * (is_dem - 0.5) + 0.4 * is_web
    logits += 0.35 * (week_indices - 1.5) * ("periods" in features)
    weights = rng.lognormal(0, 0.4, RESPONDENT_COUNT) / response_rates[indices]
    respondents = rows.select("district", "state", *LEVELS).with_columns(
        respondent=rng.permutation(RESPONDENT_COUNT) + 10_000,
        source=np.where(is_web, "web", "phone"),
        week=np.array(WEEKS)[week_indices],
        weight=weights.round(4),
        past_vote=np.where(has_voted, np.where(is_dem, *PARTIES), "stayed_home"),
        policy=np.where(sample_events(expit(logits)), "Favor", "Oppose"),
        intention=np.where(sample_events(expit(logits + 2 * (is_dem - 0.5))), *PARTIES),
    )
    feature_columns = {"periods": "week", "weights": "weight", "past_vote": "past_vote"}
    unused = [column for feature, column in feature_columns.items() if feature not in features]
    return respondents.drop(unused).sort("source", maintain_order=True)
