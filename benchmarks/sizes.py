"""Every interface at every size, with peak memory.

    MRP_TEST_DATA=... python benchmarks/sizes.py [london] [ces] [respondents] [questions] [areas]

The last three are the CES study with one thing ten times as large: 650,000 respondents in a file of
700 columns; 100 questions; or 70,000 areas in one geography.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import yaml
from build_speed import example
from measuring import measure, mrpw_build
from real_data import data_folder, read

COPIES = 15
QUERY = "select question, avg(chance_above(draws, 0.5)) from estimate_draws where question = (select min(question) from fits) group by all"


def respondents(study: dict, folder: Path) -> None:
    survey = pl.concat([read("us2016/ces2016.csv.gz")] * 11).head(650_000)
    # Copies move within their state and change their age, so that they are new respondents.
    homes, years = (
        pl.col("lookupzip").shuffle(seed=1).over("inputstate"),
        pl.col("birthyr").shuffle(seed=1),
    )
    is_original = pl.int_range(pl.len()) < 64_600
    survey = survey.with_columns(
        pl.when(is_original).then("lookupzip").otherwise(homes), years, V101=pl.int_range(pl.len())
    )
    filler = (pl.col("educ").alias(f"filler{number}") for number in range(700 - survey.width))
    survey.with_columns(filler).write_csv(folder / "wide.csv")
    study["surveys"][0]["path"] = str(folder / "wide.csv")


def questions(study: dict, folder: Path) -> None:
    study["questions"] = [
        each | {"name": f"{each['name']}_{copy}"}
        for each in study["questions"]
        for copy in range(10)
    ]


def areas(study: dict, folder: Path) -> None:
    """Each state house district is cut in 15, and each piece of a ZIP code goes to three of those."""
    copies = pl.DataFrame({"copy": range(COPIES)})
    renamed = pl.format("{}_{}", "area_id", "copy").alias("area_id")
    frame = pl.read_parquet(data_folder() / "us2016/sldl_frame.parquet")
    frame.join(copies, how="cross").with_columns(renamed).drop("copy").write_parquet(
        folder / "frame.parquet"
    )
    read("us2016/sldl_areas.csv").join(copies, how="cross").with_columns(renamed).write_csv(
        folder / "areas.csv"
    )
    pieces = pl.concat([read("us2016/sldl_zcta_crosswalk.csv")] * 3)
    copy = np.random.default_rng(1).integers(0, COPIES, pieces.height)
    pieces.with_columns(copy=copy).with_columns(renamed).unique(maintain_order=True).write_csv(
        folder / "crosswalk.csv"
    )
    files = {"frame": "frame.parquet", "areas": "areas.csv", "crosswalk": "crosswalk.csv"}
    study["geographies"] = [
        {"name": "small", **{key: {"path": str(folder / name)} for key, name in files.items()}}
    ]


SIZES: dict[str, Callable[[dict, Path], None] | None] = {
    "london": None,
    "ces": None,
    "respondents": respondents,
    "questions": questions,
    "areas": areas,
}


def steps(out: Path) -> str:
    """Seconds in each step's models. Two models run at once, so they overlap."""
    seconds = dict.fromkeys(["raw_", "SQL", "fit_posteriors", "area_draws", "on-run-end"], 0.0)
    log = (out / ".private/logs/dbt.log").read_text()
    for name, taken in re.findall(
        r" (?:main\.|PASS |mrp_warehouse\.)([\w.-]+) \.*.* in ([\d.]+)s", log
    ):
        seconds[next((step for step in seconds if name.startswith(step)), "SQL")] += float(taken)
    return ", ".join(f"{each:.0f}" for each in seconds.values()) + " s"


def measure_size(name: str, folder: Path) -> dict[str, object]:
    study, data = (
        (example("london2016"), "london2016")
        if name == "london"
        else (example("ces2016"), "us2016")
    )
    if enlarge := SIZES[name]:
        enlarge(study, folder)
    (path := folder / "study.yml").write_text(yaml.safe_dump(study))
    arguments, database = (
        (path, data_folder() / data, folder / "out"),
        ["--database", folder / "out"],
    )
    return {
        "Size": name,
        "`mrpw check`": measure("mrpw", "check", path, "--data-dir", arguments[1]),
        "`mrpw build`, cold": mrpw_build(*arguments),
        "Of that: read, SQL, fit, poststratify, publish": steps(folder / "out"),
        "`mrpw build`, unchanged": mrpw_build(*arguments),
        "`mrpw report`": measure("mrpw", "report", *database),
        "`mrpw query` on draws": measure("mrpw", "query", QUERY, *database),
    }


if __name__ == "__main__":
    for number, size in enumerate(sys.argv[1:] or SIZES):
        with TemporaryDirectory() as scratch:
            row = measure_size(size, Path(scratch))
        if not number:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
