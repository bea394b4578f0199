"""Copy a published database into PostgreSQL, in one transaction.

Tables are emptied and refilled rather than replaced, so that grants and views on them survive,
and readers see the old rows until the commit.
"""

import hashlib
import os
import re
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import duckdb

from mrp_warehouse.errors import InputError, MrpError
from mrp_warehouse.publishing.catalog import get_published_tables
from mrp_warehouse.publishing.querying import open_database
from mrp_warehouse.utils.quoting import quote_identifier, quote_literal

URL_VARIABLE = "MRP_POSTGRES_URL"
OWNERSHIP_MARKER = "Published by mrp-warehouse."
MAX_NAME_BYTES = 63
NAME_HASH_LENGTH = 8
POSTGRES_TYPES = {
    "VARCHAR": "text",
    "DOUBLE": "double precision",
    "FLOAT[]": "real[]",
    "TIMESTAMP": "timestamp without time zone",
}
# A PostgreSQL row must fit in a page of 8,160 bytes, with its header and null bitmap.
MAX_ROW_BYTES = 7_980
FIXED_WIDTH_BYTES = 8
# PostgreSQL moves longer text and arrays out of the row.
VARIABLE_WIDTH_BYTES = 24
KEY_COLUMNS = ("geography", "area_id", "area_name", "period", "is_simulated")


class Column(NamedTuple):
    """A column to copy: `source_name` is its DuckDB name; `name` and `data_type` are the copy's."""

    source_name: str
    name: str
    data_type: str
    comment: str


def publish_to_postgres(database: Path, schema: str | None, with_draws: bool) -> str:
    """Copy `database` to the server at MRP_POSTGRES_URL, and return the name of the schema.

    Args:
        schema: The destination schema. The default is the study's name.
        with_draws: If false, tables of draws are left empty, and columns of draws null.
    """
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise InputError(
            "PostgreSQL needs the `postgres` extra: pip install '.[postgres]'."
        ) from None
    url = os.environ.get(URL_VARIABLE)
    if not url:
        raise InputError(
            f"Put the server's address in {URL_VARIABLE}, as postgresql://user:password@host/database."
        )
    with open_database(database) as source:
        schema = _shorten_name(
            schema or source.sql("select study_name from builds").fetchall()[0][0]
        )
        [(catalog,)] = source.sql("select current_database()").fetchall()
        tables = get_published_tables(source, catalog)
        try:
            with dbapi.connect(url) as target, target.cursor() as cursor:
                lock_name = quote_literal(OWNERSHIP_MARKER + schema)
                cursor.execute(f"select 1 from pg_advisory_xact_lock(hashtext({lock_name}))")
                cursor.fetchall()
                cursor.execute(
                    f"select 1 from pg_namespace where nspname = {quote_literal(schema)}"
                )
                if not cursor.fetchall():
                    cursor.execute(f"create schema {quote_identifier(schema)}")
                for table, comment in tables.items():
                    _copy_table(source, cursor, schema, table, comment, with_draws)
                target.commit()
        except dbapi.Error as error:
            raise MrpError(f"PostgreSQL is as it was: {_redact_secrets(str(error), url)}") from None
    return schema


def partition_columns(
    columns: list[Column], existing_layouts: list[dict[str, str]]
) -> list[list[Column]]:
    """Split `columns` among tables whose rows fit in a page. Each table has the key columns.

    Args:
        existing_layouts: The column names and types of each table of an earlier copy. A column
            stays in its table, so that views on it keep working.
    """
    key_columns = [column for column in columns if column.name in KEY_COLUMNS]
    key_types = {column.name: column.data_type for column in key_columns}
    layouts = [layout | key_types for layout in existing_layouts or [{}]]
    for column in columns:
        if any(column.name in layout for layout in layouts):
            continue
        if sum(map(_get_width_bytes, [*layouts[-1].values(), column.data_type])) > MAX_ROW_BYTES:
            layouts.append(dict(key_types))
        layouts[-1][column.name] = column.data_type
    return [[column for column in columns if column.name in layout] for layout in layouts]


def _get_width_bytes(data_type: str) -> int:
    return VARIABLE_WIDTH_BYTES if data_type in ("text", "real[]") else FIXED_WIDTH_BYTES


