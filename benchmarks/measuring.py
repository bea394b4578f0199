"""Time a command, with the peak memory of all its processes together."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import psutil

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def measure(program: str, *arguments: object, cwd: Path = ROOT, **variables: object) -> Measured:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command, started, peak = (
        [str(each) for each in (SCRIPTS / program, *arguments)],
        perf_counter(),
        0,
    )
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as run:
        while run.returncode is None:
            with suppress(psutil.Error):
                family = [parent := psutil.Process(run.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                console = run.communicate(timeout=0.1)[1]
    if run.returncode:
        raise SystemExit(console.decode())
    return Measured(perf_counter() - started, peak / 1e9)


def mrpw_build(study: Path, data: Path, out: Path) -> Measured:
    return measure("mrpw", "build", study, "--data-dir", data, "--out", out)


def dbt_build(study: Path, data: Path, out: Path) -> Measured:
    paths = ["--target-path", out / ".target", "--log-path", out / ".logs"]
    return measure("dbt", "build", *paths, MRP_STUDY=study, MRP_DATA_DIR=data, MRP_OUT=out)
