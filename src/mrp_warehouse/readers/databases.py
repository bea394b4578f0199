"""Read a table of a DuckDB file, or a model, seed or source of the database that dbt builds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.readers.archives import open_local_file
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.utils.quoting import quote_identifier

Session = duckdb.DuckDBPyConnection | None


def read_metadata(metadata: TableMetadata, session: Session) -> TableMetadata:
    """Return `metadata` with the table's columns. `session` is needed only for a dbt relation."""
    with _open_relation(metadata, session) as table:
        [(row_count,)] = table.count("*").fetchall()
        limits.check_limit(metadata.most_rows, row_count, f"Rows in {metadata.path}")
        return metadata.model_copy(update={"columns": table.columns})


def read_text_columns(
    metadata: TableMetadata, columns: list[str], session: Session
) -> pl.DataFrame:
    """Return `columns` as text. Whole numbers have no decimals, and geometries are WKT."""
    with _open_relation(metadata, session) as table:
        types = dict(zip(table.columns, map(str, table.types), strict=True))
        expressions = [
            _build_text_expression(quote_identifier(name), types[name]) for name in columns
        ]
        return table.select(", ".join(expressions)).pl()


def hash_table(metadata: TableMetadata, session: Session) -> str:
    """Return a hash of the table's rows, independent of their order, to use as its file hash."""
    with _open_relation(metadata, session) as table:
        [(row_count, hash_sum)] = (
            table.select("hash(*columns(*)) as row").aggregate("count(*), sum(row)").fetchall()
        )
        return f"{row_count} rows, hash {hash_sum or 0:x}"


def _build_text_expression(column: str, sql_type: str) -> str:
    expression = f"hex({column})" if sql_type == "BLOB" else f"{column}::varchar"
    if sql_type.startswith(("DOUBLE", "FLOAT", "DECIMAL")):
        expression = rf"nullif(regexp_replace({expression}, '\.0+$', ''), 'nan')"
    return f"{expression} as {column}"


@contextmanager
def _open_relation(metadata: TableMetadata, session: Session) -> Iterator[duckdb.DuckDBPyRelation]:
    """Yield the dbt relation, or the table of the DuckDB file, that `metadata` names."""
    if metadata.relation:
        assert session is not None
        yield session.sql(f"select * from {metadata.relation}")
        return
    settings: dict[str, Any] = {"autoinstall_known_extensions": False}
    with (
        open_local_file(metadata) as path,
        duckdb.connect(path, read_only=True, config=settings) as connection,
    ):
        catalog_rows = connection.sql(
            "select table_schema, table_name from information_schema.tables"
        ).fetchall()
        tables_by_name = {
            name if schema == "main" else f"{schema}.{name}": (schema, name)
            for schema, name in catalog_rows
        }
        requested_name = (metadata.table or "").lower().removeprefix("main.")
        matches = [
            qualified_name
            for name, qualified_name in tables_by_name.items()
            if requested_name in (name.lower(), "")
        ]
        if len(matches) != 1:
            hint = format_suggestion(requested_name, tables_by_name) or " Name one with `table`."
            raise InputError(
                f"{metadata.path} has the tables {format_values(sorted(tables_by_name))}.{hint}"
            )
        yield connection.sql(f"select * from {'.'.join(map(quote_identifier, matches[0]))}")
