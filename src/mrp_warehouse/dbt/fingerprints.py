"""Store the fingerprints of the study's tables, which decide the models that a build runs.

macros/fingerprints.sql combines them with each model's code and parents.
"""

import hashlib
import zipfile

import duckdb
import polars as pl

from mrp_warehouse.dbt.features import list_unused_features
from mrp_warehouse.dbt.records import RECORDS
from mrp_warehouse.dbt.study_table import get_versions
from mrp_warehouse.estimation.result_cache import hash_library_source
from mrp_warehouse.estimation.store import FitStore
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.publishing import locations

COLUMN_PREFIX = "raw_study."
FEATURE_PREFIX = "unused feature: "


def compute_study_fingerprints(plan: Plan) -> dict[str, str]:
    """Return a fingerprint for each column of `raw_study` that is the same in a repeated build.

    Each covers the library's source and versions, which the Python models depend on.
    """
    library = hash_library_source() + repr(get_versions())
    # A file that was only touched has a new signature and the same hash, and is no change.
    inputs = [input_spec.model_copy(update={"stamps": {}}) for input_spec in plan.inputs]
    plan = plan.model_copy(update={"inputs": inputs})
    values: dict[str, object] = {name: list(rows(plan)) for name, (rows, _) in RECORDS.items()}
    values["is_simulated"] = plan.study.simulated
    return {
        COLUMN_PREFIX + name: hashlib.sha256(repr([library, value]).encode()).hexdigest()
        for name, value in values.items()
    }


def store_study_fingerprints(
    session: duckdb.DuckDBPyConnection, schema: str, plan: Plan
) -> set[str]:
    """Replace the study's rows of `model_fingerprints`, and return the columns that changed.

    Args:
        session: The connection that dbt builds with.
        schema: The quoted database and schema of `raw_study`.
        plan: The resolved study.
    """
    table = f"{schema}.model_fingerprints"
    if not _are_saved_fits_intact(session, schema, plan.study.name):
        session.execute(f"delete from {table} where name = 'fit_posteriors'")
    previous = session.execute(
        f"delete from {table} where starts_with(name, $1) or starts_with(name, $2) "
        "returning name, fingerprint",
        [COLUMN_PREFIX, FEATURE_PREFIX],
    ).fetchall()
    fingerprints = compute_study_fingerprints(plan)
    rows = [*fingerprints.items(), *((FEATURE_PREFIX + n, "") for n in list_unused_features(plan))]
    session.register(
        "study_fingerprints", pl.DataFrame(rows, ["name", "fingerprint"], orient="row").to_arrow()
    )
    session.execute(f"insert into {table} by name from study_fingerprints")
    return {name.removeprefix(COLUMN_PREFIX) for name, _ in fingerprints.items() - set(previous)}


def _are_saved_fits_intact(
    session: duckdb.DuckDBPyConnection, schema: str, study_name: str
) -> bool:
    """Return whether every file that `fit_posteriors` lists exists and is not truncated."""
    try:
        keys = session.sql(f"select unnest(fit_keys) from {schema}.fit_posteriors").fetchall()
    except duckdb.CatalogException:
        return False
    store = FitStore(locations.get_cache_directory("fits", study_name))
    return all(zipfile.is_zipfile(store.get_path(key)) for (key,) in keys)
