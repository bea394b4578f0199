"""Each feature added to one simulated study, at a state's size and at ten times that.

    python benchmarks/features.py [FEATURE ...]

The copy to PostgreSQL is timed if MRP_POSTGRES_URL names a throw-away server.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import polars as pl
import shapely
import yaml
from measuring import Measured, dbt_build, measure, mrpw_build
from scipy.special import expit, logit
from simulation import FORMULA, simulate

SIZES = [(6_500, 480), (65_000, 4_800)]
UNITS_ACROSS = 4
BASE = f"""
name: sized
surveys: [{{name: s, path: survey.csv, weight: weight}}]
questions: &questions
  - {{name: q0, column: q0, <<: &yes {{positive: 1, negative: 0}}}}
  - {{name: q1, column: q1, <<: *yes}}
  - {{name: q2, column: q2, <<: *yes}}
geographies: [&g {{name: g, area: area, frame: {{path: frame.parquet}}, areas: {{path: areas.csv}}}}]
model: {{formula: {FORMULA}}}
"""
# A key here takes the place of the base study's.
FEATURES = {
    "plain": "",
    "auto": "model: {}",
    "subgroups": "geographies: [{<<: *g, subgroups: [race, 'race:education']}]",
    "past_vote": "modelled: {vote: {levels: [d, r], known: results.csv}}",
    "tracker": f"model: {{formula: {FORMULA} + rw(week), period: week}}",
    "scale": "scales: [{name: s, questions: [q0, q1, q2], rises_with: q0}]",
    "election": "elections: [{name: e, turnout: q1, preference: q0, parties: [d, r], known: {g: {path: results.csv, votes: {d: d, r: r}}}}]",
    "forecast": "elections: [{name: e, preference: q0, parties: [d, r], past: {g: {path: results.csv, votes: {d: d, r: r}}}, scenarios: {a: {vote: {d: 0.02}}, b: {group: {sex: sex_00000}, vote: {d: 0.02}}}}]",
    "validation": "validation: {split_samples: [{questions: q0, sizes: [1000], repeats: 20}], cross_validation: {questions: q0}, model_checks: {questions: q0}}",
    "overlay": """units: [{name: u, path: units.csv, key: id, population: people, shapes: {path: units.parquet}}]
geographies: [{<<: *g, shapes: {path: plan.parquet, area: id}, covariates: [{path: units.csv, units: u, keep: noise}]}]""",
}
QUERY = "from ranks('q0', 'g')"


def write_files(folder: Path, respondents: int, areas: int) -> None:
    simulation, rng = simulate(respondents, areas), np.random.default_rng(1)
    lean = 2 * simulation.survey["answer"].to_numpy() - 1
    simulation.survey.drop("income").with_columns(
        **{f"q{n}": rng.binomial(1, expit(1.5 * lean)) for n in range(3)},
        vote=np.where(lean > 0, "d", "r"),
        week=rng.integers(12, size=respondents),
    ).write_csv(folder / "survey.csv")
    simulation.frame.drop("state", "income").write_parquet(folder / "frame.parquet")
    simulation.frame["area", "state", "income"].unique().write_csv(folder / "areas.csv")
    share = expit(logit(simulation.truth["truth"].to_numpy()) + rng.normal(0, 0.1, areas))
    results = simulation.truth.select(
        "area", d=(1e4 * share).round(), r=(1e4 - 1e4 * share).round()
    )
    results.write_csv(folder / "results.csv")

    # Square districts, over a grid of small units that is a third of a unit off.
    def squares(count: int, across: int, side: float, start: float) -> np.ndarray:
        y, x = np.array(np.divmod(np.arange(count), across)) * side + start
        return shapely.segmentize(shapely.box(x, y, x + side, y + side), side / 12)

    across, side = 40 * UNITS_ACROSS + 1, 8000 / UNITS_ACROSS
    count = across * (areas // 40 * UNITS_ACROSS + 1)
    layers = {
        "plan": (simulation.truth["area"].to_list(), squares(areas, 40, 8000, 0)),
        "units": (range(count), squares(count, across, side, -side / 3)),
    }
    for name, (ids, shapes) in layers.items():
        table = geopandas.GeoDataFrame({"id": ids}, geometry=shapes, crs=5070)
        table.to_parquet(folder / f"{name}.parquet")
    units = pl.DataFrame({"id": range(count), "people": 100, "noise": rng.random(count)})
    units.write_csv(folder / "units.csv")


def built(feature: str, folder: Path) -> Measured:
    study = yaml.safe_load(BASE + FEATURES[feature])
    (folder / f"{feature}.yml").write_text(yaml.safe_dump(study))
    return mrpw_build(folder / f"{feature}.yml", folder, folder / feature)


def measure_size(folder: Path, features: list[str]) -> dict[str, Measured]:
    found = {feature: built(feature, folder) for feature in features}
    first = features[0]
    study, database = folder / f"{first}.yml", ["--database", folder / first]
    found["unchanged"] = built(first, folder)
    found["mrpw check"] = measure("mrpw", "check", study)
    found["dbt build"] = dbt_build(study, folder, folder / "dbt")
    found["mrpw report"] = measure("mrpw", "report", *database)
    found["mrpw query, ranks"] = measure("mrpw", "query", QUERY, *database)
    if "MRP_POSTGRES_URL" in os.environ:
        found["mrpw postgres"] = measure("mrpw", "postgres", *database)
        found["mrpw postgres --draws"] = measure("mrpw", "postgres", "--draws", *database)
    return found


if __name__ == "__main__":
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            write_files(Path(scratch), *size)
            for name, result in measure_size(Path(scratch), sys.argv[1:] or [*FEATURES]).items():
                print(f"{size[0]:,} respondents, {size[1]:,} areas, {name}: {result}", flush=True)
