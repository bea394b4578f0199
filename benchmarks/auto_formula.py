"""`formula: auto` against written formulas: on simulated surveys, and on the examples.

MRP_TEST_DATA=... python benchmarks/auto_formula.py [simulated] [london] [vote] [referenda] [speed]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl
import referenda as ballots
import yaml
from build_speed import build_of, example
from election_scores import scored_areas, scores
from measuring import mrpw_build
from real_data import data_folder, read
from scipy.special import expit
from simulation import FORMULA, simulate

SIZES, AREAS, TRUTHS, COVARIATES = (500, 3000, 15_000, 60_000), 200, 8, 6


def automatic(study: dict) -> dict:
    study = yaml.safe_load(yaml.safe_dump(study))
    for part in [study, *study["geographies"], *study["questions"]]:
        part.get("model", {}).pop("formula", None)
    return study


def estimates(study: dict, folder: Path, data: Path) -> pl.DataFrame:
    (folder / "study.yml").write_text(yaml.safe_dump(study))
    mrpw_build(folder / "study.yml", data, folder / "out")
    with duckdb.connect(folder / f"out/{study['name']}.duckdb", read_only=True) as connection:
        return connection.sql("from estimates").pl()


def simulated(folder: Path) -> None:
    """The written formula is the true model of the `plain` questions. The `rich` ones also depend
    a little on the other covariates, and on race by education."""
    frame, rng = simulate(100, AREAS).frame, np.random.default_rng(1)
    code = {name: frame[name].rank("dense").to_numpy() - 1 for name in frame.columns[:5]}
    others = rng.normal(size=(AREAS, COVARIATES))[code["area"]]
    chances = {}
    for number in range(2 * TRUTHS):
        sds = {"area": 0.15, "state": 0.15, "race": 0.5, "sex": 0.2, "education": 0.3}
        logits = sum(rng.normal(0, sd, AREAS)[code[name]] for name, sd in sds.items())
        logits += rng.normal(0, 0.3) * frame["income"].to_numpy()
        if is_rich := number % 2:
            logits += others @ rng.normal(0, 0.06, COVARIATES)
            logits += rng.normal(0, 0.2, (4, 5))[code["race"], code["education"]]
        chances[f"{['plain', 'rich'][is_rich]} {number}"] = expit(logits)
    areas = frame["area", "state", "income"].hstack(pl.DataFrame(others)).unique("area")
    areas.rename(lambda name: name.replace("column_", "c")).write_csv(folder / "areas.csv")
    frame.drop("state", "income").write_csv(folder / "frame.csv")
    truth = (
        frame.with_columns(**chances)
        .group_by(area_id="area")
        .agg(pl.col(*chances).dot("count") / pl.sum("count"))
        .unpivot(index="area_id", variable_name="column", value_name="truth")
    )
    questions = [
        {"name": f"{how}: {name}", "column": name, "positive": 1, "negative": 0}
        | {"model": {"formula": formula}}
        for name in chances
        for how, formula in [("auto", "auto"), ("written", FORMULA)]
    ]
    files = {"area": "area", "frame": {"path": "frame.csv"}, "areas": {"path": "areas.csv"}}
    study = {"name": "simulated", "surveys": [{"name": "s", "path": "survey.csv"}]}
    study |= {"questions": questions, "geographies": [{"name": "g", **files}]}
    for size in SIZES:
        cell = rng.choice(frame.height, size, p=frame["count"] / frame["count"].sum())
        answers = {name: rng.binomial(1, each[cell]) for name, each in chances.items()}
        survey = frame[cell].drop("state", "income", "count").with_columns(**answers)
        survey.write_csv(folder / "survey.csv")
        scored = estimates(study, folder, folder).with_columns(
            column=pl.col("question").str.extract(": (.*)"),
            kind=pl.col("question").str.extract(r"(.*) \d"),
        )
        errors = (
            scored.join(truth, on=["area_id", "column"])
            .group_by("kind")
            .agg(
                (100 * (pl.col("estimate") - pl.col("truth")).abs().mean()).round(2),
                pl.col("truth").is_between("lower_90", "upper_90").mean().round(2),
            )
        )
        print(size, errors.sort("kind").rows(), flush=True)


def london(folder: Path) -> None:
    results, study = read("london2016/results_2016.csv"), example("london2016")
    real = pl.col("Lab_counts_2016") / (pl.col("Lab_counts_2016") + pl.col("Con_counts_2016"))
    for name, each in [("written", study), ("auto", automatic(study))]:
        found = estimates(each, folder, data_folder() / "london2016")
        both = found.join(results, left_on="area_id", right_on="ONSCode")
        print("London", name, both.select(100 * (pl.col("estimate") - real).abs().mean()).item())


def vote(folder: Path) -> None:
    study = automatic(example("election2016"))
    build_of(study | {"elections": study["elections"][1:2]}, folder)
    print(scores(scored_areas(folder / "election2016.duckdb"))["geography", "error"].rows())


def referenda(folder: Path) -> None:
    """The example has `auto`. This is the CES study's formula; the counties have no density."""
    study, formula = example("referenda"), example("ces2016")["model"]["formula"]
    study["geographies"][0]["model"] = {"formula": formula.replace("+ log(density)", "")}
    study["model"] = {"formula": formula}
    print(ballots.means(ballots.published(study, folder, ballots.SCORES)))


def speed(folder: Path) -> None:
    (folder / "auto").mkdir()
    written = build_of(example("ces2016"), folder)
    auto = build_of(automatic(example("ces2016")), folder / "auto")
    print(f"CES with auto: {auto}, {auto.seconds / written.seconds:.2f} times {written}")


if __name__ == "__main__":
    for part in (simulated, london, vote, referenda, speed):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
