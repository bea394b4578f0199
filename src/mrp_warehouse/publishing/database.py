"""Copy the marts out of the private build file, as a DuckDB database and as Parquet."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from mrp_warehouse.publishing import shapes
from mrp_warehouse.publishing.catalog import MACROS_PATH
from mrp_warehouse.publishing.previous import PreviousDatabase, copy_user_objects
from mrp_warehouse.publishing.report.writer import write_report
from mrp_warehouse.utils.quoting import quote_identifier, quote_literal

# Most BI drivers are on DuckDB 1.x, which can't read the files that 2.x writes by default.
STORAGE_VERSION = "v1.0.0"
# Draws are incompressible: trying takes seconds, and makes the files larger.
NO_FLOAT_COMPRESSION = "set disabled_compression_methods = 'alp,alprd'"
ROW_GROUP_SIZE = 122_880
# A row of draws takes 4 kB, and DuckDB holds a whole row group in memory until it is written.
DRAWS_ROW_GROUP_SIZE = 2048
STAGED_CATALOG = "mrpw_staged"


@dataclass(frozen=True)
class Mart:
    """A table to publish: the query for its rows, and the text of its comments."""

    name: str
    query: str
    description: str
    column_descriptions: dict[str, str]

    @property
    def has_draws(self) -> bool:
        return "draws" in self.column_descriptions


def write_files(
    connection: duckdb.DuckDBPyConnection,
    marts: list[Mart],
    outlines: pl.DataFrame,
    database: Path,
    metadata: dict[str, str],
    previous: PreviousDatabase,
) -> None:
    """Write `database`, with the user's objects of `previous`, and the files that go with it.

    DuckDB copies a column of lists on one thread, so the other files are written concurrently.

    Args:
        outlines: The areas' polygons, as `write_shapes` takes them.
        metadata: Key-value pairs to store in each Parquet and GeoJSON file.
    """
    directory = database.with_name(database.stem)
    (directory / "parquet").mkdir(parents=True)
    connection.execute(NO_FLOAT_COMPRESSION)
    with _attach_staged_database(connection, database, ROW_GROUP_SIZE):
        for mart in marts:
            if not mart.has_draws:
                _copy_mart(connection, mart)
    with (
        _attach_staged_database(connection, database, DRAWS_ROW_GROUP_SIZE) as staged_cursor,
        connection.cursor() as parquet_cursor,
        ThreadPoolExecutor(1) as executor,
    ):
        futures = [
            executor.submit(_write_parquet, parquet_cursor, marts, directory / "parquet", metadata),
            executor.submit(shapes.write_shapes, outlines, directory, metadata),
            executor.submit(write_report, staged_cursor, directory, directory / "report.html"),
        ]
        for mart in marts:
            if mart.has_draws:
                _copy_mart(connection, mart)
        for future in futures:
            future.result()
        staged_cursor.execute(MACROS_PATH.read_text())
        copy_user_objects(connection, previous, STAGED_CATALOG)


def _write_parquet(
    connection: duckdb.DuckDBPyConnection,
    marts: list[Mart],
    directory: Path,
    metadata: dict[str, str],
) -> None:
    """Write a file for each mart with Arrow, which writes lists three times as fast as DuckDB."""
    for mart in marts:
        row_group_size = DRAWS_ROW_GROUP_SIZE if mart.has_draws else ROW_GROUP_SIZE
        batches = connection.sql(mart.query).to_arrow_reader(row_group_size)
        text_columns = [field.name for field in batches.schema if field.type == pa.string()]
        with ParquetWriter(
            directory / f"{mart.name}.parquet",
            batches.schema,
            compression="none" if mart.has_draws else "snappy",
            use_dictionary=text_columns,
            write_statistics=text_columns if mart.has_draws else True,
            store_schema=False,
        ) as writer:
            writer.add_key_value_metadata(metadata)
            for batch in batches:
                writer.write_batch(batch)


@contextmanager
def _attach_staged_database(
    connection: duckdb.DuckDBPyConnection, database: Path, row_group_size: int
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Attach `database` as STAGED_CATALOG, and yield a cursor whose default catalog it is."""
    options = f"storage_version '{STORAGE_VERSION}', row_group_size {row_group_size}"
    connection.execute(f"attach {quote_literal(database)} as {STAGED_CATALOG} ({options})")
    try:
        with connection.cursor() as cursor:
            yield cursor.execute(f"use {STAGED_CATALOG}")
    finally:
        connection.execute(f"detach {STAGED_CATALOG}")


def _copy_mart(connection: duckdb.DuckDBPyConnection, mart: Mart) -> None:
    """Create the table of `mart` in the staged database, with its comments."""
    table = f"{STAGED_CATALOG}.main.{quote_identifier(mart.name)}"
    statements = [f"create table {table} as {mart.query}"]
    statements.append(f"comment on table {table} is {quote_literal(mart.description.strip())}")
    statements += [
        f"comment on column {table}.{quote_identifier(column)} is "
        f"{quote_literal(description.strip())}"
        for column, description in mart.column_descriptions.items()
    ]
    connection.execute(f"begin; {'; '.join(statements)}; commit")
