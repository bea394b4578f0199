"""Population counts of areas by demographic profiles."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.grouping import (
    Grouper,
    factorize_keys,
    find_representative_rows,
    format_levels,
)
from mrp_warehouse.inference.survey_data import require_columns

ROW = "`row"
POPULATION = "`population"


@dataclass(frozen=True)
class Frame:
    """A poststratification frame: a sparse matrix of populations, as areas by profiles."""

    areas: pl.DataFrame
    """One row for each area, with the variables that are constant within areas."""
    profiles: pl.DataFrame
    """One row for each combination of the variables that differ within areas."""
    counts: sparse.csr_array
    """Areas by profiles."""

    @classmethod
    def from_cells(cls, cells: pl.DataFrame, by: list[str], count: str) -> "Frame":
        """Return the frame of a flat table, summing the rows of the same cell.

        Args:
            cells: The table.
            by: The columns that identify an area.
            count: The column of populations.
        """
        require_columns(cells, list(dict.fromkeys([*by, count, *cells.columns])), "The frame")
        counts = cells[count].cast(pl.Float64).to_numpy()
        is_invalid = ~(np.isfinite(counts) & (counts >= 0))
        if is_invalid.any():
            rows = format_values(np.flatnonzero(is_invalid))
            raise InputError(f"The frame's '{count}' is negative or not finite at rows {rows}.")
        area_indices = Grouper(cells).get_codes(by)
        areas = _select_distinct_rows(cells, area_indices, by)
        profile_columns = [column for column in cells if column.name not in [*by, count]]
        profiles = pl.DataFrame(profile_columns or [pl.Series(count, area_indices)])
        matrix = sparse.csr_array((counts, (area_indices, np.arange(len(area_indices)))))
        return cls(areas, profiles, matrix).simplify()

    @cached_property
    def _profile_populations(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @cached_property
    def populations(self) -> np.ndarray:
        """Each area's population."""
        return self.counts.sum(axis=1)

    @cached_property
    def _groupers(self) -> tuple[Grouper, Grouper]:
        return Grouper(self.areas), Grouper(self.profiles)

    @property
    def variables(self) -> list[str]:
        """The names of the area variables and the profile variables."""
        return self.areas.columns + self.profiles.columns

    def simplify(self) -> "Frame":
        """Return a frame with variables constant within areas in `areas`, and equal profiles
        merged."""
        cell_counts = np.diff(self.counts.indptr)
        cell_profiles = self.counts.indices
        first_profiles = cell_profiles[np.minimum(self.counts.indptr[:-1], len(cell_profiles) - 1)]
        reference_profiles = np.repeat(first_profiles, cell_counts)

        def is_constant(name: str) -> bool:
            codes = Grouper(self.profiles).get_codes([name]).astype(np.int32)
            # Most variables differ within the first few areas, which spares comparing the rest.
            return all(
                (codes[cell_profiles[:stop]] == codes[reference_profiles[:stop]]).all()
                for stop in (1000, None)
            )

        constant_columns = [column for column in self.profiles if is_constant(column.name)]
        area_columns = [
            column[first_profiles]
            for column in constant_columns
            if column.name not in self.areas.columns
        ]
        frame = Frame(pl.DataFrame([*self.areas, *area_columns]), self.profiles, self.counts)
        constant_names = [column.name for column in constant_columns]
        kept = [name for name in self.profiles.columns if name not in constant_names]
        return frame._merge_profiles(kept) if self.profiles.width else frame

    def marginalise_to(self, variables: Collection[str]) -> "Frame":
        """Return the frame summed over every profile variable that is not in `variables`."""
        kept = [name for name in self.profiles.columns if name in variables]
        return self if kept == self.profiles.columns else self._merge_profiles(kept)

    def _merge_profiles(self, variables: list[str]) -> "Frame":
        codes = Grouper(self.profiles).get_codes(variables)
        if (codes == np.arange(len(codes))).all():
            return Frame(
                self.areas, _select_distinct_rows(self.profiles, codes, variables), self.counts
            )
        positions = codes.astype(np.int32), np.arange(len(codes) + 1, dtype=np.int32)
        sum_matrix = sparse.csr_array((np.ones(len(codes)), *positions))
        return Frame(
            self.areas,
            _select_distinct_rows(self.profiles, codes, variables),
            self.counts @ sum_matrix,
        )

    def expand_by_levels(self, variable: str, levels: Sequence[str]) -> "Frame":
        """Return a frame with `variable`, whose `levels` share each cell evenly.

        A `Split` supplies their actual shares.
        """
        counts = self.counts
        level_count = len(levels)
        columns = (
            counts.indices[:, None] * level_count + np.arange(level_count, dtype=np.int32)
        ).ravel()
        csr_parts = (
            np.repeat(counts.data / level_count, level_count),
            columns,
            counts.indptr * level_count,
        )
        profile_indices, level_indices = np.divmod(
            np.arange(counts.shape[1] * level_count), level_count
        )
        profiles = [column[profile_indices] for column in self.profiles] + [
            pl.Series(variable, levels)[level_indices]
        ]
        shape = counts.shape[0], len(profile_indices)
        return Frame(self.areas, pl.DataFrame(profiles), sparse.csr_array(csr_parts, shape))

    def add_interaction(self, name: str, variables: Sequence[str]) -> "Frame":
        """Return a frame with `name`, whose levels combine `variables`, such as `white:college`."""
        levels = [format_levels(self.profiles[variable]) for variable in variables]
        profiles = self.profiles.with_columns(pl.concat_str(levels, separator=":").alias(name))
        return Frame(self.areas, profiles, self.counts)

    def add_area_columns(self, columns: Sequence[pl.Series]) -> "Frame":
        """Return a frame with `columns` added to `areas`."""
        return Frame(self.areas.with_columns(columns), self.profiles, self.counts)

    def filter_levels(self, variable: str, levels: Collection[str]) -> "Frame":
        """Return a frame of the population with `levels` of `variable`. Empty areas are kept."""
        if variable in self.profiles.columns:
            is_kept = format_levels(self.profiles[variable]).is_in(list(levels)).to_numpy()
            return Frame(self.areas, self.profiles.filter(is_kept), self.counts[:, is_kept])
        is_kept = (
            format_levels(self.areas[variable]).is_in(list(levels)).fill_null(False).to_numpy()
        )
        return Frame(
            self.areas, self.profiles, sparse.diags_array(is_kept * 1.0).tocsr() @ self.counts
        )

    def encode_classes(self, names: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return codes for the areas and for the profiles, by their values of the variables
        `names`."""
        area_codes, profile_codes = map(
            _encode_classes, self._groupers, [names] * 2, self.counts.shape
        )
        return area_codes, profile_codes

    def cross_variables(self, names: Collection[str]) -> tuple[pl.DataFrame, np.ndarray]:
        """Return the populated combinations of `names`, numbered by ROW, and each cell's ROW."""
        area_codes, profile_codes = self.encode_classes(names)
        profile_class_count = int(profile_codes.max()) + 1
        keys, row_of_cell = factorize_keys(
            self._compute_cell_keys(area_codes, profile_codes, profile_class_count)
        )
        area_of_row = find_representative_rows(area_codes)[keys // profile_class_count]
        profile_of_row = find_representative_rows(profile_codes)[keys % profile_class_count]
        rows = pl.DataFrame(
            [pl.Series(ROW, np.arange(len(keys)))]
            + [column[area_of_row] for column in self.areas if column.name in names]
            + [column[profile_of_row] for column in self.profiles if column.name in names]
        )
        return rows, row_of_cell

    def sum_populations(self, names: Collection[str]) -> pl.DataFrame:
        """Return the POPULATION of each populated combination of the variables `names`."""
        if set(names).isdisjoint(self.profiles.columns):
            table = self.areas
            populations = self.populations
        elif set(names).isdisjoint(self.areas.columns):
            table = self.profiles
            populations = self._profile_populations
        else:
            table, row_of_cell = self.cross_variables(names)
            populations = np.bincount(row_of_cell, self.counts.data)
        columns = [column for column in table if column.name in names]
        rows = pl.DataFrame([*columns, pl.Series(POPULATION, populations)]).filter(populations > 0)
        codes = Grouper(rows).get_codes([column.name for column in columns])
        totals = np.bincount(codes + 1, rows[POPULATION])[1:]
        return rows[find_representative_rows(codes)].with_columns(pl.Series(POPULATION, totals))

    def get_values(self, variable: str) -> tuple[pl.Series, np.ndarray]:
        """Return the column of `variable`, and each stored cell's row in it."""
        if variable in self.areas.columns:
            return self.areas[variable], self.index_groups()[0]
        return self.profiles[variable], self.counts.indices

    def get_levels(self, variable: str) -> pl.Series:
        """Return the sorted levels of a `variable` that differs within areas."""
        levels = Grouper(self.profiles).get_codes_and_levels([variable])[1]
        return pl.Series(variable, [level for (level,) in levels], pl.String)

    def index_groups(self, within: str | None = None) -> tuple[np.ndarray, int]:
        """Return each stored cell's group (area, or area and level of `within`) and the group
        count."""
        area_count = self.counts.shape[0]
        level_indices = self.encode_classes([within] if within else [])[1]
        level_count = int(level_indices.max(initial=0)) + 1
        return self._compute_cell_keys(
            np.arange(area_count), level_indices, level_count
        ), area_count * level_count

    def compute_weights(
        self, within: str | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each stored cell's group and share of that group, and each group's population."""
        group_indices, group_count = self.index_groups(within)
        level_indices = self.encode_classes([within] if within else [])[1]
        populations = (
            self.counts @ np.eye(group_count // self.counts.shape[0])[level_indices]
        ).ravel()
        shares = np.maximum(populations, 1e-30).astype(np.float32)[group_indices]
        return (
            group_indices,
            np.divide(self.counts.data, shares, out=shares, casting="same_kind"),
            populations,
        )

    def _compute_cell_keys(
        self, area_codes: np.ndarray, profile_codes: np.ndarray, width: int
    ) -> np.ndarray:
        """Return `area_code * width + profile_code` for each stored cell.

        The keys are 32-bit if possible, because a frame may have tens of millions of cells.
        """
        dtype = np.int32 if (int(area_codes.max()) + 1) * width < 2**31 else np.int64
        keys = np.repeat((area_codes * width).astype(dtype), np.diff(self.counts.indptr))
        if width > 1:
            keys += profile_codes.astype(dtype)[self.counts.indices]
        return keys


def _encode_classes(grouper: Grouper, names: Collection[str], row_count: int) -> np.ndarray:
    columns = [name for name in grouper.table.columns if name in names]
    return grouper.get_codes(columns) if columns else np.zeros(row_count, dtype=np.int64)


def _select_distinct_rows(
    table: pl.DataFrame, codes: np.ndarray, columns: list[str]
) -> pl.DataFrame:
    """Return the `columns` of one row of `table` for each of the distinct `codes`."""
    rows = find_representative_rows(codes)
    return pl.DataFrame([table[name][rows] for name in columns])
