"""Measure the election errors that are the defaults, and test them on states that they never saw.

    MRP_TEST_DATA=... python benchmarks/default_errors.py

A first build adds no error, and its misses give the sizes. A second build uses the sizes from
every other state, and is scored on the rest; and the other way round.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import yaml
from election_scores import GEOGRAPHIES, scored_areas, scores
from real_data import data_folder
from scipy.special import logit

from mrp_warehouse.elections.nonsampling_error import NATIONAL_SD

STUDY = yaml.safe_load((Path(__file__).parents[1] / "examples/election2016.yml").read_text())
HALF = pl.col("state").rank("dense").over("election", "geography") % 2


def build(elections: list[dict], folder: Path) -> pl.DataFrame:
    (folder / "study.yml").write_text(yaml.safe_dump(STUDY | {"elections": elections}))
    command = [
        sys.executable,
        "-m",
        "mrp_warehouse",
        "build",
        folder / "study.yml",
        "--out",
        folder,
    ]
    subprocess.run([*command, "--data-dir", data_folder() / "us2016"], check=True)
    return scored_areas(folder / "election2016.duckdb")


def error_sizes(areas: pl.DataFrame) -> dict[str, float]:
    share, state = areas["vote_share"].to_numpy(), areas["state"].rank("dense").to_numpy() - 1
    miss = logit(areas["dem_share"].to_numpy()) - logit(share)
    state_miss, state_logit = (
        (np.bincount(state, v) / np.bincount(state))[state] for v in (miss, logit(share))
    )
    deviation, within = logit(share) - state_logit, miss - state_miss
    stretch = within @ deviation / (deviation @ deviation)
    posterior = np.mean((areas["sd"].to_numpy() / (share * (1 - share))) ** 2)
    return {
        "group": float(np.sqrt(max(np.mean(state_miss**2) - NATIONAL_SD**2, 0))),
        "spread": float(abs(stretch)),
        "area": float(np.sqrt(max(np.var(within - stretch * deviation) - posterior, 0))),
    }


def main() -> None:
    with TemporaryDirectory() as scratch:
        none = dict.fromkeys(["national", "group", "spread", "area"], 0)
        bare = build([STUDY["elections"][0] | {"errors": none}], Path(scratch)).with_columns(
            half=HALF
        )
        elections = [
            election
            | {
                "name": f"{election['name']} {geography} {half}",
                "geographies": [geography],
                "errors": error_sizes(bare.filter(geography=geography, half=1 - half)),
            }
            for election in STUDY["elections"][:2]
            for geography in GEOGRAPHIES
            for half in (0, 1)
        ]
        areas = build(elections, Path(scratch)).with_columns(half=HALF)
    held_out = areas.filter(pl.col("election").str.tail(1).cast(int) == pl.col("half"))
    for geography in GEOGRAPHIES:
        own = bare.filter(geography=geography)
        print(geography, f"(median {own['eligible'].median():,.0f} people)", error_sizes(own))
    with pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(scores(held_out.with_columns(pl.col("election").str.extract(r"^(\w+)"))))


if __name__ == "__main__":
    main()
