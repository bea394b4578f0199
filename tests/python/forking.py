"""Run a command in a fork of a process that has loaded the libraries, which is most of a small
build's time. Every run still has its own process, environment and copy of the package."""

import atexit
import multiprocessing
import os
import sys
from functools import cache
from importlib.metadata import entry_points
from multiprocessing import forkserver
from tempfile import TemporaryDirectory
from unittest.mock import patch

CAN_FORK = sys.platform == "linux"


@cache
def _context():
    forkserver.set_forkserver_preload(["warm"])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path), OPENBLAS_NUM_THREADS="1"):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def run_forked(command, arguments, environment, folder, prepare=None):
    """Returns the exit code, and all that was printed. `prepare` is called first, in the fork."""
    with TemporaryDirectory() as scratch:
        log = os.path.join(scratch, "console")
        given = command, arguments, environment, folder, log, prepare
        process = _context().Process(target=_main, args=given)
        process.start()
        process.join()
        with open(log, encoding="utf-8") as console:
            return process.exitcode, console.read()


def _main(command, arguments, environment, folder, log, prepare):
    assert "warm" in sys.modules, "warm.py could not be imported"
    console = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(console, 1)
    os.dup2(console, 2)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = [command, *arguments]
    multiprocessing.set_start_method("spawn", force=True)
    [script] = entry_points(group="console_scripts", name=command)
    if prepare:
        prepare()
    try:
        sys.exit(script.load()())
    finally:
        sys.stdout.flush()
        atexit._run_exitfuncs()
