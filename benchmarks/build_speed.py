"""Whole builds and single features, each as a ratio to a yardstick in the same run.

MRP_TEST_DATA=... python benchmarks/build_speed.py [london] [ces] [scenarios] [polls] [validation] ...
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import peers
import polars as pl
import yaml
from measuring import ROOT, Measured, dbt_build, measure, mrpw_build
from real_data import GROUPS, Case, cells_of, ces_respondents, data_folder, read

import mrp_warehouse as mrp
from mrp_warehouse.frames.raking import MarginTargets, rake

EXAMPLES = ROOT / "examples"


def example(name: str) -> dict:
    return yaml.safe_load((EXAMPLES / f"{name}.yml").read_text())


def build_of(study: dict, folder: Path) -> Measured:
    (folder / "study.yml").write_text(yaml.safe_dump(study))
    return mrpw_build(folder / "study.yml", data_folder() / "us2016", folder)


def london(folder: Path) -> None:
    """Against `dbt build` on one trivial model. Each has parsed its project before."""
    (folder / "models").mkdir()
    (folder / "models/one.sql").write_text("select 1 as x")
    (folder / "dbt_project.yml").write_text(
        "name: e\nprofile: e\nflags: {send_anonymous_usage_stats: false}"
    )
    (folder / "profiles.yml").write_text(
        "e: {target: t, outputs: {t: {type: duckdb, path: e.duckdb, threads: 2}}}"
    )
    study = (EXAMPLES / "london2016.yml", data_folder() / "london2016")
    times = []
    for number in range(6):
        shutil.rmtree(folder / "dbt/.private", ignore_errors=True)
        trivial = measure("dbt", "build", cwd=folder)
        ours = mrpw_build(*study, folder / str(number)), dbt_build(*study, folder / "dbt")
        times.append([each.seconds for each in (trivial, *ours)])
    start_up, *medians = np.median(times[1:], axis=0)
    for command, seconds in zip(["mrpw build", "dbt build"], medians, strict=True):
        print(f"London, {command}: {seconds:.1f} s, {seconds / start_up:.2f} of {start_up:.1f} s")


def ces(folder: Path) -> None:
    """Against the same 30 fits in a script on GPBoost; and each edit against the cold build."""
    study = example("ces2016")
    cold = build_of(study, folder)
    script = measure("python", ROOT / "benchmarks/gpboost_study.py", folder / "script.csv")
    print(f"CES: cold {cold}, {cold.seconds / script.seconds:.2f} of the script's {script}")
    formula = study["model"]["formula"].replace("+ (1 | race:education)", "")
    edits = {
        "nothing": {},
        "a label": {"label": "Another"},
        "one formula's terms": {"model": {"formula": formula}},
        "one formula's variables": {"model": {"formula": formula.replace("+ (1 | age)", "")}},
    }
    for name, edit in edits.items():
        study["questions"][-1] |= edit
        again = build_of(study, folder)
        print(f"CES after changing {name}: {again}, {again.seconds / cold.seconds:.2f} of cold")
    through_dbt = dbt_build(folder / "study.yml", data_folder() / "us2016", folder)
    print(
        f"CES unchanged, by dbt build: {through_dbt}, {through_dbt.seconds / cold.seconds:.2f} of cold"
    )


def scenarios(folder: Path) -> None:
    study, times = example("house2018"), []
    changes = [
        {"vote": {"D": n / 200}, "group": {"race": "white"} if n % 2 else {}} for n in range(20)
    ]
    for number, own in enumerate([{}, {}, {f"s{n}": each for n, each in enumerate(changes)}]):
        study["elections"][0]["scenarios"] = own
        (folder / "study.yml").write_text(yaml.safe_dump(study))
        times.append(mrpw_build(folder / "study.yml", data_folder(), folder / str(number)).seconds)
    print(f"Twenty scenarios: {times[2]:.1f} s, {times[2] / times[1]:.2f} times {times[1]:.1f} s")


def polls(folder: Path) -> None:
    """`mrpw check` on the 84 files, against the same rows in one."""
    study, times = example("house2018"), []
    tables = (
        pl.read_csv(path, infer_schema=False).with_columns(
            file_name=pl.lit(path.name), area_id=pl.lit(path.name.split("-")[2])
        )
        for path in data_folder().glob("house2018/polls/*.gz")
    )
    pl.concat(tables, how="diagonal").write_csv(folder / "all.csv.gz", compression="gzip")
    for own in [{}, {}, {"path": str(folder / "all.csv.gz"), "poll": "file_name"}]:
        study["surveys"][0] |= own
        (folder / "study.yml").write_text(yaml.safe_dump(study))
        times.append(
            measure("mrpw", "check", folder / "study.yml", "--data-dir", data_folder()).seconds
        )
    print(f"84 files: {times[1]:.1f} s, {times[1] / times[2]:.2f} times {times[2]:.1f} s")


def validation(folder: Path) -> None:
    """The whole build, against lme4's fits alone, projected from three samples of each size."""
    study = example("ces2016_validation")
    [design, *_] = study["validation"]["split_samples"]
    study |= {"questions": study["questions"][-1:], "geographies": study["geographies"][:1]}
    ours = build_of(study | {"validation": {"split_samples": [design]}}, folder)
    respondents = ces_respondents("cd")
    samples = [respondents.sample(size, seed=seed) for size in design["sizes"] for seed in range(3)]
    times = [peers.r_package("lme4", Case(cells_of(sample, GROUPS), GROUPS)) for sample in samples]
    if None in times:
        print(f"Validation: {ours}; lme4 is missing")
    else:
        lme4 = 800 * np.mean(times)
        print(f"Validation: {ours}, 1/{lme4 / ours.seconds:.1f} of lme4's projected {lme4:.0f} s")


def scale(folder: Path) -> None:
    study = example("ces2016_ideology")
    build_of(
        study | {"questions": [each | {"geographies": None} for each in study["questions"]]}, folder
    )
    with duckdb.connect(folder / "ces2016_ideology.duckdb") as connection:
        times = dict(
            connection.sql(
                "select question = 'ideology', sum(fit_seconds) from fits group by all"
            ).fetchall()
        )
    print(
        f"Scale: {times[True]:.1f} s, {times[True] / times[False]:.2f} of its items' {times[False]:.1f} s"
    )


def raking(folder: Path) -> None:
    joint = read("us2016/state_joint.csv").sort("state", "race", "sex", "age", "education")
    state = read("us2016/sldl_areas.csv").sort("area_id")["state"]
    seed = (
        joint["count"]
        .to_numpy()
        .reshape(51, 240)[joint["state"].unique().sort().search_sorted(state)]
        + 0.5
    )
    classes = [
        np.arange(240) // 60,
        1 - joint["education"][:240].is_in(["bachelor", "graduate"]).cast(int).to_numpy(),
    ]
    margins = [
        MarginTargets(
            each,
            read(f"us2016/sldl_margin_{by}.csv")
            .sort("area_id", by)["count"]
            .to_numpy()
            .reshape(4785, -1),
        )
        for each, by in zip(classes, ("race", "degree"), strict=True)
    ]
    case = Case(cells_of(ces_respondents("sldl"), GROUPS), GROUPS)
    raked = peers.median_seconds(lambda: rake(seed, margins))
    fitted = peers.median_seconds(
        lambda: mrp.fit(case.formula, case.cells, "successes", trials="trials")
    )
    print(f"Raking 4,785 areas: {raked:.2f} s, {raked / fitted:.2f} of one fit's {fitted:.2f} s")


if __name__ == "__main__":
    for part in (london, ces, scenarios, polls, validation, scale, raking):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
