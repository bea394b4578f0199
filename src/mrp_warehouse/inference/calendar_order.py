"""Detect numbered periods whose numeric order may not be their order in time."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.structured_priors import NUMBER

QUARTER_COUNT, MONTH_COUNT, WEEK_COUNT, CENTURY = 4, 12, 53, 100
# Months, days of a month, weeks, two-digit years, days of a year, and dates as MMDD.
CYCLE_LENGTHS = (MONTH_COUNT, 31, WEEK_COUNT, CENTURY, 366, 1231)
QUARTER_NAME = re.compile(r"(?i)q\s*\d|q$|qtr|quart|trim")


def validate_numeric_order(name: str, levels: Sequence[str]) -> None:
    """Raise an error if the numbers in the `levels` of the variable `name` may be out of order.

    That is so if they restart, as weeks 51, 52, 1 and 2 do, or if they are a year and an unpadded
    part, as 2024.9 and 2024.10 are.
    """
    numbers = [NUMBER.findall(level) for level in levels]
    if len(levels) < 2 or any(len(matches) != 1 for matches in numbers):
        return
    texts = pl.Series([matches[0] for matches in numbers])
    values = texts.cast(pl.Float64, strict=False).to_numpy()
    order = np.argsort(values)
    is_quarter = any(QUARTER_NAME.match(text) for text in (name, levels[0]))
    cycles = (QUARTER_COUNT, *CYCLE_LENGTHS) if is_quarter else CYCLE_LENGTHS
    if start := _find_restart(values[order], cycles):
        alternative = np.roll(order, -start)
    elif texts.str.contains(r"^(19|20)\d\d\.([0-4]?\d|5[0-3])$").all():
        parts = [[*map(int, text.split("."))] for text in texts]
        alternative = np.lexsort(np.array(parts).T[::-1])
    else:
        return
    if (alternative != order).any():
        raise InputError(
            f"the order of '{name}' isn't clear: by number it starts with '{levels[order[0]]}' and "
            f"ends with '{levels[order[-1]]}', but in time it may be "
            f"{format_values(levels[index] for index in alternative)}. List "
            "its levels under `order`, or "
            "use dates such as 2024-10-31."
        )


def _find_restart(values: np.ndarray, cycles: Sequence[int]) -> int | None:
    """Return the index after the largest gap in sorted `values`, if a cycle may restart there."""
    cycle = next((length for length in cycles if values[-1] <= length), None)
    if cycle is None or (values % 1).any():
        return None
    gaps = np.diff(values)
    index = int(gaps.argmax())
    wrap_gap = values[0] + cycle - values[-1]
    if cycle == CENTURY and wrap_gap > np.median(gaps):
        return None  # Codes such as 98 and 99 are not the years before 1, 2 and 3.
    if len(values) == 2:
        is_restart = wrap_gap <= 2 and gaps[index] > 2 * wrap_gap
    else:
        next_largest_gap = max(wrap_gap, np.delete(gaps, index).max())
        is_long_pause = gaps[index] > max(2 * next_largest_gap, cycle / 6)
        is_half_a_year = cycle in (MONTH_COUNT, WEEK_COUNT) and gaps[index] > cycle / 2
        is_restart = is_long_pause or is_half_a_year
    is_restart |= cycle == QUARTER_COUNT and gaps[index] > wrap_gap
    return index + 1 if is_restart else None
