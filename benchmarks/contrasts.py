"""Coverage of the published contrasts, in simulated studies with real and with zero contrasts.

python benchmarks/contrasts.py [gaps] [changes] [questions of each kind]
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl
import yaml
from measuring import mrpw_build
from scipy.special import expit

AREA_COUNT, STATE_COUNT, WEEK_COUNT = 48, 6, 8
KEYS = ["question", "period", "group_by", "group_id", "variable", "level"]
ESTIMATES = """
    select question, period, 'area' as group_by, area_id as group_id, variable, level, estimate,
        lower_90, upper_90, 'subgroup_estimates' as source from subgroup_estimates
    union all select question, period, group_by, group_id, variable, level, estimate,
        lower_90, upper_90, 'crosstabs' from crosstabs
    union all select question, period, group_by, group_id, null, null, estimate,
        lower_90, upper_90, 'rollup_estimates' from rollup_estimates"""

Effect = Callable[[dict[str, np.ndarray], np.random.Generator], np.ndarray]


def draw_by(sd: float, *names: str) -> Effect:
    """Return an effect with an independent value for each combination of the variables `names`."""

    def draw(codes: dict[str, np.ndarray], rng: np.random.Generator) -> np.ndarray:
        values = rng.normal(0, sd, [codes[name].max() + 1 for name in names])
        return values[tuple(codes[name] for name in names)]

    return draw


GAPS: dict[str, Effect] = {
    "none": draw_by(0, "area"),
    "by_area": draw_by(0.35, "degree", "area"),
    "by_state": draw_by(0.35, "degree", "state"),
    "crossed": draw_by(0.35, "degree", "age", "area"),
}
CHANGES: dict[str, Effect] = {
    "none": draw_by(0, "area"),
    "national_jump": lambda codes, _: 0.4 * (codes["week"] >= 5),
    "state_jump": lambda codes, _: 0.8 * (codes["week"] >= 4) * (codes["state"] == 0),
    "state_spike": lambda codes, _: 0.8 * (codes["week"] == 4) * (codes["state"] == 0),
    "group_jump": lambda codes, _: 0.6 * (codes["week"] >= 4) * codes["degree"],
    "state_drift": lambda codes, rng: draw_by(0.06, "state")(codes, rng) * codes["week"],
    "area_drift": lambda codes, rng: draw_by(0.06, "area")(codes, rng) * codes["week"],
}


def write_study(
    directory: Path, effects: dict[str, Effect], repeats: int, size: int, week_count: int = 1
) -> tuple[dict, pl.DataFrame]:
    """Write the inputs. Return the study, and the true value of each published row."""
    rng = np.random.default_rng(1)
    indices = np.indices((week_count, AREA_COUNT, 2, 3)).reshape(4, -1)
    codes = dict(zip(["week", "area", "degree", "age"], indices, strict=True))
    codes["state"] = codes["area"] % STATE_COUNT
    cells = pl.DataFrame({name: [f"{name}{code}" for code in codes[name]] for name in codes})
    counts = np.tile(rng.integers(500, 1500, AREA_COUNT * 6), week_count)
    cells = cells.with_columns(count=counts, all=pl.lit("all"))
    probabilities = {}
    for kind, effect in effects.items():
        for repeat in range(repeats):
            main_effects = (draw_by(0.25, name) for name in ("area", "state", "degree", "age"))
            logits = sum(draw(codes, rng) for draw in [*main_effects, effect])
            probabilities[f"{kind} {repeat}"] = expit(logits)
    rows = rng.choice(cells.height, size, p=counts / counts.sum())
    answers = {name: rng.binomial(1, values[rows]) for name, values in probabilities.items()}
    survey = cells[rows].select("week", "area", "degree", "age").with_columns(**answers)
    survey.write_csv(directory / "survey.csv")
    frame = cells.filter(week="week0")
    frame["area", "degree", "age", "count"].write_csv(directory / "frame.csv")
    frame["area", "state"].unique(maintain_order=True).write_csv(directory / "areas.csv")

    subgroups = ["degree"] if week_count > 1 else ["degree", "degree:age"]
    files = {"frame": {"path": "frame.csv"}, "areas": {"path": "areas.csv"}}
    study = {
        "name": "contrasts",
        "surveys": [{"name": "poll", "path": "survey.csv"}],
        "questions": [{"name": q, "column": q, "positive": 1, "negative": 0} for q in answers],
        "geographies": [{"name": "g", "area": "area", "subgroups": subgroups, **files}],
        "model": {"period": "week"} if week_count > 1 else {},
    }
    truths = [
        cells.with_columns(**probabilities)
        .group_by(
            period="week" if week_count > 1 else "all",
            group_by=pl.lit(grouping),
            group_id=grouping,
            variable=pl.lit(name, pl.String),
            level=pl.concat_str(name.split(":"), separator=":")
            if name
            else pl.lit(None, pl.String),
        )
        .agg(pl.col(*probabilities).dot("count") / pl.sum("count"))
        .unpivot(index=KEYS[1:], variable_name="question", value_name="truth")
        for grouping in ("all", "state", "area")
        for name in [None, *subgroups]
    ]
    return study, pl.concat(truths)


def score_rows(database: Path, truth: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of the four tables, with `truth`, `is_covered` and their question's `kind`."""
    with duckdb.connect(database, read_only=True) as connection:
        estimates = connection.sql(ESTIMATES).pl().join(truth, on=KEYS, nulls_equal=True)
        changes = connection.sql("select *, change as estimate from changes").pl()
    for end in ("from", "to"):
        values = truth.rename({"period": f"{end}_period", "truth": end})
        changes = changes.join(values, on=values.drop(end).columns, nulls_equal=True)
    changes = changes.with_columns(truth=pl.col("to") - pl.col("from"), source=pl.lit("changes"))
    return pl.concat([estimates, changes], how="diagonal_relaxed").with_columns(
        kind=pl.col("question").str.extract(r"(.*) \d"),
        is_covered=pl.col("truth").is_between("lower_90", "upper_90"),
    )


def report_coverage(effects: dict[str, Effect], repeats: int, size: int, week_count: int) -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        study, truth = write_study(directory, effects, repeats, size, week_count)
        (directory / "study.yml").write_text(yaml.safe_dump(study))
        print(mrpw_build(directory / "study.yml", directory, directory / "out"))
        rows = score_rows(directory / "out/contrasts.duckdb", truth)
    is_zero = (pl.col("source") == "changes") & (pl.col("truth").abs() < 1e-9)
    rows = rows.with_columns(source=pl.when(is_zero).then(pl.lit("no change")).otherwise("source"))
    figures = rows.group_by("kind", "source").agg(
        pl.format(
            "{}% ({})",
            (100 * pl.mean("is_covered")).round().cast(int),
            (100 * (pl.col("estimate") - pl.col("truth")).abs().mean()).round(1),
        ).alias("figures")
    )
    print("Coverage of 90% intervals (mean absolute error in points)")
    print(figures.sort("source").pivot("source", index="kind").sort("kind"))


if __name__ == "__main__":
    pl.Config(tbl_rows=30, tbl_cols=10, tbl_width_chars=160)
    repeat_count = next((int(text) for text in sys.argv[1:] if text.isdecimal()), 6)
    parts = [text for text in sys.argv[1:] if not text.isdecimal()] or ["gaps", "changes"]
    if "gaps" in parts:
        report_coverage(GAPS, repeat_count, 4000, 1)
    if "changes" in parts:
        report_coverage(CHANGES, repeat_count, 1500 * WEEK_COUNT, WEEK_COUNT)
