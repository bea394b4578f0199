"""Write studies of a simulated population, under the default settings, with their true values."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from scipy.special import expit, softmax

from calibration.population import Population, draw_respondents, draw_trend, simulate_population

POLL_SIZE, WAVE_SIZE, WAVE_COUNT = 3000, 800, 6
BINARY = {"positive": 1, "negative": 0}
SCENARIO_SWING = 0.03
URBAN_SLOPE = 0.3
UNREPORTED_AREA_COUNT = 15


@dataclass(frozen=True)
class Simulation:
    study_path: Path
    cells: pl.DataFrame
    values: pl.DataFrame
    """Each cell's true mean, by `question`, `answer` and `period`."""


def write_poll(seed: int, directory: Path) -> Simulation:
    """Write one poll with every kind of question, a forecast and a survey-only election."""
    population = simulate_population(seed)
    cells, rng = population.cells, population.rng
    indices, survey = draw_respondents(population, POLL_SIZE)
    means = {
        "varying_gap": expit(population.draw_opinion(has_gaps=True)),
        "constant_gap": expit(population.draw_opinion(has_gaps=False)),
        "known_slope": expit(URBAN_SLOPE * cells["urban"] + population.draw_effects(0.2, "area")),
        "will_vote": cells["turnout"],
    }
    means = {name: np.asarray(values) for name, values in means.items()}
    answers = {name: rng.binomial(1, values[indices]) for name, values in means.items()}
    questions = [{"name": name, "column": name, **BINARY} for name in means]
    questions[2]["model"] = {"formula": "urban + (1 | area)", "modelled": []}
    values = [label_values(cells, name, "positive", "all", means[name]) for name in means]

    questions.append({"name": "choice", "column": "choice", "positive": "D", "negative": "R"})
    values.append(label_values(cells, "choice", "positive", "all", population.get_mask(choice="D")))

    ratings = 50 + 15 * population.draw_opinion(has_gaps=True)
    answers["rating"] = rng.normal(ratings[indices], 20)
    questions.append({"name": "rating", "column": "rating", "numeric": {"min": -200, "max": 300}})
    values.append(label_values(cells, "rating", "mean", "all", ratings))

    side = population.draw_opinion(has_gaps=False)
    shares = softmax([side / 2, np.zeros(cells.height), -side / 2], axis=0)
    answers["three"] = (rng.random(POLL_SIZE) > shares[:, indices].cumsum(axis=0)).sum(axis=0)
    questions.append({"name": "three", "column": "three", "answers": {"a": 0, "b": 1, "c": 2}})
    values += [
        label_values(cells, "three", n, "all", s) for n, s in zip("abc", shares, strict=True)
    ]

    # A scale's unit is arbitrary, so `scoring` compares it after a linear transformation.
    trait = population.draw_opinion(has_gaps=False)
    traits = rng.normal(trait[indices], 1)
    items = [f"item_{index}" for index in range(4)]
    for name in items:
        answers[name] = rng.binomial(1, expit(rng.uniform(1, 2) * traits + rng.normal(0, 0.5)))
        questions.append({"name": name, "column": name, "geographies": [], **BINARY})
    values.append(label_values(cells, "trait", "score", "all", trait))

    election = {"preference": "choice", "turnout": "will_vote", "parties": ["D", "R"]}
    past = {"path": "results.csv", "votes": {"D": "dem", "R": "rep"}}
    scenarios = {"swing": {"vote": {"D": SCENARIO_SWING}}}
    study = {
        "questions": questions,
        "scales": [{"name": "trait", "questions": items, "rises_with": items[0]}],
        "elections": [
            {"name": "forecast", **election, "past": {"district": past}, "scenarios": scenarios},
            {"name": "survey_only", **election},
        ],
        "intervals": [0.9],
        "validation": {"model_checks": {"questions": "constant_gap"}},
    }
    path = write_files(
        population, survey.with_columns(**answers), study, ["educ", "vote"], directory
    )
    return Simulation(path, cells, pl.concat(values))


def write_tracker(seed: int, directory: Path) -> Simulation:
    """Write waves in which two questions jump in one state each, and a third is constant."""
    population = simulate_population(seed)
    cells, rng = population.cells, population.rng
    indices, survey = draw_respondents(population, WAVE_SIZE * WAVE_COUNT)
    waves = np.repeat(np.arange(WAVE_COUNT), WAVE_SIZE)
    answers, values = {}, []
    for name, has_jump in [("first_jump", True), ("second_jump", True), ("constant", False)]:
        trend = draw_trend(population, WAVE_COUNT, has_jump)
        means = expit(population.draw_opinion(has_gaps=False) + trend)
        answers[name] = rng.binomial(1, means[waves, indices])
        periods = {"all": means.mean(axis=0)} | {str(i + 1): row for i, row in enumerate(means)}
        values += [label_values(cells, name, "positive", *entry) for entry in periods.items()]
    study = {
        "questions": [{"name": name, "column": name, **BINARY} for name in answers],
        "model": {"period": "wave"},
    }
    survey = survey.with_columns(wave=waves + 1, **answers)
    path = write_files(population, survey, study, ["educ"], directory)
    return Simulation(path, cells, pl.concat(values))


def label_values(
    cells: pl.DataFrame, question: str, answer: str, period: str, means: np.ndarray
) -> pl.DataFrame:
    labels = {"question": question, "answer": answer, "period": period}
    return cells.with_columns(
        value=means.astype(float), **{k: pl.lit(v) for k, v in labels.items()}
    )


def write_files(
    population: Population, survey: pl.DataFrame, study: dict, subgroups: list[str], directory: Path
) -> Path:
    """Write the inputs, complete `study` with what all studies share, and return its path."""
    cells, count = population.cells, pl.sum("count").round().cast(int)

    def count_votes(key: str) -> pl.DataFrame:
        votes = cells.filter(pl.col("vote") != "none").group_by(key, "vote").agg(count)
        return votes.sort(key, "vote").pivot("vote", index=key)

    results = count_votes("area")
    tables = {
        "survey": survey,
        "frame": cells.group_by("area", "educ", "age", maintain_order=True).agg(count),
        "areas": cells.select("area", "state", "urban").unique(maintain_order=True),
        "results": results,
        "reported": results.filter(
            pl.int_range(pl.len()) % (len(results) // UNREPORTED_AREA_COUNT) > 0
        ),
        "states": count_votes("state"),
    }
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(directory / f"{name}.csv")
    geography = {"name": "district", "area": "area", "subgroups": subgroups}
    known = [{"path": "reported.csv"}, {"path": "states.csv", "by": "state"}]
    shared = {
        "name": "simulated",
        "surveys": [{"name": "poll", "path": "survey.csv"}],
        "geographies": [
            geography | {"frame": {"path": "frame.csv"}, "areas": {"path": "areas.csv"}}
        ],
        "modelled": {
            "vote": {"levels": ["dem", "rep", "none"], "non_voters": "none", "known": known}
        },
    }
    (directory / "study.yml").write_text(yaml.safe_dump(shared | study), encoding="utf-8")
    return directory / "study.yml"


STUDY_WRITERS: dict[str, Callable[[int, Path], Simulation]] = {
    "poll": write_poll,
    "tracker": write_tracker,
}
