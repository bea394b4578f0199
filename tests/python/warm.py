"""What every build would load for itself. `forking` imports this once, in the process it forks.

Nothing here may run polars or DuckDB, whose threads a fork would lose.
"""

import gc
import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from dbt.cli.main import dbtRunner
from dbt_common.clients.jinja import template_cache
from numba.core.registry import cpu_target

import mrp_warehouse
from mrp_warehouse.checks.validation import preload_great_expectations
from mrp_warehouse.dbt.runner import PARTIAL_PARSE_FILE, copy_if_possible, get_parse_cache_path
from mrp_warehouse.publishing import locations

LIBRARIES = [
    "arviz_stats.base",
    "dbt.task.build",
    "dbt.adapters.duckdb",
    "geopandas",
    "pyarrow.dataset",
]
LEFT_OUT = ("__main__", "nuts")


def warm_up_dbt():
    """Fill dbt's caches of JSON schemas, serialisers and compiled macros, by parsing the project."""
    project = locations.get_project_directory()
    with TemporaryDirectory() as scratch:
        copy_if_possible(get_parse_cache_path(project), Path(scratch, PARTIAL_PARSE_FILE))
        paths = ["--project-dir", str(project), "--profiles-dir", str(project)]
        paths += ["--target-path", scratch, "--log-path", scratch]
        # The static parser starts a pool of threads, which a fork would wait on for ever.
        options = ["--no-static-parser", "--log-level", "none"]
        manifest = dbtRunner().invoke(["parse", *options, *paths]).result
        copy_if_possible(Path(scratch, PARTIAL_PARSE_FILE), get_parse_cache_path(project))
    for macro in manifest.macros.values():
        template_cache.get_node_template(macro)


own = pkgutil.walk_packages(mrp_warehouse.__path__, "mrp_warehouse.")
for name in [*LIBRARIES, *(each.name for each in own if not each.name.endswith(LEFT_OUT))]:
    import_module(name)
cpu_target.target_context.refresh()
preload_great_expectations()
warm_up_dbt()
# As `mrpw` does: dbt makes millions of objects, and few of them are garbage.
gc.set_threshold(100_000)
gc.freeze()
