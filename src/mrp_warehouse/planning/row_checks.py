"""Checks on an input's rows that also need the columns that the study doesn't name."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.weight_scales import describe_mixed_scales
from mrp_warehouse.planning import duplicate_rows
from mrp_warehouse.planning.contest_columns import validate_single_contest
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.planning.total_rows import describe_frame_totals, describe_vote_totals
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.numbers import parse_numbers
from mrp_warehouse.readers.tables import ROW_NUMBER, add_unused_columns

# Above this many cells, a frame's other columns are read only if its rows are added up over them.
MAX_UNUSED_CELLS = 10_000_000


def describe_totals(
    input_spec: Input, table: pl.DataFrame, amounts: Sequence[pl.Series], session: Session
) -> pl.Series | None:
    """Return a description of each row of `table` that is a total, or None if none is.

    Raises:
        InputError: If the rows of several years or contests would be added up.
    """
    layout = input_spec.layout
    assert layout is not None
    if input_spec.parties or input_spec.adds_rows:
        totals = describe_vote_totals(input_spec, table, amounts)
        if totals is None:
            validate_single_contest(input_spec, table, amounts)
        return totals
    selected_columns = table.columns
    if table.height * (len(layout.columns) - len(selected_columns)) <= MAX_UNUSED_CELLS or (
        duplicate_rows.mark_duplicate_rows(table.drop({column.name for column in amounts})).any()
    ):
        table = add_unused_columns(table, layout, session)
    unused = [name for name in table.columns if name not in selected_columns]
    years = duplicate_rows.find_repeated_years(table, unused, amounts[0])
    duplicate_rows.validate_single_time(input_spec, table, years)
    return describe_frame_totals(input_spec, table, amounts)


def validate_unweighted_crosswalk(input_spec: Input, table: pl.DataFrame) -> None:
    """Raise an error if a column of `table` may hold weights under a name that isn't recognised.

    Weights are numbers that vary both among a ZIP code's rows and among an area's.
    """
    keys = [input_spec.roles[role].columns for role in ("origin", "area")]
    candidates = [
        column.name
        for column in table.drop(ROW_NUMBER, *keys[0], *keys[1])
        if parse_numbers(column.str.replace(",", ".")).null_count() == column.null_count()
        and all(table.n_unique([*key, column.name]) > table.n_unique(key) for key in keys)
    ]
    if candidates:
        raise InputError(
            f"{input_spec.path}: no column has a usual name for weights, but they may be in "
            f"{format_values(candidates)}. Name their column with the crosswalk's `weight`, or set "
            "`weight: null` to split each ZIP code equally among its areas."
        )


def validate_weight_scales(
    input_spec: Input,
    table: pl.DataFrame,
    columns: Sequence[pl.Series],
    polls: pl.Series | None,
    session: Session,
) -> None:
    """Raise an error if one of the weight `columns` has two scales within one of `polls`."""
    layout = input_spec.layout
    assert layout is not None
    strata_names = [
        name
        for field in input_spec.fields
        if field.role in ("area", "variable") and field.name not in input_spec.poll_variables
        for name in field.selection.columns
    ]
    poll_column = "null" if polls is None else polls.name
    rows = table.select(pl.int_range(pl.len()).alias("index"), poll=polls)

    def load_columns(indices: pl.Series) -> pl.DataFrame:
        full_table = table if layout.parts else add_unused_columns(table, layout, session)
        return full_table[indices].drop(ROW_NUMBER)

    for indices in (poll_rows["index"] for poll_rows in rows.partition_by("poll")):
        for column in columns:
            weights = parse_numbers(column.gather(indices))
            strata = (table[name].gather(indices) for name in strata_names)
            if message := describe_mixed_scales(weights, strata, partial(load_columns, indices)):
                raise InputError(
                    f"{input_spec.path}, {message} If they are strata of one poll, set "
                    f"`poll: {poll_column}`."
                )
