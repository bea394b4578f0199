"""Compare a survey's numbered periods, such as weeks, with its columns of years or dates."""

import polars as pl

from mrp_warehouse.errors import InputError
from mrp_warehouse.planning.duplicate_rows import YEAR
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.planning.row_indexes import read_any_columns
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.tables import ROW_NUMBER

# Fewer periods than this leave a gap in the year, which `validate_numeric_order` finds.
MIN_PERIOD_COUNT = 7
MAX_PERIOD_NUMBER = 366
MIN_PERIOD_ROWS = 10
MAX_YEAR_SPAN = 3
MAX_CELLS = 50_000_000
SAMPLE_ROW_COUNT = 100
# How much later the mean year of one period must be than that of a higher-numbered period.
MIN_YEAR_DIFFERENCE = 0.3
MIN_STANDARD_ERRORS = 5
YEAR_IN_DATE = rf"^({YEAR})(?:$|[-/.]\d\d?[-/.]\d)|^\d\d?[-/.]\d\d?[-/.]({YEAR})\b"


def validate_period_years(
    input_spec: Input, row_numbers: pl.Series, periods: pl.Series, session: Session
) -> None:
    """Raise an error if a column of the survey shows that the numbers in `periods` restart.

    The weeks of a tracker that runs from one July to the next look like those of a calendar year.
    """
    layout = input_spec.layout
    numbers = periods.str.extract(r"^\D*(\d+)\D*$").cast(int, strict=False)
    assert layout is not None
    if numbers.n_unique() < MIN_PERIOD_COUNT or (numbers > MAX_PERIOD_NUMBER).any():
        return
    names = [name for name in layout.columns if name and layout.columns.count(name) == 1]
    if len(names) * len(periods) > MAX_CELLS:
        return
    table = read_any_columns(layout, names, session)
    rows = pl.DataFrame({ROW_NUMBER: row_numbers, "period": numbers}).drop_nulls()
    for name in names:
        if table[name].drop_nulls().head(SAMPLE_ROW_COUNT).str.contains(YEAR_IN_DATE).all():
            matches = (pl.col(name).str.extract(YEAR_IN_DATE, group) for group in (1, 2))
            years = table.select(ROW_NUMBER, year=pl.coalesce(matches).cast(int)).drop_nulls()
            if restart := _find_restart(rows.join(years, ROW_NUMBER)):
                raise InputError(
                    f"{input_spec.path}, column '{periods.name}': the periods' numbers restart. By "
                    f"the years in column '{name}', {restart[0]} is later than {restart[1]}. Use "
                    "dates such as 2024-10-31 or, if no number recurs, list the periods under "
                    "`order`."
                )


def _find_restart(rows: pl.DataFrame) -> tuple[int, int] | None:
    """Return two periods of which the lower-numbered has the later years, if there are any."""
    year = pl.col("year")
    if rows.is_empty() or rows.select(year.max() - year.min()).item() > MAX_YEAR_SPAN:
        return None
    means = rows.group_by("period").agg(year.mean(), row_count=pl.len())
    means = means.filter(pl.col("row_count") >= MIN_PERIOD_ROWS).sort("period")
    # Years that are unrelated to the period, such as those of joining a panel, differ by chance.
    variance = rows.select((year - year.mean().over("period")).var()).item() or 0.0
    pairs = means.join(means, how="cross", maintain_order="left_right")
    difference = year - pl.col("year_right")
    standard_error = (variance / pl.col("row_count") + variance / pl.col("row_count_right")).sqrt()
    reversed_pairs = pairs.filter(
        pl.col("period") < pl.col("period_right"),
        difference > MIN_YEAR_DIFFERENCE,
        difference > MIN_STANDARD_ERRORS * standard_error,
    )
    return reversed_pairs.select("period", "period_right").row(0) if reversed_pairs.height else None
