"""Run Great Expectations in a worker process, so that its slow import overlaps with SQL."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import polars as pl

from mrp_warehouse.checks.suites import Suite
from mrp_warehouse.checks.validation import preload_great_expectations, validate_suites
from mrp_warehouse.utils.workers import create_process_pool


@cache
def start_worker() -> Any:
    """Start and return the executor, which is a thread if this process has done the import."""
    executor = (
        ThreadPoolExecutor(1) if "great_expectations" in sys.modules else create_process_pool(1)
    )
    executor.submit(preload_great_expectations)
    return executor


def validate_in_worker(suites: list[Suite]) -> pl.DataFrame:
    """Return the results of `suites`, and stop the worker."""
    try:
        results: pl.DataFrame = start_worker().submit(validate_suites, suites).result()
    finally:
        stop_worker()
    return results


def stop_worker() -> None:
    """Shut the worker down, if it was started."""
    if start_worker.cache_info().currsize:
        # The worker takes most of a second to exit, and nothing depends on that.
        start_worker().shutdown(wait=False)
        start_worker.cache_clear()
