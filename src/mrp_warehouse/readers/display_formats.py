"""Convert the numbers that Stata, SAS and SPSS display as dates.

These formats have no date type: a column's display format gives its epoch and unit. pyreadstat
converts only the default formats.
"""

import re
from datetime import datetime

import polars as pl

STATA_SAS_EPOCH = datetime(1960, 1, 1)
SPSS_EPOCH = datetime(1582, 10, 14)
STATA_UNITS = {
    r"%-?t?d.*": "day",
    r"%-?t[cC].*": "millisecond",
    r"%-?tw.*": "week",
    r"%-?tm.*": "month",
    r"%-?tq.*": "quarter",
    r"%-?th.*": "half_year",
}
SAS_UNITS = {
    r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|EURDFDT|(B|E|IS)8601D[NTXZ])"
    r"[\d.]*": "second",
    r"(DATE|DAY|DOWNAME|JULIAN|MON(TH|NAME|YY)|QTRR?|YEAR|YYMON|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|NLDATE[A-Z]*|EURDF[A-Z]+|(B|E|IS)8601DA)"
    r"[\d.]*": "day",
}
SPSS_UNITS = {r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": "second"}
EPOCHS_AND_UNITS = {
    ".dta": (STATA_SAS_EPOCH, STATA_UNITS),
    ".sas7bdat": (STATA_SAS_EPOCH, SAS_UNITS),
    ".xpt": (STATA_SAS_EPOCH, SAS_UNITS),
    ".sav": (SPSS_EPOCH, SPSS_UNITS),
    ".zsav": (SPSS_EPOCH, SPSS_UNITS),
}
MILLISECONDS_PER_UNIT = {"millisecond": 1, "second": 1000, "day": 86_400_000}
PERIODS_PER_YEAR = {"week": 52, "month": 12, "quarter": 4, "half_year": 2}


def convert_dates(column: pl.Series, display_format: str, extension: str) -> pl.Series | None:
    """Return `column` as timestamps, or None if `display_format` is not a date format.

    A week, month, quarter or half-year becomes its first day.
    """
    epoch, units = EPOCHS_AND_UNITS[extension]
    matches = (unit for pattern, unit in units.items() if re.fullmatch(pattern, display_format))
    unit = next(matches, None)
    if unit is None:
        return None
    numbers = pl.lit(column.cast(pl.Float64, strict=False))
    if unit in MILLISECONDS_PER_UNIT:
        milliseconds = (numbers * MILLISECONDS_PER_UNIT[unit]).round().cast(pl.Int64, strict=False)
        timestamps = pl.lit(epoch) + pl.duration(milliseconds=milliseconds)
    else:
        periods = numbers.cast(pl.Int32, strict=False)
        per_year = PERIODS_PER_YEAR[unit]
        year = epoch.year + periods // per_year
        index = periods % per_year
        if unit == "week":
            timestamps = pl.datetime(year, 1, 1) + pl.duration(weeks=index)
        else:
            timestamps = pl.datetime(year, index * (12 // per_year) + 1, 1)
    return pl.select(timestamps.alias(column.name)).to_series()
