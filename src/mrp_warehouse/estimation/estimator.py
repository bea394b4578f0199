"""A study's plan and saved fits, for the dbt models that compute estimates."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from mrp_warehouse.config.elections import Election
from mrp_warehouse.estimation.periods import (
    resolve_election_period,
    resolve_turnout_period,
    sort_periods,
)
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.estimation.saved_fits import SavedFits, StagedFit
from mrp_warehouse.estimation.store import FitStore
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.planning.plan import Plan, Target, format_fit_id, get_election_parties


class Estimator(SavedFits):
    """Saved fits with the study's plan, which defines targets and elections."""

    def __init__(
        self,
        plan: Plan,
        frames: FrameTables,
        fits: pl.DataFrame,
        store: FitStore,
        split_cache: ResultCache,
    ) -> None:
        posterior_rows = {row["fit_id"].item(): row for row in fits.iter_slices(1)}
        super().__init__(plan.fits, frames, posterior_rows, store, split_cache)
        self.plan = plan

    def get_target_cache_key(self, target: Target) -> list[str]:
        """Return the cache key of the target's estimates. Among voters, it covers every fit."""
        fits = self.plan.fits if target.among_voters_of else [self.plan.get_fit(target.fit_id)]
        return [
            repr(target),
            self._study_key,
            *(part for fit in fits for part in self.get_cache_key(fit)),
        ]

    @cached_property
    def _study_key(self) -> str:
        return self.plan.dump_json_without_models()

    def get_ordered_periods(self, fit_id: str) -> list[str]:
        """Return the fit's published periods in chronological order, or [] if that is unknown."""
        return sort_periods(
            self._saved[fit_id]["periods"].item().to_list(), self.plan.get_fit(fit_id)
        )

    def load_turnout_fit(
        self, election: Election, preference: StagedFit, geography: str
    ) -> StagedFit:
        """Return the turnout fit for the election's period.

        Its results are the official turnout if the election is held in `geography`.
        """
        study = self.plan.study
        geography_spec = study.get_geography(geography)
        official = (
            election.official_turnout if geography_spec in study.get_geographies(election) else None
        )
        staged_fit = self.load_staged_fit(
            format_fit_id(str(election.turnout), geography_spec), [official] if official else []
        )
        period = resolve_election_period(election.period, preference.periods, preference.plan)
        return replace(
            staged_fit, period=resolve_turnout_period(period, staged_fit.periods, staged_fit.plan)
        )

    def load_election_fits(self, election: Election, geography: str) -> list[StagedFit]:
        """Return the turnout fit, if any, then the preference fit with parties as its answers."""
        fit_id = format_fit_id(str(election.preference), self.plan.study.get_geography(geography))
        parties = get_election_parties(election, self.plan.get_fit(fit_id))
        preference = self.load_staged_fit(fit_id, election.calibrate or [], parties)
        period = resolve_election_period(election.period, preference.periods, preference.plan)
        turnout = (
            [self.load_turnout_fit(election, preference, geography)] if election.turnout else []
        )
        return [*turnout, replace(preference, period=period)]
