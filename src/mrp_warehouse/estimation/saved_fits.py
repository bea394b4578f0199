"""Apply saved fits to a geography as one sequence of stages.

The frame is split by any modelled variables, and the stages are calibrated to any known results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from threading import RLock

import numpy as np
import polars as pl

from mrp_warehouse.config.files import Calibration
from mrp_warehouse.config.geographies import split_subgroup
from mrp_warehouse.estimation.known_results import build_calibration_targets
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.estimation.store import FitStore
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.stacking import build_mixture_fit
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.calibration import Targets, solve_stage_shifts
from mrp_warehouse.poststratification.design_check import resolve_fixed_levels
from mrp_warehouse.poststratification.misreporting import compute_misreporting_shifts
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.poststratification.splitting import calibrate_split, compute_level_populations
from mrp_warehouse.poststratification.stages import RecallGap, Shift, Split, Units

# A new plan with less than this share of a unit's population covers only part of the unit.
MIN_UNIT_COVERAGE = 0.9


@dataclass(frozen=True)
class StagedFit:
    """One question's stages in a sequence."""

    plan: FitPlan
    fits: list[Fit]
    answers: list[str]
    """Answer categories, in the study's order."""
    order: list[int]
    """Indices into `answers`, in the order of the continuation-ratio stages."""
    periods: list[str]
    results: Sequence[Calibration] = ()
    period: str | None = None
    """The period to estimate, or None for the mean over periods."""


