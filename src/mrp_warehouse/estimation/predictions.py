"""Poststratify each question on each geography: areas, their subgroups, and roll-ups."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from mrp_warehouse.estimation import crosstabs
from mrp_warehouse.estimation.alignment import (
    Reference,
    align_poststratifier,
    compute_reference_rates,
    find_references,
)
from mrp_warehouse.estimation.crosstabs import GroupDraws, build_crosstabs
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.periods import resolve_calibration_period, sort_periods
from mrp_warehouse.estimation.result_cache import ResultCache, hash_tables
from mrp_warehouse.estimation.tables.areas import EVERYONE, AreaTables
from mrp_warehouse.planning.plan import FitPlan, Plan, Target
from mrp_warehouse.poststratification.frame import ROW, Frame
from mrp_warehouse.poststratification.sequences import to_answers
from mrp_warehouse.utils.console import log_progress
from mrp_warehouse.utils.summaries import build_draws_column, summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema
from mrp_warehouse.utils.workers import map_in_threads

KEYS = ["question", "answer", "period", "geography"]
SUMMARY_SCHEMA = build_schema(
    text=" ".join(KEYS), number="estimate sd lower_90 upper_90 population"
)
DRAWS_SCHEMA = SUMMARY_SCHEMA | build_schema(
    text="fit_id kind describes area_id", integer="area_number", draws="draws"
)


class AreaDraws:
    """Each target's table of draws by area, computed once and stored in `cache`."""

    def __init__(self, estimator: Estimator, cache: ResultCache) -> None:
        self.estimator = estimator
        self.cache = cache

    def find_references(self, target: Target) -> list[Reference]:
        """Return the estimates that `target` is aligned with."""
        return find_references(self.estimator.plan, self.estimator.frames.areas, target)

    def get_cache_key(self, target: Target) -> list[str]:
        """Return the inputs of the target's estimates, and of those that it is aligned with."""
        keys = (self.get_cache_key(other.target) for other in self.find_references(target))
        return [*self.estimator.get_target_cache_key(target), *chain.from_iterable(keys)]

    def get_table(self, target: Target) -> pl.DataFrame:
        """Return the target's rows of `area_draws`."""
        return self.cache.get_or_compute(
            self.get_cache_key(target), partial(self._compute_table, target)
        )

    def _compute_table(self, target: Target) -> pl.DataFrame:
        estimator = self.estimator
        ids = estimator.frames.areas.get_ids(target.geography)
        area_indices = pl.Series("area_number", np.arange(len(ids), dtype=np.int32))
        origin = {
            "fit_id": target.fit_id,
            "kind": estimator.plan.get_fit(target.fit_id).kind,
            "describes": _describe_population(estimator, target),
        }
        parts = [
            _build_area_rows(labels | origin, shares, populations, [area_indices, ids])
            for labels, shares, populations, _ in _poststratify_target(self, target)
        ]
        return concat_with_schema(DRAWS_SCHEMA, parts)


def stream_area_draws(area_draws: AreaDraws) -> Iterator[pl.DataFrame]:
    """Yield a table for each question and geography, so that few draws are in memory at once."""
    estimator = area_draws.estimator
    targets = estimator.plan.targets
    yield concat_with_schema(DRAWS_SCHEMA, [])
    map_function = map if estimator.frames.is_large else map_in_threads
    yield from map_function(
        area_draws.get_table, log_progress(targets, len(targets), "poststratified")
    )
    area_draws.cache.remove_unused()


def stream_subgroup_summaries(area_draws: AreaDraws, cache: ResultCache) -> Iterator[pl.DataFrame]:
    """Yield an empty table with the schema, then a table for each target and subgroup variable."""
    estimator = area_draws.estimator
    study, areas = estimator.plan.study, estimator.frames.areas

    def compute_table(target: Target, name: str) -> pl.DataFrame:
        parts = (
            (
                labels,
                GroupDraws.from_areas(
                    areas.get_ids(target.geography), frame.get_levels(name), shares, populations
                ),
            )
            for labels, shares, populations, frame in _poststratify_target(area_draws, target, name)
        )
        geography = study.get_geography(target.geography)
        periods = estimator.get_ordered_periods(target.fit_id)
        return concat_with_schema(
            crosstabs.SCHEMA, build_crosstabs(parts, geography, areas, periods)
        )

    def get_table(job: tuple[Target, str]) -> pl.DataFrame:
        target, name = job
        return cache.get_or_compute(
            [*area_draws.get_cache_key(target), name], partial(compute_table, target, name)
        )

    jobs = [
        (target, name)
        for target in estimator.plan.targets
        for name in study.get_geography(target.geography).subgroups
        if estimator.plan.has_levels(target.fit_id, name)
    ]
    yield concat_with_schema(crosstabs.SCHEMA, [])
    yield from map_in_threads(get_table, jobs)
    cache.remove_unused()


