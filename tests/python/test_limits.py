"""Input past a limit is refused in words, by a process that may use only a little memory."""

import gzip
import subprocess
import sys

import pytest
from building import EXAMPLES, environment, write_study

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
from pathlib import Path
import numpy as np, polars as pl
import mrp_warehouse as mrp
from mrp_warehouse.planning.planner import make_plan
from mrp_warehouse.dbt.raw_tables import read_surveys
from mrp_warehouse.config.loader import load_study

def fit(formula, levels, **settings):
    mrp.fit(formula, pl.DataFrame({"g": np.arange(levels), "y": np.arange(levels) % 2}), "y", **settings)

crossed = pl.DataFrame(np.random.default_rng(0).integers([5000, 5000, 2], size=(20_000, 3)), ["c", "e", "y"])

def read():
    read_surveys(make_plan(load_study(Path("study.yml")), Path()).sources)

try:
    CALL
except mrp.InputError as error:
    print(error)
"""
HEADER = "ONSCode,ageGroup,education,ethnicity,gender"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


def refusal(call, folder):
    script = [sys.executable, "-c", CAPPED.replace("CALL", call)]
    return subprocess.run(
        script, cwd=folder, env=environment(), capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            "fit('(1 | g)', 600_000)",
            "Effects in one model: 600,001 is more than the limit of 500,000",
        ),
        ("fit('(1 | g)', 100_000, draws=20_000)", "Effects times draws"),
        (
            "mrp.fit('(1 | c) + (1 | e)', crossed, 'y')",
            "Steps to solve crossed terms (drop or coarsen one of 'c', 'e')",
        ),
        (
            "mrp.poststratify(mrp.fit('(1 | c:e)', crossed[:2000], 'y'), crossed[:1500, ['c']].join(crossed[:1500, ['e']], how='cross').with_columns(count=1))",
            "levels of 'c:e'",
        ),
        ("fit('(1 | g)', 10, draws=10**9)", "less than or equal to 20000"),
    ],
)
def test_a_model_that_is_too_large(tmp_path, call, message):
    assert message in refusal(call, tmp_path)


def test_a_survey_that_is_too_long_or_too_large(tmp_path):
    study = (EXAMPLES / "london2016.yml").read_text().replace("survey.csv", "survey.gz")
    files = {"frame_csv": f"{HEADER},count\n", "boroughs_csv": "ONSCode,borough,lab_2012\n"}
    rows = (
        gzip.compress(f"{HEADER},vi\n".encode())
        + gzip.compress(b"A,1,1,1,1,Lab\n" * 1_000_000) * 200
    )
    write_study(tmp_path, study, survey_gz=rows, **files)
    assert "more than the limit of 5,000,000" in refusal("read()", tmp_path)
    with (tmp_path / "survey.gz").open("wb") as sparse:
        sparse.truncate(9_000_000_000)
    assert "more than the limit of 8,000,000,000" in refusal("read()", tmp_path)
