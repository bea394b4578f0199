"""Rewrite decimal commas as points. The numbers that reach a fit are parsed in SQL."""

import polars as pl

from mrp_warehouse.errors import InputError
from mrp_warehouse.readers.metadata import TableMetadata

# Thousands separators besides the comma and the point: spaces of any kind, and apostrophes.
SEPARATORS = r"\s'\x{2019}"
COMMA_DECIMAL = rf"^[-+]?(\d+|[1-9]\d{{0,2}}([.{SEPARATORS}]\d{{3}})+),\d+([eE][-+]?\d+)?\s?%?$"
POINT_DECIMAL = rf"^[-+]?(\d*|[1-9]\d{{0,2}}([,{SEPARATORS}]\d{{3}})+)\.\d+([eE][-+]?\d+)?\s?%?$"
GROUPED_BY_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+$"
GROUPED_BY_POINTS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+$"


def convert_decimal_commas(column: pl.Series) -> pl.Series:
    """Rewrite numbers such as `1.234,5` as `1234.5`. Other values are unchanged."""
    is_number = column.str.contains(f"{COMMA_DECIMAL}|{GROUPED_BY_POINTS}").fill_null(False)
    ungrouped = column.str.replace_all(f"[.{SEPARATORS}]", "")
    return ungrouped.str.replace(",", ".").zip_with(is_number, column)


def has_list_values(column: pl.Series) -> bool:
    """Return whether `column` has a list such as `1,2,3`, so that its `1,2` is no number either."""
    lists = column.filter(column.str.contains(r"^\d+(,\d+){2,}$"))
    return not lists.str.contains(GROUPED_BY_COMMAS).all()


def detect_decimal_mark(columns: list[pl.Series], metadata: TableMetadata) -> str:
    """Return the decimal mark of `columns`, "," or ".".

    A value such as `5,486` is ambiguous, so the other numbers decide. Raise InputError if there is
    such a value and they conflict, or give no evidence in a semicolon-separated file.
    """
    marks = set()
    ambiguous_example = None
    for column in columns:
        values = column.filter(column.str.contains("[.,]"))
        has_decimal_comma = values.str.contains(COMMA_DECIMAL)
        has_decimal_point = values.str.contains(POINT_DECIMAL)
        is_comma_grouped = values.str.contains(GROUPED_BY_COMMAS)
        is_point_grouped = values.str.contains(GROUPED_BY_POINTS)
        if (
            (has_decimal_comma & ~is_comma_grouped) | (is_point_grouped & ~has_decimal_point)
        ).any():
            marks.add(",")
        if (
            (has_decimal_point & ~is_point_grouped) | (is_comma_grouped & ~has_decimal_comma)
        ).any():
            marks.add(".")
        if (is_comma_grouped | is_point_grouped).any():
            ambiguous_example = (column.name, values.filter(is_comma_grouped | is_point_grouped)[0])
    if ambiguous_example and (len(marks) == 2 or (not marks and metadata.separator == ";")):
        column_name, value = ambiguous_example
        raise InputError(
            f"{metadata.path}, column '{column_name}': '{value}' could be a decimal or a "
            'thousand. Add `decimal: "."` or `decimal: ","` beside the file\'s path.'
        )
    return "," if "," in marks else "."


def parse_numbers(column: pl.Series) -> pl.Series:
    """Parse text with decimal points and optional thousands separators. Other text is null."""
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() == column.null_count():
        return numbers
    return column.str.replace_all(f"[,{SEPARATORS}]", "").cast(pl.Float64, strict=False)
