"""Build simulated studies, and print the coverage of the 90% intervals in every published table.

cd benchmarks && python -m calibration WORK_DIRECTORY [--seeds 20] [--studies poll tracker]

The exit status is 1 if a table covers less than MIN_COVERAGE.
"""

import argparse
from itertools import product
from pathlib import Path

import polars as pl
from measuring import mrpw_build

from calibration.scoring import MIN_COVERAGE, score_build, summarize_coverage
from calibration.studies import STUDY_WRITERS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=lambda text: Path(text).absolute())
    parser.add_argument("--seeds", type=int, default=20, help="the number of populations")
    parser.add_argument("--studies", nargs="+", choices=STUDY_WRITERS, default=[*STUDY_WRITERS])
    arguments = parser.parse_args()
    scores = []
    for seed, name in product(range(arguments.seeds), arguments.studies):
        directory = arguments.work_directory / f"{name}_{seed}"
        simulation = STUDY_WRITERS[name](seed, directory)
        print(
            name, seed, mrpw_build(simulation.study_path, directory, directory / "out"), flush=True
        )
        scores.append(score_build(directory / "out" / "simulated.duckdb", simulation))
    by_table = summarize_coverage(pl.concat(scores), "table")
    with pl.Config(tbl_rows=-1, fmt_str_lengths=40, float_precision=2):
        print(summarize_coverage(pl.concat(scores), "table", "part"), by_table, sep="\n")
    return int((by_table["coverage"] < MIN_COVERAGE).any())


raise SystemExit(main())
