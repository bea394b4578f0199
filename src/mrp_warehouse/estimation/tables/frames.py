"""Build each geography's poststratification frame with the variables that a fit needs."""

from collections.abc import Iterable, Iterator
from threading import Lock

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse import limits
from mrp_warehouse.errors import format_values
from mrp_warehouse.estimation.result_cache import hash_tables
from mrp_warehouse.estimation.store import hash_content
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, AreaTables, AreaTablesMixin
from mrp_warehouse.estimation.tables.profiles import PROFILE, list_numeric_variables, pivot_wider
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.planning.code_filters import has_code
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.design_check import ValidationIssue
from mrp_warehouse.poststratification.frame import Frame

LARGE_FRAME_CELL_COUNT = 5_000_000


class FrameTables(AreaTablesMixin):
    """The cell counts and level combinations of every geography's frame."""

    def __init__(
        self,
        cells: Iterable[pl.DataFrame],
        profiles: pl.DataFrame,
        variables: pl.DataFrame,
        kept_levels: pl.DataFrame,
        areas: AreaTables,
    ) -> None:
        self._kept_levels = kept_levels
        self._profiles = profiles
        self._variables = variables
        self.areas = areas
        self._counts = _build_count_matrices(cells, profiles)
        self._lock = Lock()
        self._base_frames: dict[tuple[str, frozenset[str]], Frame] = {}
        arrays = [
            array
            for matrix in self._counts.values()
            for array in (matrix.data, matrix.indices, matrix.indptr)
        ]
        self._key = areas.cache_key + hash_tables(profiles) + hash_content(*arrays)

    @property
    def is_large(self) -> bool:
        """Whether work on two frames at once would take too much memory."""
        return any(matrix.nnz > LARGE_FRAME_CELL_COUNT for matrix in self._counts.values())

    def get_cache_key(self, fit: FitPlan) -> str:
        """Return a cache key that covers all inputs of the fit's frames."""
        fit_tables = (
            table.filter(fit_id=fit.fit_id) for table in (self._variables, self._kept_levels)
        )
        return self._key + fit.model_dump_json() + hash_tables(*fit_tables)

    def build_frame(self, geography: str, fits: list[FitPlan]) -> Frame:
        """Return the frame with the variables of `fits`, filtered to their common population."""
        numeric = frozenset(
            name for fit in fits for name in list_numeric_variables(self._variables, fit)
        )
        base = self._get_base_frame(geography, numeric)
        area_columns = [
            column for fit in fits for column in self.areas.build_fit_columns(fit, geography)
        ]
        columns = {column.name: column for column in [*base.areas, *area_columns]}
        frame = Frame(pl.DataFrame(list(columns.values())), base.profiles, base.counts)
        for name, levels in {
            variable.name: variable.levels for fit in fits for variable in fit.split_by
        }.items():
            description = f"Cells of '{geography}', split by '{name}'"
            limits.check_limit(limits.MAX_SPLIT_CELLS, frame.counts.nnz * len(levels), description)
            frame = frame.expand_by_levels(name, levels)
        for fit in fits:
            for name, levels in self.get_kept_levels(fit, geography).items():
                if name not in frame.variables:
                    frame = frame.add_area_columns([self.areas.get_attribute(geography, name)])
                frame = frame.filter_levels(name, levels)
        return frame

    def get_kept_levels(self, fit: FitPlan, geography: str) -> dict[str, list[str]]:
        """Return the frame's levels that `only` keeps, for each variable of which it drops some."""
        kept = {}
        for name in dict.fromkeys(cut.variable for cut in fit.cuts):
            # A level without respondents is kept if `only` names it.
            named = [
                code
                for cut in fit.cuts
                if cut.variable == name and cut.names_levels
                for code in cut.filter.codes
            ]
            levels = self.get_levels(fit, geography, name)
            is_kept = has_code(levels, [*self._get_surveyed_levels(fit, name), *named])
            if not is_kept.all():
                kept[name] = levels.filter(is_kept).to_list()
        return kept

    def check_filters(self, fit: FitPlan, geography: str) -> Iterator[ValidationIssue]:
        """Yield errors where `only` differs between surveys or keeps levels not in the frame."""
        kept = self._kept_levels.filter(fit_id=fit.fit_id)
        for name in self._get_base_frame(geography, frozenset()).profiles.columns:
            by_survey = kept.filter(variable_name=name).group_by("input_id").agg("level_key")
            if name not in fit.sources and len(set(map(frozenset, by_survey["level_key"]))) > 1:
                yield ValidationIssue(
                    name,
                    f"`only` keeps different levels of '{name}' in different surveys, so it must "
                    "be in the formula.",
                )
        for name, levels in self.get_kept_levels(fit, geography).items():
            surveyed = pl.Series(self._get_surveyed_levels(fit, name), dtype=pl.String)
            frame_levels = self.get_levels(fit, geography, name)
            missing = surveyed.filter(~has_code(surveyed, frame_levels.to_list()))
            is_cell_variable = name in self._get_base_frame(geography, frozenset()).profiles.columns
            if not levels or (is_cell_variable and len(missing) and name not in fit.sources):
                text = (
                    f"`only` keeps {format_values(missing)}, which the frame lacks. "
                    f"It has {format_values(frame_levels)}."
                )
                yield ValidationIssue(name, text)

    def _get_surveyed_levels(self, fit: FitPlan, name: str) -> list[str]:
        return sorted(
            self._kept_levels.filter(fit_id=fit.fit_id, variable_name=name)["level_name"].unique()
        )

    def get_levels(self, fit: FitPlan | None, geography: str, name: str) -> pl.Series:
        """Return the sorted levels of a modelled variable of `fit`, or of a frame variable."""
        for variable in fit.split_by if fit else []:
            if variable.name == name:
                return pl.Series(sorted(variable.levels))
        base = self._get_base_frame(geography, frozenset())
        columns = [column for column in [*base.profiles, *base.areas] if column.name == name]
        return (
            format_levels(columns[0] if columns else self.areas.get_attribute(geography, name))
            .drop_nulls()
            .unique()
            .sort()
        )

    def _get_base_frame(self, geography: str, numeric: frozenset[str]) -> Frame:
        with self._lock:
            if (geography, numeric) not in self._base_frames:
                self._base_frames[geography, numeric] = self._build_base_frame(geography, numeric)
            return self._base_frames[geography, numeric]

    def _build_base_frame(self, geography: str, numeric: frozenset[str]) -> Frame:
        counts = self._counts[geography]
        profiles = self._profiles.filter(geography=geography)
        wide = pivot_wider(profiles, profiles["variable_name"].unique().sort(), numeric).drop(
            PROFILE
        )
        is_populated = counts.sum(axis=0) > 0
        if wide.height and not is_populated.all():
            wide = wide.filter(is_populated)
            counts = counts[:, is_populated]
        area_indices = pl.DataFrame({AREA_NUMBER: np.arange(counts.shape[0])})
        return Frame(area_indices, wide, counts).simplify()


def _build_count_matrices(
    cells: Iterable[pl.DataFrame], profiles: pl.DataFrame
) -> dict[str, sparse.csr_array]:
    """Return each geography's populations, as areas by level combinations in id order."""
    ids = dict(profiles.group_by("geography").agg(pl.col("profile_id").unique().sort()).rows())
    parts: dict[str, list[list[np.ndarray]]] = {}
    for batch in cells:
        for (name,), rows in batch.filter(pl.col("population") > 0).group_by("geography"):
            profile = np.searchsorted(
                np.array(ids.get(name, [0]), np.uint64), rows["profile_id"].to_numpy()
            )
            columns = [rows[column].to_numpy() for column in ("population", "area_number")]
            parts.setdefault(name, []).append([*columns, profile.astype(np.int32)])
    counts = {}
    for name in sorted(parts):
        populations, area, profile = map(np.concatenate, zip(*parts.pop(name), strict=True))
        shape = area.max() + 1, len(ids.get(name, [0]))
        counts[name] = sparse.csr_array((populations, (area, profile)), shape)
    return counts
