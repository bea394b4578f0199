"""Fit every question on every geography, reusing saved fits, and describe the results."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from mrp_warehouse.errors import format_values, group_by_message
from mrp_warehouse.estimation.jobs import FitJob, build_fit_job, run_job
from mrp_warehouse.estimation.saved_fits import SavedFits
from mrp_warehouse.estimation.store import FitStore, remove_unused_files
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.inference.disclosure_control import is_below_threshold
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.utils.console import log_info, log_progress
from mrp_warehouse.utils.tables import build_schema
from mrp_warehouse.utils.workers import resolve_scheduler, run_jobs

Item = TypeVar("Item")
MAX_SERIAL_ROWS = 250_000
MAX_LOGGED_FORMULAS = 3
METHODS = ["approximation", "refined", "nuts"]
# A question with several answers has several fits, and reports the worst of each diagnostic.
DIAGNOSTIC_REDUCERS: dict[str, tuple[Any, Any]] = {
    "approximation_error": (pl.Float64, max),
    "scale_ess": (pl.Float64, min),
    "max_r_hat": (pl.Float64, max),
    "min_ess": (pl.Float64, min),
    "divergences": (pl.Int32, sum),
    "note": (pl.String, min),
    "effective_respondents": (pl.Float64, max),
    "withheld_respondents": (pl.Int32, max),
}
WEIGHT_SCHEMA = build_schema(text="beyond", integer="formula_number", number="weight")
ITEM_SCHEMA = build_schema(
    text="name", number="discrimination discrimination_sd intercept intercept_sd"
)


def fit_all(
    fits: list[FitPlan],
    load_cells: Callable[[str], pl.DataFrame],
    tables: SurveyTables,
    store: FitStore,
    open_saved_fits: Callable[[Mapping[str, pl.DataFrame]], SavedFits],
) -> pl.DataFrame:
    """Return the rows of `fit_posteriors`, fitting every model that `store` lacks.

    Modelled variables come first, since later fits need the areas' shares of their levels.

    Args:
        fits: The models to fit.
        load_cells: Returns the survey cells of a fit id.
        tables: The surveys' variables and area memberships.
        store: The saved fits. Those that are no longer used are deleted.
        open_saved_fits: Returns a view of the given rows of `fit_posteriors`, by fit id.
    """
    log_info("Fitting")
    rows: dict[str, pl.DataFrame] = {}

    def get_batch_order(fit: FitPlan) -> float:
        return len(fit.split_by) if fit.modelled else np.inf

    if any(fit.modelled for fit in fits):
        tables = tables.with_areas(open_saved_fits(rows).frames.areas)
    for _, batch in groupby(sorted(fits, key=get_batch_order), get_batch_order):
        rows.update(_fit_batch(list(batch), load_cells, tables, store))
    table = pl.concat(rows[fit.fit_id] for fit in fits)
    remove_unused_files(store.directory, {*table["fit_keys"].explode()})
    _log_auto_formulas(fits, table["formulas"].to_list())
    return table


def _log_auto_formulas(fits: list[FitPlan], formulas: list[list[str]]) -> None:
    fit_ids_by_formula = group_by_message(
        (fit.fit_id, text)
        for fit, texts in zip(fits, formulas, strict=True)
        for planned, text in zip(fit.formulas, texts, strict=True)
        if planned.candidates
    )
    for text, fit_ids in islice(fit_ids_by_formula.items(), MAX_LOGGED_FORMULAS):
        log_info(f"  The formula of {format_values(fit_ids)}:\n    {text}")
    if len(fit_ids_by_formula) > MAX_LOGGED_FORMULAS:
        log_info(f"  The table `fits` has {len(fit_ids_by_formula) - MAX_LOGGED_FORMULAS} more.")


def _fit_batch(
    fits: list[FitPlan],
    load_cells: Callable[[str], pl.DataFrame],
    tables: SurveyTables,
    store: FitStore,
) -> dict[str, pl.DataFrame]:
    """Return the `fit_posteriors` row of each of `fits`, which must not depend on one another."""
    metadata_by_fit: dict[str, pl.DataFrame] = {}
    rows: dict[str, pl.DataFrame] = {}

    def iter_unsaved_jobs() -> Iterator[FitJob]:
        for fit in log_progress(fits, len(fits), "models"):
            job = build_fit_job(fit, load_cells(fit.fit_id), tables)
            keys = job.compute_fit_keys()
            lists = {
                "fit_keys": keys,
                "answer_order": job.order,
                "periods": job.list_periods(),
                "formulas": [
                    re.sub(r"\s*\n\s*", " ", formula.text) for formula in job.fit.formulas
                ],
            }
            metadata_by_fit[fit.fit_id] = pl.DataFrame(
                [lists], dict.fromkeys(lists, pl.List(pl.String))
            )
            saved_fits = list(filter(None, map(store.find, keys)))
            if len(saved_fits) < len(keys):
                yield job
            else:
                rows[fit.fit_id] = _build_posterior_row(
                    fit, metadata_by_fit[fit.fit_id], saved_fits, reused=True
                )

    # Jobs are buffered until their row count justifies starting worker processes.
    jobs = iter_unsaved_jobs()
    buffered_jobs = []
    row_count = 0.0
    for job in jobs:
        buffered_jobs.append(job)
        row_count += np.inf if job.fit.model.engine == "nuts" else len(job.rows.polls)
        if row_count > MAX_SERIAL_ROWS:
            break
    is_light = row_count <= MAX_SERIAL_ROWS
    compute = dict(fits[0].compute)
    # A cluster may not share our disk. Other workers save their own fits, which avoids copies.
    worker_store = None if resolve_scheduler(compute["scheduler"]) else store
    tasks = (
        (job, metadata_by_fit[job.fit.fit_id], worker_store)
        for job in chain(_drain_list(buffered_jobs), jobs)
    )
    for row, unsaved_fits in run_jobs(_run_fit_task, tasks, **compute, is_light=is_light):
        rows[row["fit_id"].item()] = row
        store.save(row["fit_keys"].item(), _drain_list(unsaved_fits))
    return rows


def _drain_list(items: list[Item]) -> Iterator[Item]:
    """Yield and remove each of `items`, so that the list keeps no reference to it."""
    while items:
        yield items.pop(0)


def _run_fit_task(
    task: tuple[FitJob, pl.DataFrame, FitStore | None],
) -> tuple[pl.DataFrame, list[Fit]]:
    """Return the fit's row of `fit_posteriors`, and the stage fits that are not saved yet."""
    job, metadata, store = task
    stages = run_job(job)
    row = _build_posterior_row(job.fit, metadata, stages, reused=False)
    if store:
        store.save(metadata["fit_keys"].item(), _drain_list(stages))
    return row, stages


