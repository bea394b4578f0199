"""The attributes of each geography's areas, and of the small units that they consist of."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mrp_warehouse.estimation.result_cache import hash_tables
from mrp_warehouse.formula.parser import NEIGHBOURS_PATTERN
from mrp_warehouse.inference.fit_result import Overlap
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.design_check import are_proportions

AREA_NUMBER = "`area"
EVERYONE = "all"


class AreaTables:
    """Each geography's areas and their attributes. Arrays are ordered by `area_number`."""

    def __init__(
        self,
        areas: pl.DataFrame,
        attributes: pl.DataFrame,
        group_results: pl.DataFrame,
        neighbours: pl.DataFrame,
        overlaps: pl.DataFrame,
        omissions: pl.DataFrame,
    ) -> None:
        self.cache_key = hash_tables(
            areas, attributes, group_results, neighbours, overlaps, omissions
        )
        self._overlaps = overlaps.sort(pl.all())
        self._omissions = omissions.sort(pl.all())
        self._neighbours = neighbours.sort(pl.all()).partition_by("geography", as_dict=True)
        self._no_neighbours = neighbours.clear()
        self._group_results = group_results.unique().sort("own_key")
        self._compute_share: Callable[[FitPlan, str, str], np.ndarray] = _raise_not_split
        self._areas = areas.sort("area_number").partition_by("geography", as_dict=True)
        self._attributes = attributes.sort("area_number").partition_by(
            "geography", "variable_name", as_dict=True
        )

    def with_shares(self, compute_share: Callable[[FitPlan, str, str], np.ndarray]) -> "AreaTables":
        """Return a copy that gets the areas' shares of modelled levels from `compute_share`.

        `compute_share` takes a fit, a geography and the name of the share.
        """
        other = copy(self)
        other._compute_share = compute_share
        return other

    def get_result(self, geography: str, name: str) -> tuple[pl.Series, np.ndarray]:
        """Return the keys and values of a column of known results, by area or by level."""
        if self.has_attribute(geography, name):
            return self.get_ids(geography), self.get_attribute(geography, name).to_numpy().astype(
                float
            )
        rows = self._group_results.filter(variable_name=name)
        return rows["own_key"], rows["numeric_value"].to_numpy()

    def get_neighbour_pairs(self, geography: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of adjacent areas, with each pair in both directions."""
        rows = self._neighbours.get((geography,), self._no_neighbours)
        return rows["area_number"].to_numpy(), rows["neighbour_number"].to_numpy()

    def get_overlaps(self, geography: str) -> pl.DataFrame:
        """Return the rows of `int_plan_overlaps` for a new plan."""
        return self._overlaps.filter(geography=geography)

    def get_omissions(self, geography: str) -> pl.DataFrame:
        """Return the rows of `int_omitted_areas` for a geography."""
        return self._omissions.filter(geography=geography)

    def label_overlaps(
        self, geography: str, new_levels: Sequence[str], fitted_levels: Sequence[str]
    ) -> dict[str, list[Overlap]]:
        """Return a new plan's overlaps, with both plans' areas named by the given levels."""
        overlaps = defaultdict(list)
        columns = ["area_number", "fitted_area_number", "share_of_new", "share_of_fitted"]
        for new_index, fitted_index, *shares in self.get_overlaps(geography)[columns].rows():
            overlaps[new_levels[new_index]].append(Overlap(fitted_levels[fitted_index], *shares))
        return dict(overlaps)

    def get_fit_overlaps(self, fit: FitPlan) -> dict[str, dict[str, list[Overlap]]]:
        """Return `Fit.overlaps` for all the new plans that are scored with `fit`."""
        overlaps: dict[str, list[Overlap]] = {}
        fitted_levels = self.get_ids(fit.geography).to_list()
        for name in self._overlaps.filter(fitted_geography=fit.geography)["geography"].unique():
            overlaps |= self.label_overlaps(
                name, self._get_levels(fit, name).to_list(), fitted_levels
            )
        return {name: overlaps for name, source in fit.sources.items() if source == "area"}

    def _get_levels(self, fit: FitPlan, geography: str) -> pl.Series:
        """Return the areas' levels in `fit`. Another plan's are new levels, even with equal ids."""
        ids = self.get_ids(geography)
        return ids if geography == fit.geography else geography + ": " + ids

    def get_covariate(self, geography: str, name: str) -> pl.Series:
        """Return a covariate or, for `neighbours(x)`, its mean over each area's neighbours.

        An area without neighbours keeps its own value.
        """
        match = NEIGHBOURS_PATTERN.fullmatch(name)
        column = self._attributes[geography, match[1] if match else name]["numeric_value"]
        if not match:
            return column.alias(name)
        area, neighbour = self.get_neighbour_pairs(geography)
        values = column.to_numpy()
        counts = np.bincount(area, minlength=len(values))
        sums = np.bincount(area, values[neighbour], len(values))
        return pl.Series(
            name, np.where(counts > 0, sums / np.maximum(counts, 1), values), nan_to_null=True
        )

    def get_parent_codes(self, geography: str) -> np.ndarray:
        """Return the integer code of each area's parent group."""
        return Grouper(self._areas[geography,]).get_codes(["parent_key"])

    def get_ids(self, geography: str) -> pl.Series:
        """Return each area's id."""
        return self._areas[geography,]["area_id"]

    def get_populations(self, geography: str) -> np.ndarray:
        """Return each area's population."""
        return self._areas[geography,]["population"].to_numpy()

    def sum_populations_by(self, geography: str, name: str | None) -> dict[str, float]:
        """Return the population of each level of the grouping `name`."""
        group, levels = self.get_groups(geography, name)
        return dict(
            zip(levels, np.bincount(group + 1, self.get_populations(geography))[1:], strict=True)
        )

    def has_populations(self, geography: str) -> bool:
        """Return False if the frame has only proportions within areas or within parent groups."""
        areas = self._areas[geography,]
        parents = areas.drop_nulls("parent_key").group_by("parent_key").agg(pl.sum("population"))
        has_fractions = bool(areas["has_fractions"].any())
        return not any(
            are_proportions(table["population"].to_numpy(), has_fractions)
            for table in (areas, parents)
        )

    def has_attribute(self, geography: str, name: str) -> bool:
        """Return whether the geography's areas have the attribute `name`."""
        return (geography, name) in self._attributes

    def get_attribute(self, geography: str, name: str) -> pl.Series:
        """Return an attribute of each area, as numbers if all its values are numeric."""
        rows = self._attributes[geography, name]
        return rows["numeric_value" if rows["is_numeric"].all() else "level_name"].alias(name)

    def get_groups(self, geography: str, name: str | None) -> tuple[np.ndarray, list[str]]:
        """Return each area's level index in the grouping `name` (-1 for none), and the levels.

        If `name` is None or not an attribute, all areas form one group.
        """
        if name is None or not self.has_attribute(geography, name):
            return np.zeros(len(self.get_ids(geography)), dtype=np.int64), [EVERYONE]
        codes, levels = Grouper(
            self.get_attribute(geography, name).to_frame("group")
        ).get_codes_and_levels(["group"])
        return codes, [level for (level,) in levels]

    def build_fit_columns(self, fit: FitPlan, geography: str) -> list[pl.Series]:
        """Return the columns of the fit's area-level variables in `geography`."""
        ids = self._get_levels(fit, geography)
        is_new_plan = geography != fit.geography
        columns = []
        for name, source in fit.sources.items():
            if source == "area":
                columns.append(ids.alias(name))
            elif source == "share":
                columns.append(pl.Series(name, self._compute_share(fit, geography, name)))
            elif source == "neighbours":
                columns.append(self.get_covariate(geography, name))
            elif source == "attribute" or (
                source == "cell" and is_new_plan and self.has_attribute(geography, name)
            ):
                columns.append(self.get_attribute(geography, name))
        # A column that `auto` skipped for its nulls would merge areas in a frame.
        return [column for column in columns if not column.has_nulls()]


def _raise_not_split(fit: FitPlan, geography: str, name: str) -> np.ndarray:
    raise AssertionError(f"'{name}' is known only once the frame is split")


class AreaTablesMixin:
    """A mixin for tables that refer to an `AreaTables`."""

    areas: AreaTables

    def with_areas(self, areas: AreaTables) -> Self:
        """Return a shallow copy that uses `areas`."""
        other = copy(self)
        other.areas = areas
        return other


@dataclass(frozen=True)
class UnitTables:
    """The attributes of small units, and each unit's share in each area."""

    values: pl.DataFrame
    """The attributes from all input files."""
    shares: pl.DataFrame

    def select_units(self, units: str, geography: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the attributes from the units' own files, and their shares in `geography`."""
        values = self.values.filter("is_units_own", units=units)
        return values, self.shares.filter(units=units, geography=geography)
