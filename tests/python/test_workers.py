"""Where jobs run."""

import os

import pytest

from mrp_warehouse.utils import workers


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.delenv("MRP_WORKERS", raising=False)
    monkeypatch.delenv("MRP_DASK_SCHEDULER", raising=False)
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: 2)


def jobs_run_here(count, **options):
    results = dict(workers.run_jobs(lambda job: (job, os.getpid()), range(count), **options))
    assert sorted(results) == list(range(count))
    return [job for job, process in results.items() if process == os.getpid()]


def test_light_work_and_a_lone_job_start_no_process(monkeypatch):
    monkeypatch.setattr(workers, "SLOW_JOB_SECONDS", float("inf"))
    assert jobs_run_here(4, is_light=True) == [0, 1, 2, 3]
    assert jobs_run_here(1) == [0]


def test_light_work_moves_to_processes_after_a_slow_job(monkeypatch):
    monkeypatch.setattr(workers, "SLOW_JOB_SECONDS", -1)
    assert jobs_run_here(4, is_light=True) == [0]
    assert jobs_run_here(2, is_light=True) == [0, 1]
    assert jobs_run_here(4, is_light=True, workers=1) == [0, 1, 2, 3]
