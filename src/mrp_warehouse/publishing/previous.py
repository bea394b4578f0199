"""The database that a build is about to replace: its ownership, and the user's objects in it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.publishing import catalog
from mrp_warehouse.publishing.catalog import CatalogObject
from mrp_warehouse.publishing.locations import PRIVATE_DIRECTORY
from mrp_warehouse.publishing.ownership import build_conflict_error
from mrp_warehouse.utils.quoting import quote_identifier, quote_literal

PREVIOUS_CATALOG = "mrpw_previous"
SCRATCH_CATALOG = "mrpw_scratch"


@dataclass(frozen=True)
class PreviousDatabase:
    """A published database, attached as `PREVIOUS_CATALOG`."""

    path: Path
    published_objects: list[CatalogObject]
    user_objects: list[CatalogObject]

    @property
    def relations(self) -> dict[str, str]:
        """The SQL name of each table that a build wrote."""
        return {
            name: f"{PREVIOUS_CATALOG}.main.{quote_identifier(name)}"
            for kind, _, name in self.published_objects
            if kind == "table"
        }


@contextmanager
def attach_previous_database(
    connection: duckdb.DuckDBPyConnection, path: Path, mart_names: set[str]
) -> Iterator[PreviousDatabase]:
    """Attach the database at `path`, which need not exist.

    Raises:
        InputError: If replacing it would lose anything that a build did not write.
    """
    if not path.is_file() or not path.stat().st_size:
        yield PreviousDatabase(path, [], [])
        return
    with ExitStack() as stack:
        is_locked = False
        try:
            connection.execute(
                f"attach {quote_literal(path)} as {PREVIOUS_CATALOG} (type duckdb, read_only)"
            )
        except duckdb.Error as error:
            # Most clients open a file for writing by default, even if they only read it.
            is_locked = "lock on file" in str(error)
            if not is_locked:
                raise build_conflict_error(path, f"can't be opened ({error})") from None
            stack.enter_context(_attach_copy(connection, path, PREVIOUS_CATALOG))
        else:
            stack.callback(connection.execute, f"detach {PREVIOUS_CATALOG}")
        previous = PreviousDatabase(
            path, *catalog.partition_objects(connection, PREVIOUS_CATALOG, mart_names)
        )
        if previous.published_objects or previous.user_objects:
            _validate_previous(connection, previous, mart_names)
        if is_locked and previous.user_objects:
            raise InputError(
                f"{path} holds your {_format_objects(previous.user_objects)}, and another process "
                "has it open for writing. Its later writes would be lost: close it and build again."
            )
        yield previous


def copy_user_objects(
    connection: duckdb.DuckDBPyConnection, previous: PreviousDatabase, target_catalog: str
) -> None:
    """Copy the user's objects of `previous` into the attached database `target_catalog`."""
    if not previous.user_objects:
        return
    try:
        # `copy from database` orders dependencies and keeps constraints, but copies everything.
        with (
            _attach_copy(connection, previous.path, SCRATCH_CATALOG),
            connection.cursor() as cursor,
        ):
            indexes = cursor.execute(
                "select table_name, sql from duckdb_indexes() "
                f"where database_name = '{SCRATCH_CATALOG}' and schema_name = 'main'"
            ).fetchall()
            for kind, _, name in previous.published_objects:
                cursor.execute(f"drop {kind} {SCRATCH_CATALOG}.main.{quote_identifier(name)}")
            cursor.execute(f"copy from database {SCRATCH_CATALOG} to {target_catalog}")
            cursor.execute(f"use {target_catalog}")
            for table_name, statement in indexes:
                if table_name in previous.relations:
                    cursor.execute(statement)
    except duckdb.Error as error:
        raise InputError(
            f"{previous.path} holds your {_format_objects(previous.user_objects)}, which can't be "
            f"copied into the new database: {error}. Move them to a database of your own."
        ) from None


def _validate_previous(
    connection: duckdb.DuckDBPyConnection, previous: PreviousDatabase, mart_names: set[str]
) -> None:
    path, relations = previous.path, previous.relations
    if "builds" not in relations:
        contents = _format_objects(previous.user_objects + previous.published_objects)
        raise build_conflict_error(path, f"was not published by a build (it holds {contents})")
    study_names = connection.execute(f"select study_name from {relations['builds']}").fetchall()
    if study_names != [(path.stem,)]:
        names = format_values(name for (name,) in study_names)
        raise build_conflict_error(path, f"holds the results of the study {names}")
    if conflicts := [
        (kind, schema, name)
        for kind, schema, name in previous.user_objects
        if kind in ("table", "view") and schema == "main" and name.lower() in mart_names
    ]:
        raise InputError(
            f"{path} holds your {_format_objects(conflicts)}, and a build publishes a table of "
            "that name. Rename or drop yours."
        )
    added_columns = catalog.get_added_columns(connection, PREVIOUS_CATALOG)
    if columns := [f"{table}.{column}" for table, column in added_columns if table in relations]:
        raise InputError(
            f"{path} has your columns {format_values(columns)} in tables "
            "that a build replaces. Move "
            "them to a table of your own, which is kept."
        )


@contextmanager
def _attach_copy(connection: duckdb.DuckDBPyConnection, path: Path, alias: str) -> Iterator[None]:
    """Attach a writable temporary copy of the database at `path` and its write-ahead log."""
    with TemporaryDirectory(dir=path.parent / PRIVATE_DIRECTORY, prefix="previous-") as directory:
        for source in filter(Path.exists, [path, path.with_name(f"{path.name}.wal")]):
            shutil.copyfile(source, Path(directory, source.name))
        connection.execute(f"attach {quote_literal(Path(directory, path.name))} as {alias}")
        try:
            yield
        finally:
            connection.execute(f"detach {alias}")


def _format_objects(objects: list[CatalogObject]) -> str:
    return format_values(f"{schema}.{name}".removeprefix("main.") for _, schema, name in objects)
