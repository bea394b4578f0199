"""The survey data of a fit, and its distinct cells with the areas that each lies in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.inference.grouping import Grouper, encode_levels, find_representative_rows

# A formula can't contain a name with a backquote, so these never clash with a user's column.
LOCATION, SHARE, CELL = "`place", "`share", "`cell"
# Prefix of a copy of an area variable that also has levels for respondents who are located only in
# a larger group of areas.
NEAR_PREFIX = "`near "


@dataclass(frozen=True)
class SurveyData:
    """Respondents, or groups of them, with the formula's variables and positive weights.

    With `membership`, each row is at a LOCATION, which lies in several areas with a SHARE each, and
    the areas' variables are in that table. A null level there adds no effect.
    """

    table: pl.DataFrame
    respondents: np.ndarray
    weights: np.ndarray
    """The sum of the row's survey weights."""
    squared_weights: np.ndarray
    polls: np.ndarray
    """Each row's poll, numbered from 0. Weights have a scale of their own in each."""
    membership: pl.DataFrame | None = None
    neighbours: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """For some variables, two columns with the pairs of adjacent levels."""

    def compute_effective_counts(self, divisors: np.ndarray | float = 1.0) -> np.ndarray:
        """Return weights whose sum in each poll is Kish's effective size, (sum w)^2 / sum w^2.

        Each row's weight is first divided by `divisors`.
        """
        weights, squares = self.weights / divisors, self.squared_weights / divisors**2
        factors = np.bincount(self.polls, weights) / np.bincount(self.polls, squares)
        return weights * factors[self.polls]


@dataclass(frozen=True)
class AreaMembership:
    """A table with a row, called a member, for each cell and each area that it may lie in."""

    grouper: Grouper
    cell_of_row: np.ndarray
    cell: np.ndarray
    share: np.ndarray

    @classmethod
    def from_survey(
        cls, rows: SurveyData, variables: list[str], term_count: int = 1
    ) -> "AreaMembership":
        """Group `rows` into cells by `variables`. `term_count` is used only for the size limit."""
        keys = variables
        if rows.membership is not None:
            keys = [LOCATION, *(name for name in keys if name not in rows.membership.columns)]
        require_columns(rows.table, keys, "The survey")
        table = _encode_string_columns(rows.table)
        cell_of_row = Grouper(table).get_codes(keys)
        table = table[find_representative_rows(cell_of_row)].with_row_index(CELL)
        share = np.ones(table.height)
        member_count = table.height
        if rows.membership is not None:
            member_count = int(
                table.join(rows.membership.group_by(LOCATION).len(SHARE), on=LOCATION)[SHARE]
                .cast(pl.Int64)
                .sum()
            )
        description = "Cells of respondents, times the areas that each may lie in, times terms"
        limits.check_limit(limits.MAX_MATRIX_ENTRIES, member_count * term_count, description)
        if rows.membership is not None:
            table = table.join(
                _encode_string_columns(rows.membership), on=LOCATION, maintain_order="left_right"
            )
            share = table[SHARE].to_numpy()
        return cls(Grouper(table), cell_of_row, table[CELL].to_numpy(), share)

    def distribute_to_members(self, row_values: np.ndarray) -> np.ndarray:
        """Sum `row_values` by cell, and return each member's share of its cell's sum."""
        return np.bincount(self.cell_of_row, row_values)[self.cell] * self.share

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """The matrix of membership shares, cells by members."""
        indices = self.cell.astype(np.int32), np.arange(len(self.cell), dtype=np.int32)
        return sparse.csr_array((self.share, indices))


def _encode_string_columns(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        encode_levels(column) for column in table if column.dtype == pl.String
    )


def require_columns(table: pl.DataFrame, names: list[str], table_name: str) -> None:
    """Raise an InputError that starts with `table_name` if a column is missing or has nulls."""
    for name in names:
        if name not in table.columns:
            raise InputError(
                f"{table_name} has no column '{name}'.{format_suggestion(name, table.columns)}"
            )
        if table[name].null_count():
            rows = table[name].is_null().arg_true()
            raise InputError(
                f"{table_name} has nulls in column '{name}', at rows {format_values(rows)}."
            )
