"""Unpack the prepared inputs of `models/intermediate/prepared` into the library's objects."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import polars as pl
from duckdb import DuckDBPyRelation as Relation

from mrp_warehouse.dbt.model_utils import filter_fit_rows, load_plan, unpack_table
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.estimation.saved_fits import SavedFits
from mrp_warehouse.estimation.store import FitStore
from mrp_warehouse.estimation.tables.areas import AreaTables, UnitTables
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.publishing import locations


class GeographyInputs:
    """The tables packed in `int_geography_inputs`, each read when it is first needed."""

    def __init__(self, relation: Relation) -> None:
        self._relation = relation

    def read_table(self, name: str) -> pl.DataFrame:
        """Return the packed table `name`, with its `geography` column."""
        return unpack_table(self._relation, name, "geography")

    def iter_frame_cells(self) -> Iterator[pl.DataFrame]:
        """Yield the frames' cells in batches: their ids take several times a frame's memory."""
        cells = self._relation.filter("cells is not null").select("geography, unnest(cells)")
        yield from map(pl.DataFrame, cells.to_arrow_reader())

    @cached_property
    def areas(self) -> AreaTables:
        """The areas and their attributes."""
        names = ["areas", "attributes", "group_results", "neighbours", "plan_overlaps", "omissions"]
        return AreaTables(*map(self.read_table, names))

    @cached_property
    def units(self) -> UnitTables:
        """The small units."""
        return UnitTables(self.read_table("unit_values"), self.read_table("unit_shares"))


class FitInputs:
    """The tables packed in `int_fit_inputs`, with the geographies that the fits use."""

    def __init__(self, relation: Relation, geographies: Relation) -> None:
        self._relation = relation
        self.geographies = GeographyInputs(geographies)

    def read_table(self, name: str) -> pl.DataFrame:
        """Return the packed table `name`, with its `fit_id` column."""
        return unpack_table(self._relation, name, "fit_id")

    @cached_property
    def plans(self) -> list[FitPlan]:
        """The plan of each fit, sorted by fit id."""
        specs = self.read_table("settings").sort("fit_id")["spec"]
        return [FitPlan.model_validate_json(spec) for spec in specs]

    def load_cells(self, fit_id: str) -> pl.DataFrame:
        """Return the survey cells of one fit."""
        return unpack_table(filter_fit_rows(self._relation, fit_id), "cells")

    @cached_property
    def store(self) -> FitStore:
        """The study's saved fits."""
        return FitStore(locations.get_cache_directory("fits", self.plans[0].study_name))

    def open_cache(self, kind: str) -> ResultCache:
        """Return the study's result cache named `kind`."""
        return ResultCache(locations.get_cache_directory(kind, self.plans[0].study_name))

    @cached_property
    def surveys(self) -> SurveyTables:
        """The surveys' variables and area memberships."""
        profiles = self.read_table("profiles").drop("fit_id").unique()
        memberships = self.geographies.read_table("places")
        return SurveyTables(
            profiles, self.read_table("variables"), memberships, self.geographies.areas
        )

    @cached_property
    def frames(self) -> FrameTables:
        """The geographies' frames."""
        cells = self.geographies.iter_frame_cells()
        profiles = self.geographies.read_table("profiles")
        variables, kept_levels = map(self.read_table, ("variables", "kept_levels"))
        return FrameTables(cells, profiles, variables, kept_levels, self.geographies.areas)

    def open_saved_fits(self, posteriors: Mapping[str, pl.DataFrame]) -> SavedFits:
        """Return the saved fits for `posteriors`, the rows of `fit_posteriors` by fit id."""
        return SavedFits(self.plans, self.frames, posteriors, self.store, self.open_cache("splits"))

    def build_estimator(self, plan: Relation, posteriors: Relation) -> Estimator:
        """Return the estimator for the relations `stg_study__plan` and `fit_posteriors`."""
        saved = posteriors.select("fit_id, fit_keys, answer_order, periods").pl()
        return Estimator(load_plan(plan), self.frames, saved, self.store, self.open_cache("splits"))