class SavedFits:
    """Loads saved fits and builds poststratifiers from them."""

    def __init__(
        self,
        plans: Sequence[FitPlan],
        frames: FrameTables,
        posterior_rows: Mapping[str, pl.DataFrame],
        store: FitStore,
        split_cache: ResultCache,
    ) -> None:
        """`posterior_rows` has each fit's row of `fit_posteriors`, by fit id."""
        self._plans = {plan.fit_id: plan for plan in plans}
        self._saved = posterior_rows
        self._store = store
        self.split_cache = split_cache
        self._lock = RLock()
        self._frames = frames
        self._splits: dict[tuple[str, str], Split] = {}
        self._level_populations: dict[tuple[str, str], np.ndarray] = {}

    @property
    def frames(self) -> FrameTables:
        """The frames, with the areas' shares of modelled levels.

        Not cached: that would form a reference cycle, which stays in memory after the dbt model.
        """
        return self._frames.with_areas(self._frames.areas.with_shares(self._compute_area_share))

    def get_cache_key(self, plan: FitPlan) -> list[str]:
        """Return the cache key for `plan`.

        It has the posterior keys and frame hashes of the fit and its modelled variables.
        """
        plans = [*self.get_modelled_plans([plan]), plan]
        rows = (self._saved[fit.fit_id]["fit_keys", "answer_order", "periods"] for fit in plans)
        return [*(repr(row.row(0)) for row in rows), *map(self.frames.get_cache_key, plans)]

    def load_staged_fit(
        self, fit_id: str, results: Sequence[Calibration] = (), names: list[str] | None = None
    ) -> StagedFit:
        """Load a fit's stages, each as the mixture of its formulas' fits.

        Args:
            fit_id: The fit to load.
            results: The known results to calibrate to.
            names: Replacement names for the answers, such as an election's parties.
        """
        plan = self._plans[fit_id]
        row = self._saved[fit_id].row(0, named=True)
        answers = ["positive", "negative"] if plan.kind == "binary" else plan.answers
        saved = [Fit.load(self._store.get_path(key)) for key in row["fit_keys"]]
        formula_count = len(plan.formulas)
        fits = [
            build_mixture_fit(saved[start : start + formula_count])
            for start in range(0, len(saved), formula_count)
        ]
        overlaps = self._frames.areas.get_fit_overlaps(plan)
        fits = [replace(fit, overlaps=overlaps) for fit in fits]
        order = list(map(answers.index, row["answer_order"]))
        return StagedFit(plan, fits, names or answers, order, row["periods"], results)

    def build_poststratifier(
        self, sequence: Sequence[StagedFit], geography: str, keep: Sequence[str] = ()
    ) -> Poststratifier:
        """Return an uncalibrated poststratifier for the stages of `sequence`.

        `keep` names the variables or crossings that estimates will be grouped by.
        """
        plans = [staged_fit.plan for staged_fit in sequence]
        frame = self.frames.build_frame(geography, [*self.get_modelled_plans(plans), *plans])
        fixed_levels = []
        for crossing in (variable for variable in keep if variable not in frame.variables):
            frame = frame.add_interaction(crossing, split_subgroup(crossing))
        for staged_fit in sequence:
            at = resolve_fixed_levels(staged_fit.fits[0].design, staged_fit.plan.model.at or {})
            name = str(staged_fit.plan.model.period)
            if staged_fit.period and name in frame.variables:
                frame = frame.filter_levels(name, [staged_fit.period])
            elif staged_fit.period:
                at[name] = staged_fit.period
            fixed_levels += [at] * len(staged_fit.fits)
        by = [results.by for staged_fit in sequence for results in staged_fit.results if results.by]
        fits = [fit for staged_fit in sequence for fit in staged_fit.fits]
        return Poststratifier(
            fits, frame, fixed_levels, [*keep, *by], self.get_splits(plans, geography)
        )

    def build_calibrated_poststratifier(
        self, sequence: Sequence[StagedFit], geography: str, keep: Sequence[str] = ()
    ) -> Poststratifier:
        """Return the poststratifier of `sequence`, with misreporting and calibration shifts."""
        poststratifier = self.build_poststratifier(sequence, geography, keep)
        first_stage = 0
        fitted_shifts = None
        splits = self.get_splits([staged_fit.plan for staged_fit in sequence], geography)
        poststratifier = poststratifier.add_shifts(
            compute_misreporting_shifts(poststratifier, splits)
        )
        for staged_fit in sequence:
            targets, partial_units = self.build_targets(staged_fit, geography)
            if partial_units:
                fitted_shifts = (
                    fitted_shifts
                    or self.build_calibrated_poststratifier(
                        sequence, staged_fit.plan.geography
                    ).shifts
                )
            for stage in range(first_stage, first_stage + len(staged_fit.fits)):
                poststratifier = poststratifier.add_shifts(
                    _transfer_shifts(partial_units, fitted_shifts or (), stage)
                )
                margins = [(target.units, target.stages[stage - first_stage]) for target in targets]
                poststratifier = poststratifier.add_shifts(
                    solve_stage_shifts(poststratifier, stage, margins)
                )
            first_stage += len(staged_fit.fits)
        return poststratifier

    def build_targets(
        self, staged_fit: StagedFit, geography: str
    ) -> tuple[list[Targets], list[Units]]:
        """Return the calibration targets in `geography`, and the units that it only partly covers.

        A partly covered unit takes the shift that the whole unit has in the fitted geography.
        """
        plan = staged_fit.plan
        targets = []
        partial_units = []
        sequence = [staged_fit.answers[index] for index in staged_fit.order]

        def sum_unit_populations(name: str, units: Units) -> np.ndarray:
            frame = self.frames.build_frame(name, [plan])
            values, row = frame.get_values(units.variable)
            unit = units.get_indices(values)[row] + 1
            return np.bincount(unit, frame.counts.data, len(units.names) + 1)[1:]

        for results in (
            candidate for candidate in staged_fit.results if candidate.applies_to(geography)
        ):
            names = (
                plan.modelled.get_result_levels(results) if plan.modelled else staged_fit.answers
            )
            target = build_calibration_targets(
                self.frames, plan, geography, results, names, sequence
            )
            is_shared = results.by or not results.location
            if geography != plan.geography and is_shared and results.applies_to(plan.geography):
                fitted_units = build_calibration_targets(
                    self.frames, plan, plan.geography, results, names, sequence
                ).units
                fitted_populations = dict(
                    zip(
                        fitted_units.names,
                        sum_unit_populations(plan.geography, fitted_units),
                        strict=True,
                    )
                )
                sizes = np.array([fitted_populations.get(name, 0) for name in target.units.names])
                is_part = sum_unit_populations(geography, target.units) < MIN_UNIT_COVERAGE * sizes
                if is_part.any():
                    unit = np.where(
                        np.append(is_part, False)[target.units.unit], target.units.unit, -1
                    )
                    partial_units.append(replace(target.units, unit=unit))
                    target = target.select_columns(np.where(is_part, -1, np.arange(len(is_part))))
            targets.append(target)
        return targets, partial_units

    def get_modelled_plans(self, plans: Sequence[FitPlan]) -> list[FitPlan]:
        """Return the fits of the modelled variables that `plans` use, in dependency order."""
        needed = {(variable.name, plan.geography) for plan in plans for variable in plan.split_by}
        modelled_plans = [
            p for p in self._plans.values() if p.modelled and (p.question, p.geography) in needed
        ]
        return sorted(modelled_plans, key=lambda plan: len(plan.split_by))

    def get_splits(self, plans: Sequence[FitPlan], geography: str) -> list[Split]:
        """Return the calibrated modelled variables that `plans` use."""
        return [self.get_split(plan.fit_id, geography) for plan in self.get_modelled_plans(plans)]

    def get_level_populations(self, plan: FitPlan, geography: str) -> np.ndarray:
        """Return a modelled variable's populations, as areas by levels by draws."""
        with self._lock:
            self.get_split(plan.fit_id, geography)
            key = (plan.fit_id, geography)
            if key not in self._level_populations:
                self._level_populations[key] = self._load_level_populations(*key)
            return self._level_populations[key]

    def _compute_area_share(self, plan: FitPlan, geography: str, name: str) -> np.ndarray:
        fit = next(
            p for p in self.get_modelled_plans([plan]) if p.modelled and name in p.modelled.shares
        )
        assert fit.modelled is not None
        populations = self.get_level_populations(fit, geography).mean(axis=2)
        voters = populations[:, 1 if fit.modelled.non_voters else 0 :].sum(axis=1)
        return populations[:, fit.answers.index(fit.modelled.shares[name])] / np.maximum(
            voters, 1e-30
        )

    def get_split(self, fit_id: str, geography: str) -> Split:
        """Return a modelled variable, calibrated to its known results in `geography`."""
        with self._lock:
            if (fit_id, geography) not in self._splits:
                self._splits[fit_id, geography] = self._build_split(fit_id, geography)
            return self._splits[fit_id, geography]

    def _build_split(self, fit_id: str, geography: str) -> Split:
        plan = self._plans[fit_id]
        modelled = plan.modelled
        assert modelled is not None
        staged_fit = self.load_staged_fit(fit_id, modelled.known)
        at = resolve_fixed_levels(staged_fit.fits[0].design, plan.model.at or {})
        split = Split(
            plan.question,
            plan.answers,
            staged_fit.fits,
            at,
            is_reported_exactly=modelled.reported_exactly,
        )

        def calibrate() -> pl.DataFrame:
            targets, partial_units = self.build_targets(staged_fit, geography)
            fitted_shifts = self.get_split(fit_id, plan.geography).shifts if partial_units else ()
            stages = range(len(split.fits))
            transferred = [
                shift
                for stage in stages
                for shift in _transfer_shifts(partial_units, fitted_shifts, stage)
            ]
            calibrated = calibrate_split(
                replace(split, shifts=tuple(transferred)),
                self.frames.build_frame(geography, [*self.get_modelled_plans([plan]), plan]),
                self.get_splits([plan], geography),
                targets,
                modelled.too_young,
                self.frames.areas.get_parent_codes(geography),
                has_non_voters=bool(modelled.non_voters),
            )
            shift_rows = [shift.to_row() for shift in calibrated.shifts]
            gap_rows = [asdict(gap) for gap in calibrated.recall_gaps]
            return pl.DataFrame({"shifts": [shift_rows], "recall_gaps": [gap_rows]})

        saved = self.split_cache.get_or_compute(
            [*self.get_cache_key(plan), geography], calibrate
        ).row(0, named=True)
        return replace(
            split,
            shifts=tuple(map(Shift.from_row, saved["shifts"])),
            recall_gaps=tuple(RecallGap(**row) for row in saved["recall_gaps"]),
        )

    def _load_level_populations(self, fit_id: str, geography: str) -> np.ndarray:
        plan = self._plans[fit_id]

        def compute_populations() -> pl.DataFrame:
            frame = self.frames.build_frame(geography, [*self.get_modelled_plans([plan]), plan])
            splits = [*self.get_splits([plan], geography), self.get_split(fit_id, geography)]
            populations = compute_level_populations(
                frame.expand_by_levels(plan.question, plan.answers), splits
            )
            return pl.Series("people", populations).to_frame()

        return self.split_cache.get_or_compute(
            [*self.get_cache_key(plan), geography, "sizes"], compute_populations
        )["people"].to_numpy()


def _transfer_shifts(
    partial_units: list[Units], fitted_shifts: Sequence[Shift], stage: int
) -> list[Shift]:
    """Return the `fitted_shifts` of `stage`, applied to the same-named `partial_units`."""
    shifts = []
    for units in partial_units:
        for shift in (candidate for candidate in fitted_shifts if candidate.stage == stage):
            row_by_name = {name: row for row, name in enumerate(shift.units.names)}
            rows = np.array([*(row_by_name.get(name, -1) for name in units.names), -1])[units.unit]
            if (rows >= 0).any():
                shifts.append(Shift(stage, replace(units, unit=rows, names=[]), shift.logits))
    return shifts
