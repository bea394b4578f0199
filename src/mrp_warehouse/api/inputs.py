"""Check the data frames that a user passes in."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.survey_data import require_columns
from mrp_warehouse.planning.row_checks import MAX_UNUSED_CELLS
from mrp_warehouse.planning.total_rows import describe_total_levels
from mrp_warehouse.poststratification import design_check

PANDAS_LEVELS = ("category", "interval", "period", "timedelta")
TEXT_TYPES = ("str", "object", "categor", "enum")
MAX_LISTED_TOTALS = 8
MIN_CHECKED_ROWS = 10_000
MIN_CHECKED_GROUPS = 50


def as_list(names: str | Sequence[str]) -> list[str]:
    """Return `names` as a list. A single string becomes one element."""
    return [names] if isinstance(names, str) else list(names)


def select_columns(
    data: Any, names: list[str], description: str, advice: str = "", allow_nulls: bool = False
) -> pl.DataFrame:
    """Return the columns `names` of a polars or pandas frame, validated, as a polars frame.

    Args:
        description: The name of `data` in error messages.
        advice: Text to append to the error for a missing column.
    """
    if not hasattr(data, "columns"):
        raise InputError(
            f"{description} must be a polars or pandas frame, not {type(data).__name__}."
        )
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in data.columns:
            hint = format_suggestion(name, map(str, data.columns))
            raise InputError(f"{description} has no column '{name}'.{hint}{advice}")
    # Polars would convert pandas' integer categories to numbers, and can't convert its intervals.
    categorical_names = [name for name in names if str(data[name].dtype).startswith(PANDAS_LEVELS)]
    try:
        selected = data[names]
        table = pl.DataFrame(
            selected.astype(dict.fromkeys(categorical_names, "string"))
            if categorical_names
            else selected
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{description} can't be read as a table: {error}") from None
    table = table.with_columns(pl.selectors.float().fill_nan(None))
    require_columns(table, [] if allow_nulls else names, description)
    if table.is_empty():
        raise InputError(f"{description} has no rows.")
    return table


def get_numbers(data: pl.DataFrame, column: str) -> np.ndarray:
    """Return `column` as floats. Raise an error unless it is numeric or boolean, and finite."""
    values = data[column]
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        raise InputError(
            f"'{column}' must hold numbers, not {format_values(values.unique().sort())}."
        )
    numbers = values.cast(pl.Float64).to_numpy()
    if not np.isfinite(numbers).all():
        raise InputError(
            f"'{column}' is not finite at rows "
            f"{format_values(np.flatnonzero(~np.isfinite(numbers)))}."
        )
    return numbers


def validate_no_totals(
    frame: Any, table: pl.DataFrame, count: str, groups: Sequence[str], accepted: Sequence[str]
) -> None:
    """Raise an error if a level of `frame` is a total that would be added to its own parts.

    Args:
        frame: A polars or pandas frame.
        table: The columns of `frame` that the caller uses. Its other text columns are checked too.
        count: The column of populations.
        groups: The columns within whose levels rows are added up.
        accepted: Columns that are not checked.
    """
    for name in frame.columns if len(frame) * len(frame.columns) <= MAX_UNUSED_CELLS else ():
        if name not in table.columns and str(frame[name].dtype).lower().startswith(TEXT_TYPES):
            with suppress(InputError):  # An unused column of Python objects holds no levels.
                unused = select_columns(frame, [name], "The frame", allow_nulls=True)
                table = table.with_columns(
                    unused.select(pl.col(pl.String, pl.Categorical, pl.Enum))
                )
    group_codes = Grouper(table).get_codes(groups)
    # A total level recurs in every group, so a sample of whole groups shows it.
    stride = min(table.height // MIN_CHECKED_ROWS, group_codes.max() // MIN_CHECKED_GROUPS)
    if stride > 1:
        rows = np.flatnonzero(group_codes % stride == 0)
        table, group_codes = table[rows], group_codes[rows] // stride
    cells = table.drop(count, *accepted, pl.selectors.float(), strict=False)
    cells = cells.with_columns((~pl.selectors.integer()).cast(pl.String))
    if totals := [*describe_total_levels(cells, get_numbers(table, count), group_codes)]:
        raise InputError(
            f"The frame has rows that are the sum of other rows, so their people would be counted "
            f"twice: {', '.join(totals[:MAX_LISTED_TOTALS])}. Remove them or, if they are not "
            "totals, list the column in `extrapolate`."
        )


def report_issues(findings: Iterable[design_check.ValidationIssue]) -> None:
    """Issue the warnings in `findings`, and raise one `InputError` for the errors."""
    errors = []
    for finding in findings:
        text = finding.text[0].upper() + finding.text[1:]
        if finding.is_error:
            errors.append(text)
        else:
            warnings.warn(text, stacklevel=3)
    if errors:
        raise InputError("\n".join(errors))
