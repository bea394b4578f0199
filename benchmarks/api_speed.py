"""The Python API on simulated surveys of three sizes: python benchmarks/api_speed.py"""

import resource
from functools import partial

from peers import median_seconds
from simulation import simulate

import mrp_warehouse as mrp

if __name__ == "__main__":
    print("| Respondents | Areas | `fit` | `poststratify` | Peak memory |\n|---|---|---|---|---|")
    for respondents, areas in [(1000, 32), (65_000, 4785), (650_000, 4785), (65_000, 70_000)]:
        simulation = simulate(respondents, areas)
        fitting = partial(mrp.fit, simulation.formula, simulation.survey, "answer")
        predicting = partial(mrp.poststratify, fitting(), simulation.frame, "area")
        times = " | ".join(f"{median_seconds(work, 1):.2f} s" for work in (fitting, predicting))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"| {respondents:,} | {areas:,} | {times} | {peak:.1f} GB |")