def _copy_table(
    source: duckdb.DuckDBPyConnection,
    cursor: Any,
    schema: str,
    table: str,
    comment: str,
    with_draws: bool,
) -> None:
    """Refill `table` in `schema`, and `table_2` and so on if it is too wide for one."""
    source_columns = source.execute(
        "select column_name, data_type, comment from duckdb_columns() "
        "where schema_name = 'main' and table_name = ? and not internal order by column_index",
        [table],
    ).fetchall()
    columns = [
        Column(
            name,
            _shorten_name(name),
            POSTGRES_TYPES.get(data_type, data_type.lower()),
            column_comment or "",
        )
        for name, data_type, column_comment in source_columns
    ]
    existing_layouts: list[dict[str, str]] = []
    for index in count():
        layout = _fetch_layout(cursor, schema, _get_part_name(table, index))
        if not layout:
            break
        existing_layouts.append(layout)
    for index, part in enumerate(partition_columns(columns, existing_layouts)):
        part_name = _get_part_name(table, index)
        layout = existing_layouts[index] if index < len(existing_layouts) else {}
        _prepare_table(
            cursor,
            f"{quote_identifier(schema)}.{quote_identifier(part_name)}",
            comment,
            part,
            layout,
        )
        if with_draws or not table.endswith("_draws"):
            select_list = ", ".join(
                f"{quote_identifier(column.source_name)} as {quote_identifier(column.name)}"
                for column in part
                if with_draws or column.data_type != "real[]"
            )
            rows = source.sql(
                f"select {select_list} from {quote_identifier(table)}"
            ).to_arrow_table()
            cursor.adbc_ingest(part_name, rows, mode="append", db_schema_name=schema)


def _get_part_name(table: str, index: int) -> str:
    return f"{table}_{index + 1}" if index else table


def _fetch_layout(cursor: Any, schema: str, table: str) -> dict[str, str]:
    """Return the type of each column of `table`, or {} if it lacks the ownership marker."""
    relation = (
        f"to_regclass({quote_literal(f'{quote_identifier(schema)}.{quote_identifier(table)}')})"
    )
    cursor.execute(
        "select attname::text, format_type(atttypid, null) from pg_attribute "
        f"where attrelid = {relation} and attnum > 0 and not attisdropped "
        f"and right(obj_description(attrelid, 'pg_class'), {len(OWNERSHIP_MARKER)}) "
        f"= {quote_literal(OWNERSHIP_MARKER)}"
    )
    return dict(cursor.fetchall())


def _prepare_table(
    cursor: Any, name: str, comment: str, columns: list[Column], layout: dict[str, str]
) -> None:
    """Leave the table `name` empty and with `columns`. `layout` is empty if it is to be created."""
    cursor.execute(
        f"select relreplident = 'd' from pg_class where oid = to_regclass({quote_literal(name)})"
    )
    has_default_identity = cursor.fetchall()
    if not layout:
        if has_default_identity:
            raise InputError(
                f"{name} exists, and mrp-warehouse didn't publish it. Choose another --schema."
            )
        cursor.execute(f"create table {name} ()")
    if has_default_identity != [(False,)]:
        # Without a replica identity, a table in a logical publication rejects `delete`.
        cursor.execute(f"alter table {name} replica identity full")
    cursor.execute(f"delete from {name}")
    cursor.execute(f"comment on table {name} is {quote_literal(f'{comment} {OWNERSHIP_MARKER}')}")
    # A column that the study no longer has is left, with nulls, because a view may depend on it.
    for column in columns:
        column_name, existing_type = quote_identifier(column.name), layout.get(column.name)
        if existing_type is None:
            cursor.execute(f"alter table {name} add column {column_name} {column.data_type}")
        elif existing_type != column.data_type:
            cursor.execute(
                f"alter table {name} alter column {column_name} type {column.data_type} using null"
            )
        cursor.execute(f"comment on column {name}.{column_name} is {quote_literal(column.comment)}")


def _shorten_name(name: str) -> str:
    """Return `name`, or a prefix and a hash of it if it exceeds MAX_NAME_BYTES.

    PostgreSQL's own truncation could give two columns the same name.
    """
    encoded = name.encode()
    if len(encoded) <= MAX_NAME_BYTES:
        return name
    prefix = encoded[: MAX_NAME_BYTES - NAME_HASH_LENGTH - 1].decode(errors="ignore")
    return f"{prefix}_{hashlib.sha256(encoded).hexdigest()[:NAME_HASH_LENGTH]}"


def _redact_secrets(message: str, url: str) -> str:
    """Return `message` without `url` or any fragment of its password.

    The driver's errors quote a malformed URL in fragments.
    """
    password_matches = re.findall(r"://[^:@]*:(.*)@|password\s*=\s*([^&\s]+)", url)
    fragments = {
        fragment
        for groups in password_matches
        for password in groups
        for fragment in re.split(r"[@:/?#]", password)
    }
    for secret in sorted({url, *fragments, *map(unquote, fragments)} - {""}, key=len, reverse=True):
        message = message.replace(secret, "...")
    return message
