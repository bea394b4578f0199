"""The entry point for reading any table: inspect its header, then read columns as text.

Each module in `READERS` implements `read_metadata` and `read_text_columns`.
"""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion
from mrp_warehouse.readers import (
    archives,
    arrow_files,
    census_layouts,
    databases,
    delimited,
    formats,
    grids,
    r_files,
    readstat_files,
)
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.utils.normalization import NON_ASCII_NUMERALS, normalize_digits

READERS: dict[str, ModuleType] = {
    **dict.fromkeys(formats.ARROW_FORMATS, arrow_files),
    **dict.fromkeys(formats.READSTAT_FUNCTIONS, readstat_files),
    **dict.fromkeys(formats.R_EXTENSIONS, r_files),
    **dict.fromkeys([*formats.WORKBOOK_EXTENSIONS, ".json"], grids),
}
ROW_NUMBER = "`row"
# Geocorr, data.census.gov and FactFinder write a label row below the header. These match the name
# and the label of a key column.
KEY_COLUMN_PATTERN = re.compile(r"(?i)geo|name$|zcta|zip")
KEY_LABEL_PATTERN = re.compile(
    r"(?i:zip census tabulation area|zip/zcta)|Geography|Geographic Area Name|Id2?|id"
)


def inspect_table(
    source: TableMetadata, expected_columns: Collection[str], session: Session = None
) -> TableMetadata:
    """Return `source` completed with the table's header and value labels.

    Args:
        source: The table's location and read options.
        expected_columns: Names that the table probably has. They identify the header row and sheet.
        session: dbt's connection, needed only for a dbt relation.
    """
    if not source.relation:
        require_file(source.path)
    with formats.translate_read_errors(source):
        source = archives.resolve_member(source)
    with formats.translate_read_errors(source):
        if source.is_in_database:
            metadata = databases.read_metadata(source, session)
        else:
            metadata = _get_reader(source).read_metadata(
                source, [*expected_columns, census_layouts.TITLE_COLUMN]
            )
        if not any(metadata.columns):
            raise InputError(f"{source.path} is empty.")
        if census_layouts.get_columns_to_pivot(metadata, expected_columns):
            columns = _read_pivoted_table(metadata, session).columns
            return metadata.model_copy(update={"columns": columns, "turned_from": metadata})
    return metadata


def read_columns(
    metadata: TableMetadata, columns: list[str], session: Session = None
) -> pl.DataFrame:
    """Return `columns` as trimmed text, with a `ROW_NUMBER` column.

    Blank values become null, and rows that are blank in all of `columns` are dropped.
    """
    columns = list(dict.fromkeys(columns))
    stored_metadata = metadata.turned_from
    with formats.translate_read_errors(metadata):
        table = (
            _read_pivoted_table(stored_metadata, session)
            if stored_metadata
            else _read_stored_columns(metadata, columns, session)
        )
    limits.check_limit(metadata.most_rows, table.height, f"Rows in {metadata.path}")
    table = pl.DataFrame([_clean_text(table.drop_in_place(name)) for name in columns])
    has_value = table.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    first_row_number = metadata.header_row + metadata.label_rows + 1
    table = table.with_row_index(ROW_NUMBER, first_row_number).filter(has_value)
    if table.height and _has_label_row(table):
        table = table.slice(1)
    if table.is_empty():
        raise InputError(f"{metadata.path} has no rows under its header.")
    return table


def add_unused_columns(
    table: pl.DataFrame, metadata: TableMetadata, session: Session = None
) -> pl.DataFrame:
    """Return `table`, which has rows from `read_columns`, with the file's other named columns."""
    name_counts = Counter(metadata.columns)
    names = [name for name in metadata.columns if name and name_counts[name] == 1]
    unused_columns = [name for name in names if name not in table.columns]
    if not unused_columns:
        return table
    # A column of `table` keeps the read from failing if all the others are blank.
    used_columns = [name for name in names if name in table.columns][:1]
    unused_table = read_columns(
        metadata.model_copy(update={"unused_columns": unused_columns}),
        unused_columns + used_columns,
        session,
    )
    return table.join(unused_table.drop(used_columns), ROW_NUMBER, "left", maintain_order="left")


def require_file(path: Path) -> None:
    """Raise InputError unless `path` is an existing file within the size limit."""
    if path.is_dir():
        raise InputError(
            f"{path} is a folder. Name a file in it or, for a survey, a pattern such as "
            f"{path.name}/*.csv."
        )
    if not path.is_file():
        sibling_names = (
            [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        )
        hint = (
            format_suggestion(path.name, sibling_names) or " Paths are relative to the data folder."
        )
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.{hint}")
    limits.check_limit(limits.MAX_DECOMPRESSED_BYTES, path.stat().st_size, f"Bytes in {path}")


def _read_stored_columns(
    metadata: TableMetadata, columns: list[str], session: Session
) -> pl.DataFrame:
    if metadata.is_in_database:
        return databases.read_text_columns(metadata, columns, session)
    table: pl.DataFrame = _get_reader(metadata).read_text_columns(metadata, columns)
    return table


def _read_pivoted_table(metadata: TableMetadata, session: Session) -> pl.DataFrame:
    columns = census_layouts.get_columns_to_pivot(metadata, [])
    return census_layouts.pivot_to_area_rows(
        _read_stored_columns(metadata, columns, session)[columns], metadata
    )


def _clean_text(column: pl.Series) -> pl.Series:
    """Strip whitespace, replace blanks with null, and convert non-ASCII numerals to ASCII."""
    # Appending "" copies the strings, which frees the much larger read buffers.
    column = column.str.strip_chars().replace("", None) + ""
    non_ascii = column.filter(column.str.len_bytes() != column.str.len_chars()).unique()
    numerals = non_ascii.filter(non_ascii.str.contains(NON_ASCII_NUMERALS))
    if numerals.is_empty():
        return column
    return column.replace(numerals, [normalize_digits(text) for text in numerals])


def _has_label_row(table: pl.DataFrame) -> bool:
    keys = (name for name in table.columns if KEY_COLUMN_PATTERN.match(name))
    return any(KEY_LABEL_PATTERN.fullmatch(table[name][0] or "") for name in keys)


def _get_reader(metadata: TableMetadata) -> ModuleType:
    extension = archives.get_extension(metadata)
    if extension in formats.UNSUPPORTED_TEXT_EXTENSIONS:
        raise formats.build_format_error(metadata)
    return READERS.get(extension, delimited)
