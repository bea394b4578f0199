"""Build and score the forecasts of every election in the real data, with one set of defaults.

cd benchmarks && MRP_TEST_DATA=... python -m backtest WORK_DIRECTORY [--left-out] [--studies NAME ...]

Builds in WORK_DIRECTORY are reused by later runs.
"""

import argparse
from pathlib import Path

import polars as pl
from measuring import mrpw_build

from backtest.contests import CONTESTS
from backtest.left_out import score_left_out
from backtest.scoring import load_forecasts, score_tables
from backtest.studies import write_study

STUDIES = list(dict.fromkeys(contest.study for contest in CONTESTS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=lambda text: Path(text).absolute())
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument(
        "--left-out", action="store_true", help="also choose priors without each year"
    )
    arguments = parser.parse_args()
    directory = arguments.work_directory
    directory.mkdir(parents=True, exist_ok=True)
    for name in arguments.studies:
        print(name, mrpw_build(*write_study(name, directory), directory / name), flush=True)

    forecasts = {
        contest: load_forecasts(contest, directory / contest.study)
        for contest in CONTESTS
        if contest.study in arguments.studies
    }
    rows = {
        contest: {"contest": contest.label, **score_tables([f.table for f in contest_forecasts])}
        for contest, contest_forecasts in forecasts.items()
    }
    if arguments.left_out:
        for contest, scores in score_left_out(forecasts).items():
            rows[contest] |= {f"left_out_{name}": scores[name] for name in ("error", "coverage")}
    table = pl.DataFrame([*rows.values()])
    # Each geography is one poll.
    poll_counts = pl.Series(
        [0 if contest.geography else len(forecasts[contest]) for contest in rows]
    )
    if poll_counts.sum():
        figures = pl.exclude("contest", "areas").dot(poll_counts / poll_counts.sum())
        summary = table.select(figures, contest=pl.lit(f"All {poll_counts.sum()} state polls"))
        table = pl.concat([table, summary], how="diagonal")
    with pl.Config(
        tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=40, float_precision=3
    ):
        print(table)


main()
