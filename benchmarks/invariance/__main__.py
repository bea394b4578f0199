"""Build generated studies in several layouts, and compare their estimates.

cd benchmarks && python -m invariance WORK_DIRECTORY --seeds 1 2 3

Each seed gives a study and three variants: all the exact transformations, a random half of those
that may not be refused, and one that may be. `--transformations` builds one variant of those
named instead, to isolate a failure. The exit code is 1 if any variant fails.
"""

import argparse
from pathlib import Path

import numpy as np

from invariance.generator import FEATURES, sample_features
from invariance.runner import InvarianceCheck
from invariance.transformations import (
    REFUSAL_PATTERNS,
    TRANSFORMATIONS,
    Transformation,
    preserves_draws,
)

TRANSFORMATIONS_BY_NAME = {function.__name__: function for function in TRANSFORMATIONS}
MAX_PRINTED_FAILURES = 5


def sample_variants(check: InvarianceCheck) -> list[list[Transformation]]:
    rng = np.random.default_rng([check.seed, 2])
    applicable = [*filter(check.is_applicable, TRANSFORMATIONS)]
    refusable = [function for function in applicable if function in REFUSAL_PATTERNS]
    accepted = [function for function in applicable if function not in refusable]
    exact = [function for function in accepted if preserves_draws(function, check.study)]
    return [
        exact,
        [function for function in accepted if rng.random() < 0.5],
        [refusable[rng.integers(len(refusable))], *(f for f in exact if rng.random() < 0.5)],
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=lambda text: Path(text).absolute())
    parser.add_argument("--seeds", nargs="+", type=int, default=range(1, 21))
    parser.add_argument("--features", nargs="*", choices=FEATURES, help="by default, random")
    parser.add_argument("--transformations", nargs="+", choices=TRANSFORMATIONS_BY_NAME)
    arguments = parser.parse_args()
    arguments.work_directory.mkdir(parents=True, exist_ok=True)
    named = [TRANSFORMATIONS_BY_NAME[name] for name in arguments.transformations or ()]
    failure_count = 0
    for seed in arguments.seeds:
        features = sample_features(seed) if arguments.features is None else arguments.features
        print(f"Seed {seed}: {' '.join(sorted(features))}", flush=True)
        check = InvarianceCheck(seed, features, arguments.work_directory)
        for variant in [named] if named else sample_variants(check):
            outcome = check.run(variant)
            failure_count += bool(outcome.failures)
            names = " ".join(function.__name__ for function in variant)
            lines = [f"{'FAIL' if outcome.failures else 'pass'}: {outcome.summary}", names]
            print("  " + "\n    ".join(lines + outcome.failures[:MAX_PRINTED_FAILURES]), flush=True)
    print(f"{failure_count} variants failed.")
    return int(failure_count > 0)


raise SystemExit(main())
