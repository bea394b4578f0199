"""The dbt-duckdb plugin: it keeps the build private, and ends it with problems or results."""

from pathlib import Path
from typing import Any

import duckdb
import loky
from dbt.adapters.duckdb.plugins import BasePlugin

from mrp_warehouse.checks.runner import stop_worker
from mrp_warehouse.dbt.on_run_end import end_build
from mrp_warehouse.dbt.retry import register_retry_callback
from mrp_warehouse.dbt.run_results import Run
from mrp_warehouse.publishing import locations
from mrp_warehouse.publishing.database import NO_FLOAT_COMPRESSION
from mrp_warehouse.publishing.staging import lock_output_directory

# DuckDB would fill most of the machine with its cache; past the limit it spills to disk.
# The widest joins fail under about 500 MB a thread, so the limit grows with the cores.
MEGABYTES_PER_CORE = 750
MIN_CORES, MAX_CORES = 2, 8


class Plugin(BasePlugin):
    """Configures the build's DuckDB connection."""

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Lock the output directory, and set a private build file's path and memory limit."""
        lock_output_directory()
        register_retry_callback()
        # Not set in the profile, where a change of MRP_OUT would invalidate dbt's parse cache.
        self._is_private = creds.path.endswith(locations.BUILD_FILE)
        if self._is_private:
            creds.path = str(locations.ensure_private_directory() / locations.BUILD_FILE)
            _delete_if_unreadable(Path(creds.path))
            cores = min(max(loky.cpu_count(), MIN_CORES), MAX_CORES)
            config.setdefault("memory_limit", f"{cores * MEGABYTES_PER_CORE}MB")

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        """Register the SQL function `mrpw_finish_build`, which the on-run-end hook calls."""

        def finish_build(results: str) -> bool:
            stop_worker()
            run = Run.model_validate_json(results)
            with conn.cursor() as cursor:
                end_build(cursor, run)
            return run.is_publishable

        conn.execute("set enable_progress_bar = false")
        if self._is_private:
            conn.execute(NO_FLOAT_COMPRESSION)
        conn.create_function("mrpw_finish_build", finish_build, side_effects=True)


def _delete_if_unreadable(build_file: Path) -> None:
    """Delete a private build file that is damaged or locked. Every table in it can be rebuilt."""
    try:
        if build_file.exists():
            duckdb.connect(build_file).close()
    except (duckdb.IOException, duckdb.SerializationException):
        for suffix in ("", ".wal"):
            build_file.with_name(build_file.name + suffix).unlink(missing_ok=True)
