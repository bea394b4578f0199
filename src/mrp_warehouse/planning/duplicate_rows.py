"""Detect rows that must not be summed into one cell: duplicates, and other years or contests."""

import re

import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.numbers import parse_numbers
from mrp_warehouse.readers.tables import ROW_NUMBER

TIME = r"(acs|election|data|survey)?_?(year|date|cycle)|vintage|congress"
CONTEST = rf"{TIME}|(office|race|contest|election)_?(name|type|id)?|stage|round|special"
YEAR = r"(?:19[4-9]|20[0-4])\d"
YEAR_OR_DATE = rf"^({YEAR})(?:[-/.]\d\d?[-/.]\d\d?)?$|^\d\d?[-/.]\d\d?[-/.]({YEAR})$"
MAX_DISTINCT_TIMES = 60
MAX_POPULATION_RATIO = 1.25
MIN_CONTESTED_FRACTION = 0.5


def find_matching_columns(pattern: str, layout: TableMetadata) -> list[str]:
    """Return the columns whose names match `pattern`, ignoring case and with spaces as `_`."""
    return [name for name in layout.columns if re.fullmatch(pattern, name.replace(" ", "_"), re.I)]


def find_unselected_time_columns(
    input_spec: Input, layout: TableMetadata, selected_columns: list[str]
) -> list[str]:
    """Return the time columns outside `selected_columns`, if the input's rows are summed."""
    is_summed = input_spec.kind in ("frame", "margin", "crosswalk")
    return [
        name
        for name in find_matching_columns(TIME, layout)
        if is_summed and name not in selected_columns
    ]


def validate_single_time(input_spec: Input, rows: pl.DataFrame, time_columns: list[str]) -> None:
    """Raise an error if an area or ZIP code has several values in one of `time_columns`."""
    keys = (
        input_spec.roles["origin" if input_spec.kind == "crosswalk" else "area"].columns
        if time_columns
        else []
    )
    for name in time_columns:
        if rows.select(pl.col(name).drop_nulls().n_unique().over(keys).max()).item() > 1:
            values = rows[name].drop_nulls().unique().sort()
            raise InputError(
                f"{input_spec.path}, column '{name}': the rows of {format_values(values)} would be "
                f"added up. Choose among them with `only: {{{name}: {values[-1]}}}`."
            )


def extract_years(column: pl.Series) -> pl.Series | None:
    """Return the year of each value, or None unless `column` holds a few years or their dates."""
    if column.null_count() == len(column) or column.n_unique() > MAX_DISTINCT_TIMES:
        return None
    values = column.drop_nulls().unique()
    years = values.str.extract(YEAR_OR_DATE, 1).fill_null(values.str.extract(YEAR_OR_DATE, 2))
    return None if years.has_nulls() else column.replace_strict(values, years, default=None)


def find_repeated_years(rows: pl.DataFrame, names: list[str], counts: pl.Series) -> list[str]:
    """Return the columns among `names` whose years each count about the same population.

    That tells editions of a frame from years of birth.
    """
    repeated = []
    for name in names:
        if extract_years(rows[name]) is not None:
            by_year = pl.DataFrame({"year": rows[name], "count": parse_numbers(counts)})
            sums = by_year.group_by("year").sum()["count"].to_numpy()
            if len(sums) > 1 and sums.max() <= MAX_POPULATION_RATIO * sums.min():
                repeated.append(name)
    return repeated


def build_contest_labels(rows: pl.DataFrame, input_spec: Input, layout: TableMetadata) -> pl.Series:
    """Return each row's contest: its values in columns of offices, and its year in any column."""
    selections = [field.selection for field in input_spec.fields]
    selections += [selection for role, selection in input_spec.roles.items() if role != "contest"]
    contest_columns = find_matching_columns(CONTEST, layout)
    used_columns = {
        ROW_NUMBER,
        *contest_columns,
        *(name for selection in selections for name in selection.columns),
    }
    years = [extract_years(column) for column in rows if column.name not in used_columns]
    parts: list[str | pl.Expr] = [*contest_columns]
    for year in years:
        if year is not None and not (
            input_spec.parties and _describes_candidates(year, rows, input_spec)
        ):
            parts.append(f"{year.name} " + pl.lit(year))
    joined = pl.concat_str(*parts or [pl.lit("")], separator=" ", ignore_nulls=True)
    return rows.with_columns(joined.alias(ROW_NUMBER))[ROW_NUMBER]


def _describes_candidates(years: pl.Series, rows: pl.DataFrame, input_spec: Input) -> bool:
    """Return whether `years` differ between an area's parties, as years of birth do."""
    area = input_spec.roles["area"].columns if "area" in input_spec.roles else []
    party_count = pl.col(input_spec.roles["party"].columns[0]).n_unique()
    is_contested = rows.with_columns(years).select(party_count.over(years.name, *area) > 1)
    return bool(is_contested.to_series().sum() < MIN_CONTESTED_FRACTION * rows.height)


def mark_duplicate_rows(rows: pl.DataFrame) -> pl.Series:
    """Return whether each row is a duplicate of an earlier one."""
    return ~rows.drop(ROW_NUMBER).hash_rows().is_first_distinct()


def validate_no_duplicate_cells(
    input_spec: Input, rows: pl.DataFrame, count_columns: list[str]
) -> None:
    """Raise an error if a table with one row for each cell has duplicate rows.

    Microdata pass: a cell has many rows there, and some may be equal by chance.
    """
    is_duplicate = mark_duplicate_rows(rows)
    distinct_rows = rows.filter(~is_duplicate)
    is_duplicate &= rows[count_columns[0]].cast(pl.Float64, strict=False) != 0
    if (
        is_duplicate.any()
        and distinct_rows[count_columns[0]].n_unique() > 1
        and not mark_duplicate_rows(distinct_rows.drop(count_columns)).any()
    ):
        raise InputError(
            f"{input_spec.path}: rows "
            f"{format_values(rows[ROW_NUMBER].filter(is_duplicate))} are the "
            "same as an earlier one in every column. They would be counted twice. Remove them."
        )
