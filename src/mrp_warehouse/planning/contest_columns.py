"""Detect a column of a results file that distinguishes contests, by its values."""

from collections.abc import Sequence

import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.planning import duplicate_rows
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.readers.numbers import parse_numbers
from mrp_warehouse.utils.normalization import normalize_keys

MAX_CONTESTS = 12
MIN_AREAS = 4
# The same voters vote in each contest, so its total is similar, but its result is not the same.
MIN_TOTAL_RATIO = 0.85
MIN_SHARE_DIFFERENCE = 0.005
MIN_AREA_FRACTION = 0.8
# Precincts may be numbered or lettered alike in every area.
UNIT_LABEL = r"\d|^.$"


def validate_single_contest(
    input_spec: Input, table: pl.DataFrame, amounts: Sequence[pl.Series]
) -> None:
    """Raise an error if each value of a column of `table` counts about all of an area's voters.

    Precincts and ways of voting differ in size, so they pass. So does a column that `only` names.

    Args:
        input_spec: The results.
        table: All its columns.
        amounts: Its column of votes if it has a row for each candidate, else one for each party.
    """
    if "area" not in input_spec.roles or input_spec.layout is None:
        return
    selections = [*input_spec.roles.values(), *(field.selection for field in input_spec.fields)]
    excluded = {name for selection in selections for name in selection.columns}
    # The quality gate reports the columns that are named like contests.
    excluded |= {
        *input_spec.only,
        *duplicate_rows.find_matching_columns(duplicate_rows.CONTEST, input_spec.layout),
    }
    counts = [parse_numbers(column) for column in amounts]
    first_party_votes = pl.lit(counts[0])
    if input_spec.parties:
        labels = normalize_keys(table[input_spec.roles["party"].columns[0]].fill_null(""))
        first_party_votes *= labels == normalize_keys(pl.Series([*input_spec.parties]))[0]
    votes = table.select(
        area=pl.struct(input_spec.roles["area"].columns),
        total=pl.sum_horizontal(*map(pl.lit, counts)),
        first_party=first_party_votes,
    )
    for column in table.select(pl.col(pl.String)):
        if column.name not in excluded and _separates_contests(column, votes):
            values = column.unique().sort()
            raise InputError(
                f"{input_spec.path}, column '{column.name}': "
                f"{format_values(values)} have about the same "
                "number of votes in each area, so they look like separate contests, which would be "
                f"added up. Keep one with `only: {{{column.name}: {values[-1]}}}`. If they are "
                "parts of one contest, list them all there."
            )


def _separates_contests(column: pl.Series, votes: pl.DataFrame) -> bool:
    if not 1 < column.n_unique() <= MAX_CONTESTS or column.unique().str.contains(UNIT_LABEL).any():
        return False
    total, share = pl.col("total"), pl.col("first_party") / pl.col("total")
    sums = votes.with_columns(contest=column).group_by("area", "contest").sum().filter(total > 0)
    areas = sums.group_by("area").agg(
        is_repeated=(pl.len() > 1) & (total.min() >= MIN_TOTAL_RATIO * total.max()),
        has_other_result=share.max() - share.min() > MIN_SHARE_DIFFERENCE,
    )
    return (
        areas.height >= MIN_AREAS
        and areas["is_repeated"].sum() >= MIN_AREA_FRACTION * areas.height
        and 2 * areas["has_other_result"].sum() >= areas.height
    )
