"""Run independent jobs in this process, in local worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

import loky

from mrp_warehouse.errors import InputError

Result = TypeVar("Result")
CONNECT_TIMEOUT_SECONDS = 20
SLOW_JOB_SECONDS = 4
MAX_THREADS = 4
PARENT_POLL_SECONDS = 0.2
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)


def run_jobs(
    function: Callable[[Any], Result],
    jobs: Iterable[Any],
    workers: int | None = None,
    scheduler: str | None = None,
    is_light: bool = False,
) -> Iterator[Result]:
    """Yield `function(job)` for each of `jobs`, in order of completion.

    Args:
        workers: The number of local processes; by default one per core. MRP_WORKERS overrides it.
        scheduler: The address of a Dask scheduler. MRP_DASK_SCHEDULER overrides it.
        is_light: Whether the jobs are expected to be too short to justify starting processes.
            Unless workers or a scheduler are set, they then run in this process until one is slow.
    """
    scheduler = resolve_scheduler(scheduler)
    worker_count = _get_worker_override() or workers
    remaining_jobs = iter(jobs)
    if is_light and not (scheduler or worker_count):
        yield from _run_until_slow(function, remaining_jobs)
    worker_count = worker_count or loky.cpu_count()
    job_count, remaining_jobs = _peek_job_count(remaining_jobs, 2)
    if not job_count or (not scheduler and min(worker_count, job_count) == 1):
        yield from map(function, remaining_jobs)
        return
    executor_context = (
        _open_dask_executor(scheduler) if scheduler else _open_local_executor(worker_count)
    )
    with executor_context as (executor, concurrency):
        # Limit the number of submitted jobs, to bound the memory that their inputs use.
        pending: set[Future[Result]] = {
            executor.submit(function, job) for job in islice(remaining_jobs, concurrency + 1)
        }
        while pending:
            done, pending = wait(pending, return_when=FIRST_COMPLETED)
            pending |= {executor.submit(function, job) for job in islice(remaining_jobs, len(done))}
            while done:
                yield done.pop().result()


def _run_until_slow(function: Callable[[Any], Result], jobs: Iterator[Any]) -> Iterator[Result]:
    """Run `jobs` in this process, and stop after the first slow one."""
    for job in jobs:
        start_time = time.monotonic()
        yield function(job)
        if time.monotonic() - start_time > SLOW_JOB_SECONDS:
            return


def _peek_job_count(jobs: Iterator[Any], max_count: int) -> tuple[int, Iterator[Any]]:
    """Return the number of jobs, up to `max_count`, and an iterator over all of them."""
    first_jobs = list(islice(jobs, max_count))
    return len(first_jobs), chain(iter(first_jobs), jobs)


def resolve_scheduler(study_scheduler: str | None) -> str | None:
    """Return the Dask scheduler's address: MRP_DASK_SCHEDULER, or else `study_scheduler`."""
    return os.environ.get("MRP_DASK_SCHEDULER") or study_scheduler


def map_in_threads(function: Callable[[Any], Result], jobs: Iterable[Any]) -> Iterator[Result]:
    """Yield `function(job)` in input order, for work on shared arrays that releases the GIL."""
    thread_count = min(_get_worker_override() or loky.cpu_count(), MAX_THREADS)
    with ThreadPoolExecutor(thread_count) as pool:
        futures: deque[Future[Result]] = deque()
        for job in jobs:
            futures.append(pool.submit(function, job))
            if len(futures) > thread_count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()


def create_process_pool(worker_count: int) -> Any:
    """Return a loky pool of single-threaded workers, which exit when this process does."""
    # After Ctrl-C, the resource tracker would warn about each leaked lock of the pool.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    return loky.ProcessPoolExecutor(
        worker_count,
        initializer=_exit_with_parent,
        initargs=(os.getpid(),),
        env=SINGLE_THREAD_ENVIRONMENT,
    )


def _exit_with_parent(parent_pid: int) -> None:
    """Make this worker ignore SIGINT and exit with its parent, even if the parent is killed."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid or os.name == "nt":
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=poll_parent, daemon=True).start()


def _get_worker_override() -> int | None:
    """Return the value of MRP_WORKERS, or None if it is not set."""
    value = os.environ.get("MRP_WORKERS")
    if value and not (value.isdecimal() and int(value) > 0):
        raise InputError(f"MRP_WORKERS must be a whole number from 1 up, not '{value}'.")
    return int(value) if value else None


@contextmanager
def _open_local_executor(worker_count: int) -> Iterator[tuple[Executor, int]]:
    """Yield a local process pool and its number of workers."""
    pool = create_process_pool(worker_count)
    try:
        yield pool, worker_count
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


@contextmanager
def _open_dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """Yield an executor for the Dask scheduler at `address`, and its number of threads."""
    try:
        from distributed import Client

        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except ImportError:
        raise InputError(
            "A Dask scheduler needs the `dask` extra: pip install '.[dask]'."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