def stream_roll_ups(
    plan: Plan,
    summaries: pl.DataFrame,
    load_draws: Callable[[str], pl.DataFrame],
    areas: AreaTables,
    cache: ResultCache,
) -> Iterator[pl.DataFrame]:
    """Yield each fit's roll-ups and changes between periods.

    Args:
        plan: The resolved study.
        summaries: `area_draws` without the draws, for the cache keys.
        load_draws: Returns the rows of `area_draws` for a fit id. Called only on a cache miss.
        areas: The geographies' areas.
        cache: Stores each fit's table.
    """

    def build_area_groups(
        rows: pl.DataFrame, draws: np.ndarray
    ) -> tuple[dict[str, str], GroupDraws]:
        ids = areas.get_ids(rows["geography"][0])
        area_indices = rows["area_number"].to_numpy()
        # An area with no row has population 0, so it can use any row's draws.
        row_of_area = np.full(len(ids), rows[ROW][0])
        row_of_area[area_indices] = rows[ROW]
        populations = np.bincount(area_indices, rows["population"], len(ids))
        labels = rows[KEYS].row(0, named=True)
        return labels, GroupDraws.from_areas(ids, None, draws[row_of_area], populations)

    def compute_roll_ups(fit: FitPlan) -> Iterator[pl.DataFrame]:
        table = load_draws(fit.fit_id)
        if table.is_empty():
            return
        draws = table.drop_in_place("draws").explode().to_numpy().reshape(table.height, -1)
        for rows in table.with_row_index(ROW).partition_by("geography"):
            period_names = sorted({*rows["period"]} - {EVERYONE})
            periods = sort_periods(period_names, fit)
            parts = rows.partition_by("period", "answer")
            parts.sort(
                key=lambda part: [*periods, *period_names, EVERYONE].index(part["period"][0])
            )
            geography = plan.study.get_geography(rows["geography"][0])
            yield from build_crosstabs(
                (build_area_groups(part, draws) for part in parts), geography, areas, periods
            )

    study_key = [plan.dump_json_without_models(), areas.cache_key]
    for fit in plan.fits:
        key_parts = [
            *study_key,
            fit.model_dump_json(),
            hash_tables(summaries.filter(fit_id=fit.fit_id)),
        ]
        yield cache.get_or_compute(
            key_parts, partial(concat_with_schema, crosstabs.SCHEMA, compute_roll_ups(fit))
        )
    cache.remove_unused()


def _poststratify_target(
    area_draws: AreaDraws, target: Target, within: str | None = None
) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray, Frame]]:
    """Yield the labels, draws, populations and frame of each period and answer."""
    estimator = area_draws.estimator
    references = [
        (reference, area_draws.get_table(reference.target).drop("draws"))
        for reference in area_draws.find_references(target)
    ]
    study = estimator.plan.study
    keep = [within] if within else []
    question = None if study.find_scale(target.question) else study.get_question(target.question)
    staged_fit = estimator.load_staged_fit(target.fit_id, (question and question.calibrate) or [])
    result_period = None
    if question and question.calibrate:
        result_period = resolve_calibration_period(
            question.calibrated_period, staged_fit.periods, staged_fit.plan
        )
    elections = [
        election for election in study.elections if election.name == target.among_voters_of
    ]
    turnout_fits = [
        estimator.load_turnout_fit(election, staged_fit, target.geography) for election in elections
    ]
    calibrated = estimator.build_calibrated_poststratifier(
        [*turnout_fits, replace(staged_fit, period=result_period)], target.geography, keep
    )
    for period in [None, *(estimator.get_ordered_periods(target.fit_id) or staged_fit.periods)]:
        poststratifier = calibrated
        if period != result_period:
            poststratifier = estimator.build_poststratifier(
                [*turnout_fits, replace(staged_fit, period=period)], target.geography, keep
            ).add_shifts(calibrated.shifts)
        for reference, table in references:
            rows = table.filter(period=period or EVERYONE)
            rates = compute_reference_rates(reference, rows, staged_fit)
            poststratifier = align_poststratifier(poststratifier, reference, rates)
        means, populations = (
            poststratifier.compute_means(within),
            poststratifier.get_populations(within),
        )
        if turnout_fits:
            populations = populations * np.nan_to_num(means[0].mean(axis=1, dtype=float))
            means = means[1:] / np.maximum(means[0], 1e-30)
        if staged_fit.plan.kind == "categorical":
            means = to_answers(means)[np.argsort(staged_fit.order)]
        for answer, shares in zip(staged_fit.plan.answers, means, strict=True):
            keys = [target.question, answer, period or EVERYONE, target.geography]
            yield dict(zip(KEYS, keys, strict=True)), shares, populations, poststratifier.frame


def _describe_population(estimator: Estimator, target: Target) -> str:
    """Return the text of the column `describes`: the population that the estimates refer to."""
    fit = estimator.plan.get_fit(target.fit_id)
    universe = estimator.frames.get_kept_levels(fit, target.geography)
    description = f"voters in {target.among_voters_of}" if target.among_voters_of else "everyone"
    if universe:
        description += " with " + " and ".join(
            f"{name} {' or '.join(levels)}" for name, levels in universe.items()
        )
    # Of a question for voters, one condition is having voted.
    selects_voters = target.among_voters_of and len(fit.unframed_filters) == 1
    conditions = fit.respondents_only + ([] if selects_voters else fit.unframed_filters)
    if conditions:
        description += f", from respondents picked by {' and '.join(conditions)}"
    return description


def _build_area_rows(
    labels: dict[str, str], draws: np.ndarray, populations: np.ndarray, columns: list[pl.Series]
) -> pl.DataFrame:
    statistics = [
        *summarise(draws),
        build_draws_column(draws),
        pl.Series("population", populations),
    ]
    rows = add_constant_columns(labels, [*columns, *statistics])
    is_populated = populations > 0
    return rows if is_populated.all() else rows.filter(is_populated)
