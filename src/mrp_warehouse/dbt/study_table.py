"""The plan as one row, whose lists of records the staging models unnest for SQL."""

import hashlib
import json
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import polars as pl
import yaml

from mrp_warehouse.dbt.records import RECORDS
from mrp_warehouse.planning.plan import Plan

FORMAT_VERSION = 1
PACKAGES = ("mrp-warehouse", "dbt-core", "dbt-duckdb", "duckdb", "polars", "numpy", "numba", "pymc")


def build_study_table(
    plan: Plan, study_path: Path, study_text: bytes, data_dir: Path
) -> pl.DataFrame:
    """Return the row of `raw_study`: the build's metadata and each list of `RECORDS`."""
    study = plan.study
    hashes = {
        "/".join(
            filter(
                None, [_format_published_path(input_spec.path, data_dir), input_spec.source.table]
            )
        ): input_spec.sha256
        for input_spec in plan.inputs
        if input_spec.sha256
    }
    build = {
        "build_id": uuid4().hex,
        "study_name": study.name,
        "study_path": str(study_path.resolve()),
        "study_hash": hashlib.sha256(study_text).hexdigest(),
        "study_text": yaml.reader.Reader(study_text).buffer.strip("\ufeff\0"),
        "history_builds": study.history,
        "input_hashes": json.dumps(hashes),
        "versions": json.dumps(get_versions()),
        "seed": study.model.settings.seed,
        "started_at": datetime.now(UTC).replace(tzinfo=None),
        "format_version": FORMAT_VERSION,
        "is_simulated": study.simulated,
    }
    lists = (
        pl.DataFrame(list(rows(plan)), schema=schema).to_struct(name).implode()
        for name, (rows, schema) in RECORDS.items()
    )
    return pl.DataFrame([build]).with_columns(lists)


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python and of `PACKAGES`."""
    return {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}


def _format_published_path(path: Path, data_dir: Path) -> str:
    """Return `path` relative to `data_dir`, or else its name, to omit local directories."""
    return path.relative_to(data_dir).as_posix() if path.is_relative_to(data_dir) else path.name
