"""Distinguish the objects that a build wrote in a published database from those a user added.

A build comments each table and its `is_simulated` column. `create table ... as` copies neither
comment, so a user's table lacks them even if it has a mart's name and columns.
"""

import re
from pathlib import Path

import duckdb

from mrp_warehouse.utils.quoting import quote_literal

MACROS_PATH = Path(__file__).with_name("analysis_macros.sql")

PUBLISHED_TABLES_QUERY = """
select table_name, tables.comment
from duckdb_tables() as tables
inner join duckdb_columns() as columns using (database_name, schema_name, table_name)
where database_name = {catalog} and schema_name = 'main' and tables.comment is not null
    and column_name = 'is_simulated' and columns.comment is not null
order by table_name
"""
OBJECTS_QUERY = """
select distinct kind, schema_name, name
from (
    select 'table' as kind, database_name, schema_name, table_name as name, internal
    from duckdb_tables()
    union all select 'view', database_name, schema_name, view_name, internal from duckdb_views()
    union all select 'type', database_name, schema_name, type_name, internal from duckdb_types()
    union all select 'index', database_name, schema_name, index_name, false from duckdb_indexes()
    union all select 'sequence', database_name, schema_name, sequence_name, false
    from duckdb_sequences()
    union all select if(function_type = 'table_macro', 'macro table', 'macro'), database_name,
        schema_name, function_name, internal
    from duckdb_functions()
)
where database_name = {catalog} and not internal
order by all
"""
# `alter table` appends a column, and the last column that a build writes has a comment.
ADDED_COLUMNS_QUERY = """
select table_name, column_name
from duckdb_columns()
where database_name = {catalog} and schema_name = 'main'
qualify column_index > max(column_index) filter (where comment is not null)
    over (partition by table_name)
order by all
"""

CatalogObject = tuple[str, str, str]
"""An object's kind (its keyword in `drop`), schema and name."""


def get_published_tables(connection: duckdb.DuckDBPyConnection, catalog: str) -> dict[str, str]:
    """Return the comment of each table in the database `catalog` that a build wrote."""
    return dict(
        connection.execute(PUBLISHED_TABLES_QUERY.format(catalog=quote_literal(catalog))).fetchall()
    )


def partition_objects(
    connection: duckdb.DuckDBPyConnection, catalog: str, mart_names: set[str]
) -> tuple[list[CatalogObject], list[CatalogObject]]:
    """Return the objects of `catalog` that a build replaces, and those that a user added.

    A published table that was renamed to something outside `mart_names` is the user's.
    """
    tables = get_published_tables(connection, catalog).keys() & mart_names
    macros = re.findall(r"^create macro (\w+)", MACROS_PATH.read_text(), re.MULTILINE)
    published = {("table", "main", name) for name in tables}
    published |= {(kind, "main", name) for kind in ("macro", "macro table") for name in macros}
    objects = connection.execute(OBJECTS_QUERY.format(catalog=quote_literal(catalog))).fetchall()
    return (
        [catalog_object for catalog_object in objects if catalog_object in published],
        [catalog_object for catalog_object in objects if catalog_object not in published],
    )


def get_added_columns(connection: duckdb.DuckDBPyConnection, catalog: str) -> list[tuple[str, str]]:
    """Return the table and name of each column that follows its table's last commented column."""
    return connection.execute(ADDED_COLUMNS_QUERY.format(catalog=quote_literal(catalog))).fetchall()