def _build_posterior_row(
    fit_plan: FitPlan, metadata: pl.DataFrame, fits: list[Fit], reused: bool
) -> pl.DataFrame:
    order = metadata["answer_order"].item()
    worst = max(fits, key=lambda fit: METHODS.index(fit.diagnostics.method)).diagnostics
    diagnostics = {}
    for name, (dtype, combine) in DIAGNOSTIC_REDUCERS.items():
        values = [getattr(fit.diagnostics, name) for fit in fits]
        values = [value for value in values if value is not None]
        diagnostics[name] = pl.Series([combine(values) if values else None], dtype=dtype)
    formulas = metadata["formulas"].item()
    coefficients = []
    weights = []
    for index, fit in enumerate(fits):
        stage, formula_index = divmod(index, len(formulas))
        beyond = order[stage] if fit_plan.kind == "categorical" else None
        prefix = f"formula {formula_index + 1}: " if len(formulas) > 1 else ""
        if beyond:
            prefix += f"beyond {beyond}: "
        published = _get_publishable_coefficients(
            fit, fit_plan.model.settings.thresholds.min_published
        )
        coefficients.append(published.with_columns(term=prefix + published["term"]))
        weights.append((beyond, formula_index + 1, fit.weight))
    return pl.DataFrame(
        {
            "fit_id": [fit_plan.fit_id],
            **metadata.to_dict(),
            "engine": [worst.engine],
            "method": [worst.method],
            "draw_count": [fits[0].draw_count],
            # The seed that the draws came from is made from the answers too, so it isn't published.
            "seed": [fit_plan.model.settings.seed],
            "fit_seconds": [sum(fit.seconds for fit in fits)],
            **diagnostics,
            "coefficients": pl.concat(coefficients).to_struct().implode(),
            "weights": pl.DataFrame(weights, WEIGHT_SCHEMA, orient="row").to_struct().implode(),
            "items": pl.DataFrame([dict(item) for item in fits[0].items], schema=ITEM_SCHEMA)
            .to_struct()
            .implode(),
            "reused": [reused],
        }
    )


def _get_publishable_coefficients(fit: Fit, min_published: int) -> pl.DataFrame:
    """Return the coefficients, without levels of fewer than `min_published` respondents.

    A level's effect is close to its respondents' raw mean, so it is suppressed like one.
    """
    counts = [
        np.array(block.respondents[: len(block.levels)])
        if block.factors
        else [np.inf] * len(block.levels)
        for block in fit.design.blocks
    ]
    respondents = np.concatenate([*counts, np.full(len(fit.scales), np.inf)])
    return fit.coefficients().filter(~is_below_threshold(min_published, respondents))
