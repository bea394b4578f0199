"""Parse dates and timestamps from text."""

from datetime import date

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.utils.normalization import MISSING_MARKERS, normalize_keys

FORMATS = (
    "%Y-%m-%d", "%Y%m%d", "%m-%d-%y", "%d-%m-%y", "%m-%d-%Y", "%d-%m-%Y",
    "%d-%B-%y", "%d-%B-%Y", "%B-%d-%y", "%B-%d-%Y", "%Y-%B-%d", "%d%B%y", "%d%B%Y",
)  # fmt: skip
SHORT_YEAR_FIRST_FORMAT = "%y-%m-%d"
TIME_ZONE = r"\s*(?:Z|[AP]\.?M\b\.?|Uhr|UTC|GMT|[A-Z]{1,3}[SD]?T\b|[-+]\d\d?(?::?\d\d)?\b|\(.*\))"
# Applied in order. They leave the year, month and day, separated by hyphens.
REPLACEMENTS = {
    r"^(\d{8})T\d{4}.*$": "${1}",
    r"^(\d{4}-\d\d-\d\d)T.*$": "${1}",
    r"(?i)(?:^|(?:\s(?:at|um|à|-))?[\s,T:_]+(?:오전|오후|上午|下午|午前|午後)?\s*)"
    rf"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?:{TIME_ZONE})*": " ",
    r"(?i)(\d{4}|[-/.]\d\d),?\s+(?:\d\d?\.\d\d\.\d\d|\d\d?\s*[AP]M)$": "${1}",
    r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b": " ",
    r"(?i)(\d)(?:st|nd|rd|th)\b": "${1}",
    r"(?i)\bsept\b": "Sep",
    r"[\s/.,年月日년월일-]+": "-",
    r"^-|-$": "",
}
PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
MIN_YEAR = 1800
# Spreadsheet serial numbers from 1990 to 2099. Smaller numbers may be day counts of R, Stata or
# SAS, which have other epochs.
SERIAL_EPOCH = date(1899, 12, 30)
SERIAL_RANGE = (32_874, 73_050)
MIN_IMPLAUSIBLE_SPAN_DAYS = 3650


def parse_date_column(column: pl.Series) -> pl.Series:
    """Parse `column` with the one format that fits every value. Times and zones are ignored.

    Raises:
        InputError: If no format fits, or if two formats fit and give different dates.
    """
    values = column.drop_nulls().unique().sort()
    values = values.filter(~normalize_keys(values).is_in(MISSING_MARKERS))
    dates = _parse_serial_numbers(values)
    if dates.has_nulls():
        dates = _parse_text(values)
    return column.replace_strict(values, dates, default=None, return_dtype=pl.Date)


def truncate_dates(column: pl.Series, period: str) -> pl.Series:
    """Return the first day of each value's day, week, month or year. Weeks start on Monday."""
    return parse_date_column(column).dt.truncate(PERIODS[period]).cast(pl.String)


def _parse_serial_numbers(values: pl.Series) -> pl.Series:
    days = pl.lit(values.str.extract(r"^(\d{5})(?:[.,]\d*)?$").cast(pl.Int32, strict=False))
    dates = pl.lit(SERIAL_EPOCH) + pl.duration(days=days)
    return pl.select(pl.when(days.is_between(*SERIAL_RANGE)).then(dates)).to_series()


def _parse_text(values: pl.Series) -> pl.Series:
    texts = values
    for pattern, replacement in REPLACEMENTS.items():
        texts = texts.str.replace_all(pattern, replacement)
    candidates = [_parse_format(texts, date_format) for date_format in FORMATS]
    dates = min(candidates, key=pl.Series.null_count)
    year_first = _parse_format(texts, SHORT_YEAR_FIRST_FORMAT)
    if dates.has_nulls() and not year_first.has_nulls():
        return year_first
    if dates.has_nulls():
        raise InputError(
            f"column '{values.name}' has "
            f"{format_values(values.filter(dates.is_null()))}, not dates. "
            "Write every date in one format, such as 2024-10-31."
        )
    alternatives = [("the day or the month", candidate) for candidate in candidates]
    if not (year_first.has_nulls() or _is_implausible(year_first, dates)):
        alternatives.append(("the year, the day or the month", year_first))
    for fields, alternative in alternatives:
        differs = alternative != dates
        if not alternative.has_nulls() and differs.any():
            raise InputError(
                f"column '{values.name}': in dates such as '{values.filter(differs)[0]}' {fields} "
                "could come first. Write them as 2024-10-31."
            )
    return dates


def _parse_format(texts: pl.Series, date_format: str) -> pl.Series:
    dates = texts.str.to_date(date_format, strict=False)
    return dates.set(dates.dt.year() < MIN_YEAR, None)


def _is_implausible(alternative: pl.Series, dates: pl.Series) -> bool:
    """Return whether `alternative` spreads over a decade or more, and over far longer than `dates`.

    That is the result of parsing the days of a field period as years.
    """
    alternative_span = np.ptp(alternative.to_physical().to_numpy())
    span = np.ptp(dates.to_physical().to_numpy())
    return bool(alternative_span >= max(MIN_IMPLAUSIBLE_SPAN_DAYS, 2 * span))
