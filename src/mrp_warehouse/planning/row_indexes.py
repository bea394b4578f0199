"""Recognise, by its values, a row index that was saved with both a survey and a frame."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from mrp_warehouse.errors import InputError
from mrp_warehouse.planning.input_registry import InputTable
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.patterns import read_files
from mrp_warehouse.readers.tables import read_columns

MAX_CATEGORY_LEVELS = 100
MIN_INCREASING_FRACTION = 0.9
MIN_ROW_COUNT = 3


def find_row_indexes(
    names: Sequence[str], frame: InputTable, surveys: Sequence[InputTable]
) -> set[str]:
    """Return those of the shared columns `names` that only number the rows of `frame`.

    Results are cached in `frame.is_row_index`. The frame, which may be large, is read only for
    columns that have too many values in a survey to be an ordinary category.
    """
    unchecked = [name for name in names if name not in frame.is_row_index]
    frame.is_row_index |= dict.fromkeys(unchecked, False)
    # Ingestion reports a file that can't be read.
    with suppress(InputError):
        candidates = {
            name: column
            for survey in surveys
            for name, column in _read_raw_columns(survey, unchecked).items()
            if column.n_unique() > MAX_CATEGORY_LEVELS or _is_row_index(column)
        }
        area = frame.input.roles.get("area")
        area_columns = area.columns if area and candidates else []
        columns = _read_raw_columns(frame, [*candidates, *area_columns])
        keys = pl.DataFrame({name: columns[name] for name in area_columns if name in columns})
        # With one row for each area, any area covariate has distinct values too.
        has_cells = keys.is_empty() or keys.is_duplicated().any()
        for name in candidates.keys() & columns.keys():
            is_confirmed = has_cells or _is_row_index(candidates[name])
            frame.is_row_index[name] = is_confirmed and _is_row_index(columns[name])
    return {name for name in names if frame.is_row_index[name]}


def read_any_columns(layout: TableMetadata, columns: list[str], session: Session) -> pl.DataFrame:
    """Return `columns` of one file or of a pattern's files, with nulls where a file lacks one."""
    layout = layout.model_copy(update={"unused_columns": columns})
    if layout.parts:
        return read_files(layout, columns, optional=columns)
    return read_columns(layout, columns, session)


def _read_raw_columns(table: InputTable, names: Sequence[str]) -> dict[str, pl.Series]:
    """Return those of `names` that are columns of `table` and that the study doesn't recode."""
    matches = {name: table.find_first_column([name]) for name in names if name not in table.recodes}
    columns = {name: column for name, column in matches.items() if column}
    if not (columns and table.layout):
        return {}
    rows = read_any_columns(table.layout, [*columns.values()], table.files.project.session)
    return {name: rows[column].drop_nulls() for name, column in columns.items()}


def _is_row_index(column: pl.Series) -> bool:
    """Return whether the values are all distinct, or count upwards as concatenated indexes do."""
    numbers = column.cast(pl.Float64, strict=False)
    if len(column) < MIN_ROW_COUNT or (numbers != numbers.round()).any():
        return False
    if column.n_unique() == len(column):
        return True
    increasing_count = (numbers.diff() > 0).sum()
    is_increasing = increasing_count >= MIN_INCREASING_FRACTION * len(column)
    return is_increasing and column.n_unique() > MAX_CATEGORY_LEVELS
