"""A fit with 1,000 draws, as a ratio to each peer's time in the same run.

MRP_TEST_DATA=... python benchmarks/fit_speed.py [full] [n5000] [senates] [deep]
"""

import sys
from functools import partial

import peers
from real_data import load_case

import mrp_warehouse as mrp

PEERS = {
    "GPBoost": peers.gpboost,
    "glmmTMB": partial(peers.r_package, "glmmTMB"),
    "lme4": partial(peers.r_package, "lme4"),
    "PyMC": peers.pymc,
}


def main() -> None:
    print("| Case | Cells | Ours | " + " | ".join(PEERS) + " |\n" + "|---" * (len(PEERS) + 3) + "|")
    for name in sys.argv[1:] or ["full", "n5000", "senates", "deep"]:
        case = load_case(name)
        ours = peers.median_seconds(
            partial(mrp.fit, case.formula, case.cells, "successes", trials="trials")
        )
        times = [peer(case) for peer in PEERS.values()]
        ratios = [
            "missing" if time is None else f"1/{time / ours:.1f} of {time:.2f} s" for time in times
        ]
        print(
            f"| {name} | {case.cells.height:,} | {ours:.3f} s | {' | '.join(ratios)} |", flush=True
        )


if __name__ == "__main__":
    main()
