"""How close `fast` comes to `nuts`, on a grid of simulated surveys.

    python benchmarks/accuracy.py [--keep FOLDER]

The 27 cases are a Latin square: every pair of settings occurs. NUTS takes most of an hour, so
`--keep` saves its fits for the next run.
"""

import argparse
from itertools import product
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl
from simulation import simulate

import mrp_warehouse as mrp

DRAWS = 4000
RESPONDENTS, RATES, SCALES, AREAS = (
    (500, 5000, 100_000),
    (0.02, 0.1, 0.5),
    (0.05, 0.3, 1.0),
    (14, 436, 4785),
)


def cases() -> list[dict[str, Any]]:
    return [
        {
            "respondents": RESPONDENTS[i],
            "rate": RATES[j],
            "area_scale": SCALES[k],
            "areas": AREAS[(i + j + k) % 3],
            "slopes": seed % 4 > 1,
            "seed": seed,
        }
        for seed, (i, j, k) in enumerate(product(range(3), repeat=3))
    ]


def distance(fast: pl.DataFrame, nuts: pl.DataFrame) -> dict[str, Any]:
    gap = ((fast["estimate"] - nuts["estimate"]).abs() / nuts["sd"]).mean()
    return {"gap_in_sd": gap, "sd_ratio": (fast["sd"] / nuts["sd"]).median()}


def compare(case: dict[str, Any], keep: Path) -> dict[str, Any]:
    simulation = simulate(**case)
    weight = "weight" if case["seed"] % 2 else None
    arguments = (simulation.formula, simulation.survey, "answer")
    saved = keep / f"{case['seed']}.npz"
    if not saved.exists():
        mrp.fit(*arguments, weight=weight, draws=DRAWS, engine="nuts").save(saved)
    fast, nuts = mrp.fit(*arguments, weight=weight, draws=DRAWS), mrp.Fit.load(saved)
    return {
        **case,
        "weighted": bool(weight),
        "method": fast.diagnostics.method,
        "error": fast.diagnostics.approximation_error,
        **distance(*(mrp.poststratify(fit, simulation.frame, "area") for fit in (fast, nuts))),
        "times_faster": nuts.seconds / fast.seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    keep = parser.parse_args().keep or Path(mkdtemp())
    rows = []
    for case in cases():
        rows.append(compare(case, keep))
        print(f"case {len(rows)}: {rows[-1]}", flush=True)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(pl.DataFrame(rows).drop("seed"))


if __name__ == "__main__":
    main()
