"""Kills and full disks: the published files are always whole, and the next build recovers."""

import os
import shutil
import signal
import subprocess
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from building import Build, environment, mrpw_build
from forking import CAN_FORK, run_forked

from mrp_warehouse.publishing import staging


def build_ids(out, starter):
    """Reads every published file whole, and returns the builds that they are from."""
    build = Build(0, "", out)
    assert build.table("estimate_draws").equals(starter.table("estimate_draws"))
    assert sorted(path.name for path in out.iterdir()) == [".private", "starter", "starter.duckdb"]
    page = (out / "starter/report.html").read_text()
    assert page.rstrip().endswith("</html>")
    ids = {
        build.table("builds")["build_id"].item(),
        page.split('name="build_id" content="')[1][:32],
    }
    for path in (out / "starter/parquet").iterdir():
        assert (
            pl.read_parquet(path).height
            == pl.read_parquet(starter.out / "starter/parquet" / path.name).height
        )
        ids.add(pl.read_parquet_metadata(path)["build_id"])
    return ids


def die_at(module_name, name, fatal_call):
    module = import_module(f"mrp_warehouse.{module_name}")
    original, calls = getattr(module, name), count(1)

    def die_first(*arguments):
        if next(calls) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments)

    setattr(module, name, die_first)


WORKING = {
    "reading": ("dbt.raw_tables", "read_columns", 2),
    "between two fits": ("estimation.fits", "run_job", 2),
    "between two saved draws": ("estimation.predictions", "summarise", 2),
}
PUBLISHING = {
    "writing tables": ("publishing.database", "_copy_mart", 5),
    "before the first swap": ("publishing.staging", "move_atomically", 1),
    "between two swaps": ("publishing.staging", "move_atomically", 9),
}


def kill_at(phase, folder):
    if not CAN_FORK:
        pytest.skip("builds are only killed where they can be forked")
    given = ["build", "study.yml"], environment(), folder
    code, console = run_forked("mrpw", *given, prepare=partial(die_at, *phase))
    assert code == -signal.SIGKILL, console


def test_a_build_that_is_killed_at_work_changes_nothing_and_the_next_recovers(starter, copy):
    out = copy / "warehouse"
    before = build_ids(out, starter)
    shutil.rmtree(out / ".private")
    for name, phase in WORKING.items():
        kill_at(phase, copy)
        assert build_ids(out, starter) == before, name
    assert mrpw_build(copy / "study.yml", out).succeeded().table("fits")["reused"].all()
    assert len(build_ids(out, starter) - before) == 1


@pytest.mark.parametrize("name", PUBLISHING)
def test_a_build_that_is_killed_as_it_publishes_leaves_whole_files(starter, copy, name):
    out = copy / "warehouse"
    [before] = build_ids(out, starter)
    kill_at(PUBLISHING[name], copy)
    assert len(build_ids(out, starter)) == 1 + (name == "between two swaps")
    assert Build(0, "", out).table("builds")["build_id"].item() == before
    mrpw_build(copy / "study.yml", out).succeeded()
    [after] = build_ids(out, starter)
    assert after != before


def test_an_interrupted_swap_is_finished_by_the_next_run(tmp_path, monkeypatch):
    stage = staging.create_staging_directory(tmp_path)
    (stage / "s").mkdir()
    for name in ("s/a.parquet", "s/b.parquet", "s.duckdb"):
        (stage / name).write_text("new")
    (tmp_path / "s.duckdb").write_text("old")

    def die_at_the_second_file(source, destination, move=staging.move_atomically):
        if (tmp_path / "s").exists():
            raise KeyboardInterrupt
        move(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(staging, "move_atomically", die_at_the_second_file)
        with pytest.raises(KeyboardInterrupt):
            staging.commit_staged_files(tmp_path, [])
    assert (tmp_path / "s.duckdb").read_text() == "old"
    staging.finish_interrupted_commit(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.*") if path.is_file()] == ["new"] * 3


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]
    if (
        not shutil.which("mount")
        or subprocess.run(mounting, capture_output=True, check=False).returncode
    ):
        pytest.skip("a small disk can't be mounted here")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_full_disk_fails_the_build_and_spoils_nothing(starter, copy, small_disk):
    out = small_disk / "warehouse"
    before = mrpw_build(copy / "study.yml", out).succeeded().table("builds")["build_id"].item()
    for free in (6_000_000, 0):
        # Without the private folder, the build has nothing of its own to clear away for room.
        shutil.rmtree(out / ".private")
        with Path(small_disk, "filler").open("ab") as filler:
            os.posix_fallocate(
                filler.fileno(), filler.tell(), shutil.disk_usage(small_disk).free - free
            )
        failed = mrpw_build(copy / "study.yml", out)
        assert failed.code == 1
        assert failed.line_with("Error", "No space left on device")
        assert "Traceback" not in failed.console
        assert build_ids(out, starter) == {before}
    (small_disk / "filler").unlink()
    mrpw_build(copy / "study.yml", out).succeeded()
    assert build_ids(out, starter) != {before}
