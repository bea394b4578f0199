"""Run a study's split samples and cross-validation, caching each job so that a run can resume."""

from collections.abc import Callable, Iterator

import polars as pl

from mrp_warehouse.config.validation import Comparison, CrossValidation, SplitSample
from mrp_warehouse.estimation.estimator import Estimator
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.evaluation.datasets import PAPER_MODEL_COUNT, ValidationDataset, build_dataset
from mrp_warehouse.evaluation.experiments import FoldJob, SplitJob, run_experiment
from mrp_warehouse.planning.plan import select_binary_fits
from mrp_warehouse.utils.console import log_progress
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema
from mrp_warehouse.utils.workers import run_jobs

REPEATS_PER_JOB = 5
MIN_FITS_FOR_PROCESSES = 60
SCHEMA = build_schema(
    text="check_name question geography method",
    integer="sample_size repeat area_number",
    number="estimate truth noise behind_truth sampled log_loss brier_score",
    draws="loss_deviations",
)


def run_resampling(
    estimator: Estimator,
    load_cells: Callable[[str], pl.DataFrame],
    surveys: SurveyTables,
    cache: ResultCache,
) -> pl.DataFrame:
    """Return the results of every comparison, running the jobs that are not in `cache`."""
    plan = estimator.plan
    compared_fits = [
        (comparison, fit)
        for comparison in plan.study.validation.comparisons
        for fit in select_binary_fits(plan.fits, plan.targets, comparison)
    ]
    labelled_keys: list[tuple[dict[str, str], str]] = []

    def iter_all_jobs() -> Iterator[tuple[str, SplitJob | FoldJob]]:
        for comparison, fit in compared_fits:
            dataset = build_dataset(fit, comparison, load_cells(fit.fit_id), surveys, estimator)
            for name, job in _iter_jobs(comparison, dataset):
                key = cache.register_key(dataset.key, repr({**vars(job), "dataset": None}))
                labels = {"check_name": name, "question": fit.question, "geography": fit.geography}
                labelled_keys.append((labels, key))
                yield key, job

    job_count = sum(_count_jobs(comparison) for comparison, _ in compared_fits)
    jobs = (
        (key, job)
        for key, job in log_progress(iter_all_jobs(), job_count, "validation")
        if cache.find(key) is None
    )
    is_light = job_count * REPEATS_PER_JOB < MIN_FITS_FOR_PROCESSES
    for key, table in run_jobs(run_experiment, jobs, **dict(plan.study.compute), is_light=is_light):
        cache.save(key, table)
    cache.remove_unused()
    tables = (
        add_constant_columns(labels, cache.read(key).get_columns()) for labels, key in labelled_keys
    )
    return concat_with_schema(SCHEMA, tables)


def _iter_jobs(
    comparison: Comparison, dataset: ValidationDataset
) -> Iterator[tuple[str, SplitJob | FoldJob]]:
    """Yield each job of `comparison` with its check name."""
    if isinstance(comparison, CrossValidation):
        for method in dataset.methods:
            yield (
                "cross_validation_respondents",
                FoldJob(dataset, method, comparison.folds, holds_out_areas=False),
            )
            yield (
                "cross_validation_areas",
                FoldJob(dataset, method, comparison.folds, holds_out_areas=True),
            )
    if isinstance(comparison, SplitSample):
        for start in range(0, comparison.repeats, REPEATS_PER_JOB):
            repeats = range(start, min(start + REPEATS_PER_JOB, comparison.repeats))
            yield (
                comparison.name,
                SplitJob(dataset, repeats, sorted(set(comparison.sizes)), comparison.baseline),
            )


def _count_jobs(comparison: Comparison) -> int:
    if isinstance(comparison, SplitSample):
        return -(-comparison.repeats // REPEATS_PER_JOB)
    method_count = 1 + len(comparison.formulas)
    if comparison.paper_models:
        method_count += PAPER_MODEL_COUNT
    # Each method is cross-validated by respondents and by areas.
    return 2 * method_count
