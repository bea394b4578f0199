"""What a study derived for a fit beside its files' own columns, for `poststratify` to reuse."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from mrp_warehouse.api.inputs import select_columns
from mrp_warehouse.config.questions import Variable
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.utils.normalization import normalize_keys


@dataclass(frozen=True)
class StudyContext:
    """The values with which `poststratify` derives the variables that a user's frame lacks."""

    area_columns: list[str] = field(default_factory=list)
    """The names that a frame's column of areas may have."""
    area_ids: pl.Series = field(default_factory=pl.Series)
    area_variables: dict[str, pl.Series] = field(default_factory=dict)
    """The fit's variables of areas, such as `neighbours(x)`, in the order of `area_ids`."""
    coarsenings: dict[str, Variable] = field(default_factory=dict)
    survey_variables: list[str] = field(default_factory=list)
    """The variables that only the surveys have."""
    at: dict[str, str] = field(default_factory=dict)

    def select_columns(self, frame: Any, names: Sequence[str], advice: str) -> pl.DataFrame:
        """Return the columns `names` of `frame`. Those it lacks are derived as in the build."""
        present = list(getattr(frame, "columns", []))
        area = next((name for name in self.area_columns if name in present), None)
        sources: dict[str, str] = {}
        for name in (name for name in names if name not in present):
            if name in self.area_variables:
                sources[name] = area or self.area_columns[0]
            elif name in self.coarsenings:
                sources[name] = str(self.coarsenings[name].of)
        table = select_columns(
            frame, [sources.get(name, name) for name in names], "The frame", advice
        )
        derived = [self._derive_column(name, table[source]) for name, source in sources.items()]
        return table.with_columns(derived)

    def _derive_column(self, name: str, source: pl.Series) -> pl.Series:
        if name in self.area_variables:
            keys, values = self.area_ids, self.area_variables[name]
        else:
            levels = self.coarsenings[name].levels
            pairs = [(finer, level) for level in levels for finer in levels[level]]
            keys, values = pl.DataFrame(pairs, orient="row")
        source_keys = normalize_keys(format_levels(source))
        column = source_keys.replace_strict(normalize_keys(keys), values, default=None)
        if column.has_nulls():
            unknown = source.filter(column.is_null()).unique().sort()
            raise InputError(
                f"The frame has no column '{name}', and the study can't supply it for "
                f"'{source.name}' = {format_values(unknown)}. It has {format_values(keys)}."
            )
        return column.alias(name)


@dataclass(frozen=True, eq=False, repr=False)
class StudyFit(Fit):
    """A fit that was loaded from a build, with its study's context."""

    context: StudyContext = field(default_factory=StudyContext)
    """Never saved."""
