"""Read Stata, SPSS and SAS files with pyreadstat."""

from collections.abc import Collection
from typing import Any

import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.readers.archives import get_extension, open_local_file
from mrp_warehouse.readers.display_formats import convert_dates
from mrp_warehouse.readers.formats import READSTAT_FUNCTIONS
from mrp_warehouse.readers.metadata import MISSING_TAGS, MissingCode, TableMetadata
from mrp_warehouse.readers.r_files import build_missing_range
from mrp_warehouse.readers.text_conversion import cast_to_text


def read_metadata(metadata: TableMetadata, expected_columns: Collection[str]) -> TableMetadata:
    """Return `metadata` with the file's columns, value labels and missing codes."""
    _, readstat_metadata = _call_pyreadstat(metadata, metadataonly=True)
    limits.check_limit(
        metadata.most_rows, readstat_metadata.number_rows or 0, f"Rows in {metadata.path}"
    )
    labels = {
        column: {
            _format_code(code, readstat_metadata, column): str(label)
            for code, label in codes.items()
        }
        for column, codes in readstat_metadata.variable_value_labels.items()
    }
    missing_codes = {
        column: [_convert_missing_range(bounds) for bounds in ranges]
        for column, ranges in readstat_metadata.missing_ranges.items()
    }
    return metadata.model_copy(
        update={
            "columns": readstat_metadata.column_names,
            "value_labels": labels,
            "missing_codes": missing_codes,
            "has_missing_letters": get_extension(metadata) in (".dta", ".sas7bdat"),
        }
    )


def read_text_columns(metadata: TableMetadata, columns: list[str]) -> pl.DataFrame:
    """Return `columns` as text. Labelled values are returned as their codes."""
    table, readstat_metadata = _call_pyreadstat(metadata, usecols=columns)
    return pl.DataFrame([_convert_to_text(column, readstat_metadata, metadata) for column in table])


def _convert_missing_range(bounds: dict[str, Any]) -> MissingCode:
    """Convert a missing range of pyreadstat. For a string column, it is a single code."""
    if isinstance(bounds["lo"], str):
        return bounds["lo"]
    return build_missing_range(bounds["lo"], bounds["hi"])


def _convert_to_text(
    column: pl.Series, readstat_metadata: Any, metadata: TableMetadata
) -> pl.Series:
    name = column.name
    if name in readstat_metadata.missing_user_values:
        codes = [
            None if code is None else _format_code(code, readstat_metadata, name) for code in column
        ]
        column = pl.Series(name, codes, pl.String)
    is_stored_as_number = readstat_metadata.readstat_variable_types[name] != "string"
    if is_stored_as_number and not column.dtype.is_temporal():
        display_format = readstat_metadata.original_variable_types.get(name) or ""
        dates = convert_dates(column, display_format, get_extension(metadata))
        if dates is not None:
            # Tagged missing values, and dates that pyreadstat has converted, keep their text.
            return cast_to_text(dates.to_frame()).to_series().fill_null(column.cast(pl.String))
    return cast_to_text(column.to_frame()).to_series()


def _format_code(code: object, readstat_metadata: Any, column: str) -> str:
    """Format a value as text. pyreadstat gives a tagged missing value without its period."""
    if readstat_metadata.readstat_variable_types[column] == "string":
        return str(code)
    return f".{code}" if f".{code}".lower() in MISSING_TAGS else str(code).removesuffix(".0")


def _call_pyreadstat(metadata: TableMetadata, **options: Any) -> Any:
    import pyreadstat

    extension = get_extension(metadata)
    if extension != ".xpt":
        options["user_missing"] = True
    with open_local_file(metadata) as path:
        reader = getattr(pyreadstat, READSTAT_FUNCTIONS[extension])
        return reader(str(path), encoding=metadata.encoding, output_format="polars", **options)
