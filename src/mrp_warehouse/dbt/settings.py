"""Locate and resolve the study to build, from the environment or the project's vars."""

from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import polars as pl

from mrp_warehouse.checks.runner import start_worker
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.fingerprints import store_study_fingerprints
from mrp_warehouse.dbt.records import RECORDS
from mrp_warehouse.dbt.retry import register_retry_callback
from mrp_warehouse.dbt.study_table import build_study_table
from mrp_warehouse.errors import InputError
from mrp_warehouse.planning.input_registry import Project
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.planning.planner import make_plan
from mrp_warehouse.publishing import locations
from mrp_warehouse.publishing.identifiers import find_identifier_filters
from mrp_warehouse.publishing.publisher import validate_output_directory
from mrp_warehouse.publishing.redaction import redact_plan, redact_study_text
from mrp_warehouse.publishing.staging import holds_output_directory
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.utils.console import log_info
from mrp_warehouse.utils.files import get_file_signature
from mrp_warehouse.utils.quoting import quote_identifier


@dataclass(frozen=True)
class ProjectVars:
    """A row of `stg_settings`. Paths are relative to the dbt project."""

    study_path: str = ""
    data_dir: str = ""
    project_dir: str = "."
    is_package: bool = False
    input_names: list[str] = field(default_factory=list)
    input_relations: list[str] = field(default_factory=list)

    def resolve_path(self, path: str) -> Path | None:
        """Return `path` as an absolute path, or None if it is empty."""
        return Path(self.project_dir, Path(path).expanduser()).absolute() if path else None


def load_study_table(
    session: duckdb.DuckDBPyConnection, project_vars: ProjectVars, database: str, schema: str
) -> pl.DataFrame:
    """Return the row of `raw_study`, and store the fingerprints that later models depend on."""
    register_retry_callback()
    plan, table = resolve_study(project_vars, session)
    qualified_schema = f"{quote_identifier(database)}.{quote_identifier(schema)}"
    if project_vars.is_package:
        _validate_schema_owner(session, f"{qualified_schema}.raw_study", table)
    if holds_output_directory():
        validate_output_directory(plan, locations.get_output_directory())
    if "sources" in store_study_fingerprints(session, qualified_schema, plan):
        start_worker()
    return table


def resolve_study(project_vars: ProjectVars, session: Session = None) -> tuple[Plan, pl.DataFrame]:
    """Return the plan and the row of `raw_study`.

    If no study is named, this repository builds the demo, and a user's project raises an error.
    """
    path = locations.get_study_path() or project_vars.resolve_path(project_vars.study_path)
    if path is None and project_vars.is_package:
        raise InputError(
            "No study is named. Add `vars: {mrp_study: study.yml}` to dbt_project.yml, or set "
            "MRP_STUDY."
        )
    if path is None:
        from mrp_warehouse.demo.writer import write_demo

        log_info("No study is named in MRP_STUDY, so this build simulates the demo")
        data_dir = locations.ensure_private_directory() / "demo"
        path = write_demo(data_dir)
    else:
        data_dir = (
            locations.get_data_directory()
            or project_vars.resolve_path(project_vars.data_dir)
            or path.parent
        )
    signature = get_file_signature(path) if path.is_file() else None
    study = load_study(path)
    text = path.read_bytes()
    if get_file_signature(path) != signature:
        raise InputError(f"{path} changed while it was being read. Build again.")
    if not data_dir.is_dir():
        raise InputError(f"The data folder {data_dir} does not exist.")
    log_info(f"Reading the files of {study.name}")
    project = Project(
        dict(zip(project_vars.input_names, project_vars.input_relations, strict=True)), session
    )
    plan = make_plan(study, data_dir, project)
    identifiers = find_identifier_filters(plan, session)
    plan = redact_plan(plan, identifiers)
    table = build_study_table(plan, path, text, data_dir)
    study_text = redact_study_text(table["study_text"].item(), identifiers)
    return plan, table.with_columns(study_text=pl.lit(study_text))


def build_empty_study_table() -> pl.DataFrame:
    """Return the lists of records of `raw_study` with no row, for `--empty`."""
    return pl.DataFrame(
        schema={name: pl.List(pl.Struct(schema)) for name, (_, schema) in RECORDS.items()}
    )


def _validate_schema_owner(
    session: duckdb.DuckDBPyConnection, relation: str, resolved: pl.DataFrame
) -> None:
    """Raise an error if the schema holds another study, as when two paths have the same suffix."""
    try:
        existing_rows = session.sql(f"select study_path, study_name from {relation}").fetchall()
    except duckdb.Error:
        return
    for path, name in existing_rows:
        if path != resolved["study_path"].item() and name != resolved["study_name"].item():
            raise InputError(
                f"This schema holds the study '{name}' of {path}. Give this one its own with the "
                "var `mrp_schema`, or drop that schema."
            )
