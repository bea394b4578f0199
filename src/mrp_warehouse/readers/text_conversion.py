"""Convert typed columns to text, in the form that a user writes in a study file."""

import polars as pl

MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00(?:\.0*)?$"


def cast_to_text(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with every column as text. NaN becomes null, and a duration its seconds."""
    floats = [
        _strip_zero_fraction(column.fill_nan(None)) for column in table if column.dtype.is_float()
    ]
    times = strip_midnight(pl.selectors.datetime().dt.to_string("%Y-%m-%d %H:%M:%S"))
    durations = pl.selectors.duration().dt.total_seconds()
    return table.with_columns(*floats, times, durations).cast(pl.String)


def _strip_zero_fraction(column: pl.Series) -> pl.Series:
    """Drop the `.0` of whole numbers: integer codes with missing values are stored as floats."""
    codes = column.cast(pl.Int32, strict=False)
    if codes.eq_missing(column).all():
        return codes
    return column.cast(pl.String).str.strip_suffix(".0")


def strip_midnight(texts: pl.Expr) -> pl.Expr:
    """Remove a time of 00:00:00, since many formats store a date as a midnight timestamp."""
    return texts.str.replace(MIDNIGHT, "${1}")
