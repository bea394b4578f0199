"""4,785 areas by 240 cells by 1,000 draws, against plain NumPy in blocks of areas.

python benchmarks/poststratify_speed.py
"""

import resource
from time import perf_counter

import numpy as np
import polars as pl
from peers import median_seconds
from simulation import simulate

import mrp_warehouse as mrp

AREAS, AGES, BLOCK = 4785, 6, 16


def main() -> None:
    simulation, ages = (
        simulate(60_000, AREAS),
        pl.DataFrame({"age": [f"age_{i}" for i in range(AGES)]}),
    )
    survey = simulation.survey.with_columns(
        ages["age"].sample(60_000, with_replacement=True, seed=1)
    )
    frame = simulation.frame.join(ages, how="cross")
    fit = mrp.fit(simulation.formula + " + (1 | age)", survey, "answer")
    ours = median_seconds(lambda: mrp.poststratify(fit, frame, "area"), 3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    # NumPy is handed both parts of the linear predictor ready made, and only has to combine them.
    rng = np.random.default_rng(1)
    by_area, by_cell = rng.normal(size=(AREAS, 1, 1000)), rng.normal(size=(40 * AGES, 1000))
    counts = frame["count"].to_numpy().reshape(AREAS, 1, -1)
    started = perf_counter()
    for start in range(0, AREAS, BLOCK):
        block = slice(start, start + BLOCK)
        _ = counts[block] @ (1 / (1 + np.exp(-(by_area[block] + by_cell))))
    plain = perf_counter() - started
    print(
        f"ours {ours:.2f} s, NumPy {plain:.2f} s: {plain / ours:.1f} times as fast; peak {peak:.2f} GB"
    )


if __name__ == "__main__":
    main()
