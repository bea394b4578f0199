"""Publish a finished build: validate the destinations, stage the files, and commit them."""

from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl

from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.publishing import locations, published_history, shapes
from mrp_warehouse.publishing.database import Mart, write_files
from mrp_warehouse.publishing.history import CurrentBuild
from mrp_warehouse.publishing.ownership import has_build_id, is_input, validate_destinations
from mrp_warehouse.publishing.previous import attach_previous_database
from mrp_warehouse.publishing.querying import OFFLINE_CONFIG
from mrp_warehouse.publishing.staging import commit_staged_files, create_staging_directory
from mrp_warehouse.utils.console import log_info


def validate_output_directory(plan: Plan, output_directory: Path) -> None:
    """Raise the errors about existing files that `publish` would, before any model runs."""
    study_name = plan.study.name
    mart_names = {
        path.stem for path in (locations.get_project_directory() / "models/marts").rglob("*.sql")
    }
    database = output_directory / f"{study_name}.duckdb"
    study_directory = output_directory / study_name
    parquet_paths = (
        study_directory / "parquet" / f"{mart_name}.parquet" for mart_name in sorted(mart_names)
    )
    validate_destinations(
        [database, study_directory / "report.html", *parquet_paths], _get_input_paths(plan)
    )
    with (
        duckdb.connect(config=OFFLINE_CONFIG) as connection,
        attach_previous_database(connection, database, mart_names),
    ):
        pass


def publish(
    connection: duckdb.DuckDBPyConnection,
    build: CurrentBuild,
    marts: dict[str, Mart],
    outlines: pl.DataFrame,
    output_directory: Path,
) -> tuple[Path, bool]:
    """Publish `marts`, and return the path of the database and whether its data is simulated.

    Args:
        outlines: The areas' polygons, as `write_shapes` takes them.

    Raises:
        InputError: If an input, or anything that no build wrote, would be replaced.
    """
    query = f"select study_name, build_id, is_simulated from {build.build}"
    [(study_name, build_id, is_simulated)] = connection.execute(query).fetchall()
    log_info("Publishing")
    staging_directory = create_staging_directory(output_directory)
    input_paths = _get_input_paths(build.plan)
    database = output_directory / f"{study_name}.duckdb"
    study_directory = output_directory / study_name
    metadata = {"build_id": build_id, "is_simulated": str(is_simulated).lower()}
    validate_destinations([database], input_paths)
    with attach_previous_database(connection, database, set(marts)) as previous:
        previous_relations = published_history.get_previous_relations(
            connection, previous.relations, study_directory
        )
        relations = {mart.name: f"({mart.query})" for mart in marts.values()}
        history_query = published_history.build_published_history_query(
            connection, build, relations, previous_relations, output_directory
        )
        marts = marts | {"history": replace(marts["history"], query=history_query)}
        write_files(
            connection,
            [*marts.values()],
            outlines,
            staging_directory / database.name,
            metadata,
            previous,
        )
        previous_shape_paths = _get_previous_shape_paths(
            connection, previous_relations, study_directory
        )
    staged_paths = sorted(
        path.relative_to(staging_directory)
        for path in staging_directory.rglob("*")
        if path.is_file()
    )
    validate_destinations((output_directory / path for path in staged_paths), input_paths)
    outdated_names = [
        path.relative_to(output_directory).as_posix()
        for path in previous_shape_paths
        if not is_input(path, input_paths)
    ]
    # A client's write-ahead log for the old database must not be replayed into the new one.
    commit_staged_files(output_directory, [*outdated_names, f"{database.name}.wal"])
    published_history.save_samples(connection, build, output_directory)
    return database, is_simulated


def _get_input_paths(plan: Plan) -> set[Path]:
    return {path for input_spec in plan.inputs for path in input_spec.stamps}


def _get_previous_shape_paths(
    connection: duckdb.DuckDBPyConnection, previous_relations: dict[str, str], study_directory: Path
) -> list[Path]:
    """Return the shape files of the last publication. A copy under another name is the user's."""
    if "areas" not in previous_relations:
        return []
    query = f"select distinct geography from {previous_relations['areas']}"
    paths = (
        shapes.get_shape_path(study_directory, geography, suffix)
        for (geography,) in connection.execute(query).fetchall()
        for suffix in (".parquet", ".geojson")
    )
    return list(filter(has_build_id, paths))
