"""Run the dbt project on a study, from any working directory."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.on_run_end import PROBLEMS_MODEL, closing_lines, printed_severities
from mrp_warehouse.publishing import locations
from mrp_warehouse.publishing.staging import lock_output_directory
from mrp_warehouse.utils.console import log_info
from mrp_warehouse.utils.files import write_atomically

PARTIAL_PARSE_FILE = "partial_parse.msgpack"


def build_study(
    study: Path, data_dir: Path | None, out: Path | None, profiles_dir: Path | None
) -> bool:
    """Run `dbt build` on `study`, and return whether it succeeded."""
    _set_environment(study, data_dir, out)
    return _run_dbt([], profiles_dir)


def check_study(study: Path, data_dir: Path | None) -> bool:
    """Build up to the quality gate in a temporary directory, and return whether it passed."""
    printed_severities.insert(0, "info")
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        _set_environment(study, data_dir, Path(temporary_directory))
        has_passed = _run_dbt(["--select", f"+{PROBLEMS_MODEL}"])
    closing_lines[-1:] = [
        f"{study} is ready to build." if has_passed else f"{study} can't be built yet."
    ]
    return has_passed


def _set_environment(study: Path, data_dir: Path | None, out: Path | None) -> None:
    load_study(study)  # Fail on an invalid study before creating the output directory.
    os.environ["MRP_STUDY"] = str(study.absolute())
    os.environ["MRP_DATA_DIR"] = str(
        (data_dir or locations.get_data_directory() or study.parent).absolute()
    )
    os.environ["MRP_OUT"] = str((out or locations.get_output_directory()).absolute())
    lock_output_directory()


def _run_dbt(arguments: list[str], profiles_dir: Path | None = None) -> bool:
    from dbt.cli.main import dbtRunner

    private_directory = locations.ensure_private_directory()
    project_directory = locations.get_project_directory()
    parse_path = private_directory / "target" / PARTIAL_PARSE_FILE
    cache_path = get_parse_cache_path(project_directory)
    is_first_build = not parse_path.exists()
    if is_first_build:
        copy_if_possible(cache_path, parse_path)
    result = dbtRunner().invoke(
        [
            "build", *arguments,
            "--project-dir", str(project_directory),
            "--profiles-dir", str((profiles_dir or project_directory).absolute()),
            "--target-path", str(private_directory / "target"),
            "--log-path", str(private_directory / "logs"),
            "--log-level", "none",
            "--log-level-file", "info",
            "--no-write-json",
            "--no-version-check",
        ]
    )  # fmt: skip
    if is_first_build:
        copy_if_possible(parse_path, cache_path)
    if not result.success and not closing_lines:
        log_directory = private_directory / "logs"
        log_info(f"Error: {result.exception or 'dbt failed'}. Its log is in {log_directory}.")
    return bool(result.success)


def get_parse_cache_path(project: Path) -> Path:
    """Return the path of the user's cached copy of dbt's partial parse file for `project`.

    Parsing takes seconds and is the same for every study. dbt checks the copy against the project's
    files before using it.
    """
    return (
        user_cache_path("mrp-warehouse")
        / hashlib.sha256(bytes(project)).hexdigest()[:16]
        / PARTIAL_PARSE_FILE
    )


def copy_if_possible(source: Path, destination: Path) -> None:
    """Copy `source` to `destination` atomically, ignoring any `OSError`."""
    with suppress(OSError), write_atomically(destination) as temporary:
        shutil.copyfile(source, temporary)
