"""Build a study in its reference layout and in others, and judge the outcomes."""

import re
import subprocess
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from invariance.comparison import compare_tables, read_estimate_tables
from invariance.generator import generate_study
from invariance.study import Study, write_study
from invariance.transformations import (
    REFUSAL_PATTERNS,
    Transformation,
    apply_transformations,
    preserves_draws,
)

BuildFunction = Callable[[Path, Path], tuple[int, str]]
"""Takes a study file and an output directory, and returns the exit code and the console output."""


@dataclass(frozen=True)
class Outcome:
    summary: str
    failures: list[str]
    is_exact: bool = False


def run_build(study_path: Path, output_directory: Path) -> tuple[int, str]:
    command = [
        sys.executable,
        "-m",
        "mrp_warehouse",
        "build",
        study_path,
        "--out",
        output_directory,
    ]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    return process.returncode, process.stdout + process.stderr


class InvarianceCheck:
    """One generated study. Its reference layout is built once, when it is first needed."""

    def __init__(
        self,
        seed: int,
        features: Collection[str],
        directory: Path,
        build: BuildFunction = run_build,
    ) -> None:
        self.seed = seed
        self.study = generate_study(seed, features)
        self.directory = directory
        self.build = build

    @cached_property
    def reference_tables(self) -> dict[str, pl.DataFrame]:
        tables, errors = self._build_study(self.study, "reference")
        if errors:
            raise RuntimeError(f"The reference layout of seed {self.seed} is refused: {errors}")
        return tables

    def is_applicable(self, transformation: Transformation) -> bool:
        actual = apply_transformations(self.study, [transformation], self.seed)
        files = [
            (*study.surveys, study.frame, *study.area_files, study.results)
            for study in (self.study, actual)
        ]
        return [*map(id, files[0])] != [*map(id, files[1])]

    def run(self, transformations: Collection[Transformation]) -> Outcome:
        """Build the study with all of `transformations` applied."""
        applied = set(filter(self.is_applicable, transformations))
        study = apply_transformations(self.study, applied, self.seed)
        tables, errors = self._build_study(study, "variant")
        if errors:
            patterns = [REFUSAL_PATTERNS[key] for key in applied & REFUSAL_PATTERNS.keys()]
            if any(re.search(pattern, errors) for pattern in patterns):
                return Outcome("refused with the cause", [])
            return Outcome("refused", [errors])
        is_exact = all(preserves_draws(transformation, study) for transformation in applied)
        differences = [*compare_tables(self.reference_tables, tables, is_exact)]
        differences.sort(key=lambda difference: -difference.ratio)
        kind = "exact" if is_exact else "Monte Carlo"
        return Outcome(
            f"{len(tables)} tables, at most {differences[0].ratio:.2g} times the {kind} tolerance",
            [str(difference) for difference in differences if difference.ratio > 1],
            is_exact,
        )

    def _build_study(self, study: Study, label: str) -> tuple[dict[str, pl.DataFrame], str]:
        """Return the published tables, or else the build's errors."""
        directory = Path(mkdtemp(prefix=f"seed_{self.seed}_{label}_", dir=self.directory))
        exit_code, console = self.build(write_study(study, directory), directory / "output")
        (directory / "console.txt").write_text(console, encoding="utf-8")
        if exit_code:
            errors = [line for line in console.splitlines() if line.startswith("Error")]
            return {}, "\n".join(errors) or f"Exit code {exit_code}: {console}"
        return read_estimate_tables(directory / "output" / "invariance.duckdb"), ""
