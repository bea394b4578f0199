"""Build the tables that Python models return, which have a fixed schema even when empty."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from mrp_warehouse.errors import InputError

Schema = dict[str, Any]
TYPES = {
    "text": pl.String,
    "integer": pl.Int32,
    "number": pl.Float64,
    "flag": pl.Boolean,
    "draws": pl.List(pl.Float32),
}


def build_schema(**columns: str) -> Schema:
    """Return a schema from space-separated column names for each type in `TYPES`.

    For example, `build_schema(text="question geography", number="estimate")`.
    """
    return {
        name: TYPES[type_name] for type_name, names in columns.items() for name in names.split()
    }


def concat_with_schema(schema: Schema, tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate `tables` vertically, cast to `schema`. Missing columns are filled with null."""
    cast_tables = (table.cast({name: schema[name] for name in table.columns}) for table in tables)
    return pl.concat([pl.DataFrame(schema=schema), *cast_tables], how="diagonal", rechunk=False)


def add_constant_columns(
    constants: Mapping[str, object], columns: Sequence[pl.Series]
) -> pl.DataFrame:
    """Return a table with one constant column for each of `constants`, followed by `columns`."""
    row_count = len(columns[0])
    constant_columns = [
        pl.Series(name, [value]).new_from_index(0, row_count) for name, value in constants.items()
    ]
    return pl.DataFrame([*constant_columns, *columns])


def validate_column_name(name: str) -> str:
    """Return `name`, or raise InputError if polars would treat it as a column selector."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        raise InputError(f"'{name}' can't be a name: it may not be * or run from ^ to $")
    return name
