"""Pivot census tables to one row per area.

data.census.gov's table view has a column per area and measure. After the pivot, column names join
the measure and the indented titles, as in `Estimate!!Total!!Male`. tidycensus writes a long format,
with a row per area and variable.
"""

from collections.abc import Collection

import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.readers.metadata import TableMetadata, normalize_column_name

TITLE_COLUMN = "Label (Grouping)"
LONG_VALUE_COLUMNS = ["estimate", "value"]
LONG_KEY_COLUMNS = ["GEOID", "NAME", "year"]


def is_table_view(metadata: TableMetadata) -> bool:
    """Return whether the file is an export of data.census.gov's table view."""
    return metadata.columns[:1] == [TITLE_COLUMN]


def get_columns_to_pivot(metadata: TableMetadata, expected_columns: Collection[str]) -> list[str]:
    """Return the stored columns to pivot, or an empty list if the table needs no pivot.

    For the long format they are the value, the variable and the keys, in that order. It is not
    pivoted if `expected_columns` names its value or variable column.
    """
    if is_table_view(metadata):
        return metadata.columns
    value_column = metadata.find_first_column(LONG_VALUE_COLUMNS)
    variable_column = metadata.find_column("variable")
    key_columns = [metadata.find_column(name) for name in LONG_KEY_COLUMNS]
    is_long_format = value_column and variable_column and key_columns[0]
    if not is_long_format or {*map(normalize_column_name, expected_columns)} & {
        *LONG_VALUE_COLUMNS,
        "variable",
    }:
        return []
    return [*filter(None, [value_column, variable_column, *key_columns])]


def pivot_to_area_rows(table: pl.DataFrame, metadata: TableMetadata) -> pl.DataFrame:
    """Return `table`, which has the columns of `get_columns_to_pivot`, with one row per area."""
    if is_table_view(metadata):
        return _pivot_table_view(table)
    value, variable, *keys = table.columns
    rows = table.filter(pl.col(variable) != "").unique(maintain_order=True)
    duplicates = rows.filter(rows.drop(value).is_duplicated())
    if duplicates.height:
        pairs = (
            " ".join(map(str, row)) for row in duplicates[keys[0], variable].unique().iter_rows()
        )
        raise InputError(f"{metadata.path} has several values for {format_values(sorted(pairs))}.")
    return rows.pivot(variable, index=keys, values=value)


def _pivot_table_view(view: pl.DataFrame) -> pl.DataFrame:
    titles = _build_title_paths(view[TITLE_COLUMN].to_list())
    areas: dict[str, dict[str, str]] = {}
    for column in view.columns[1:]:
        area, _, measure = column.rpartition("!!")
        row = areas.setdefault(area, {"NAME": area})
        for title, value in zip(titles, view[column], strict=True):
            if value:
                name = f"{measure}!!{title}"
                while name in row:
                    name += "'"
                row[name] = value
    return pl.DataFrame(list(areas.values()), infer_schema_length=None)


def _build_title_paths(labels: list[str | None]) -> list[str]:
    """Return each indented label prefixed with its ancestors, as in `Total!!Male`."""
    titles = []
    ancestors: list[tuple[int, str]] = []
    for label in (label or "" for label in labels):
        indent = len(label) - len(label.lstrip())
        ancestors = [(depth, title) for depth, title in ancestors if depth < indent]
        ancestors.append((indent, label.strip().rstrip(":")))
        titles.append("!!".join(title for _, title in ancestors))
    return titles
