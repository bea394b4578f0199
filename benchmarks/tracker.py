"""A simulated weekly tracker: whether `changes` covers the truth, and how long a year's takes.

MRP_TEST_DATA=... python benchmarks/tracker.py [coverage] [speed]
"""

import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl
import yaml
from build_speed import build_of, example
from measuring import mrpw_build
from scipy.special import expit
from simulation import simulate

START, RISE, RISING = date(2024, 1, 1), 0.6, "race_00001"


def write_tracker(
    folder: Path, weeks: int, areas: int, wave: int, questions: int
) -> tuple[dict, pl.DataFrame]:
    """The study, and the truth by week and race. One race's support rises over the third quarter
    of the weeks, and nothing else moves. Each question is another sample of that."""
    frame, rng = simulate(10, areas).frame, np.random.default_rng(1)
    code = {
        name: frame[name].rank("dense").to_numpy() - 1 for name in ("area", "race", "education")
    }
    logits = sum(rng.normal(0, 0.3, areas)[each] for each in code.values())
    frame.drop("state", "income").write_csv(folder / "frame.csv")
    frame["area", "state"].unique().write_csv(folder / "areas.csv")
    truths = []
    for week in range(weeks):
        risen = np.clip(4 * (week + 1) / weeks - 2, 0, 1)
        chances = expit(logits + RISE * risen * (frame["race"] == RISING).to_numpy())
        monday = START + timedelta(weeks=week)
        cell = rng.choice(frame.height, wave, p=frame["count"] / frame["count"].sum())
        answers = {f"q{number}": rng.binomial(1, chances[cell]) for number in range(questions)}
        asked = pl.lit(monday) + pl.duration(days=pl.Series(rng.integers(7, size=wave)))
        rows = frame[cell].drop("state", "income", "count").with_columns(asked=asked, **answers)
        rows.write_csv(folder / f"wave{week:02}.csv")
        mean = (pl.col("chance").dot("count") / pl.sum("count")).alias("truth")
        cells = frame.with_columns(chance=chances, period=pl.lit(str(monday)))
        truths += [cells.group_by("period", level="race").agg(mean)]
        truths += [cells.group_by("period", level=pl.lit(None, pl.String)).agg(mean)]
    survey = {
        "name": "s",
        "path": "wave*.csv",
        "variables": {"week": {"column": "asked", "per": "week"}},
    }
    files = {"frame": {"path": "frame.csv"}, "areas": {"path": "areas.csv"}}
    study = {
        "name": "tracker",
        "surveys": [survey],
        "questions": [{"name": q, "column": q, "positive": 1, "negative": 0} for q in answers],
        "geographies": [{"name": "g", "area": "area", "subgroups": ["race"], **files}],
        "model": {"period": "week"},
    }
    return study, pl.concat(truths)


def scored_changes(database: Path, truth: pl.DataFrame) -> pl.DataFrame:
    with duckdb.connect(database, read_only=True) as connection:
        changes = connection.sql("from changes where group_by = 'all'").pl()
    for end in ("from", "to"):
        own = truth.rename({"period": f"{end}_period", "truth": end})
        changes = changes.join(own, on=[f"{end}_period", "level"], nulls_equal=True)
    real = pl.col("to") - pl.col("from")
    return changes.with_columns(real=real, is_covered=real.is_between("lower_90", "upper_90"))


def built(study: dict, folder: Path) -> float:
    (folder / "study.yml").write_text(yaml.safe_dump(study))
    return mrpw_build(folder / "study.yml", folder, folder / "out").seconds


def coverage(folder: Path) -> None:
    study, truth = write_tracker(folder, 12, 40, 2000, 30)
    for formula in ("auto", "factor(week) * race + (1 | sex) + (1 | education) + (1 | area)"):
        built(study | {"model": {"period": "week", "formula": formula}}, folder)
        changes = scored_changes(folder / "out/tracker.duckdb", truth)
        kinds = changes.group_by(is_zero=pl.col("real").abs() < 1e-9).agg(pl.mean("is_covered"))
        whole = changes.filter(level=RISING, from_period=str(START)).sort("to_period").tail(30)
        error = (changes["change"] - changes["real"]).abs().mean()
        print(f"{formula}: covered {changes['is_covered'].mean():.3f} {kinds.rows()}, ", end="")
        print(f"error {error:.4f}, rise found in {(whole['lower_90'] > 0).mean():.0%}")


def speed(folder: Path) -> None:
    times, sizes, ces = [], [], example("ces2016")
    for crossed in ([], ["race:degree", "sex:age"]):
        ces["geographies"][0]["subgroups"] = ["race", "age", *crossed]
        (own := folder / str(len(crossed))).mkdir()
        times.append(build_of(ces, own).seconds)
        sizes.append((own / "ces2016.duckdb").stat().st_size)
    print(f"Two crossed subgroups: {times[1] / times[0]:.2f} times {times[0]:.1f} s, ", end="")
    print(f"{sizes[1] / sizes[0]:.2f} times {sizes[0] / 1e6:.0f} MB")
    seconds = built(write_tracker(folder, 52, 436, 100_000 // 52, 1)[0], folder)
    print(f"A year's tracker: {seconds:.1f} s, {seconds / times[0]:.2f} of the CES study")


if __name__ == "__main__":
    for part in (coverage, speed):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
