"""The paths that a build reads and writes, from environment variables."""

import os
from pathlib import Path

from mrp_warehouse.errors import InputError, format_values

PRIVATE_DIRECTORY = ".private"
BUILD_FILE = "mrpw_build.duckdb"
LOCK_FILE = "build.lock"


def get_study_path() -> Path | None:
    """Return the study file that MRP_STUDY names, if it is set."""
    return _get_environment_path("MRP_STUDY")


def get_data_directory() -> Path | None:
    """Return the directory that MRP_DATA_DIR names, if it is set."""
    return _get_environment_path("MRP_DATA_DIR")


def get_output_directory() -> Path:
    """Return the directory that MRP_OUT names, or else `warehouse` in the working directory."""
    return _get_environment_path("MRP_OUT") or Path("warehouse").absolute()


def ensure_private_directory() -> Path:
    """Return the private directory under the output directory, creating it if needed.

    It holds respondents' rows, so only its owner may read it, and git ignores it.
    """
    directory = get_output_directory() / PRIVATE_DIRECTORY
    gitignore = directory / ".gitignore"
    names = sorted(path.name for path in directory.glob("*") if path != gitignore)
    if gitignore.is_file() and gitignore.read_bytes().split() == [b"*"]:
        return directory
    if names and LOCK_FILE not in names:
        raise InputError(
            f"{directory} holds {format_values(names)} and was not created "
            "by a build, which deletes "
            "files in it. Move it, or choose another output directory (--out, MRP_OUT)."
        )
    directory.parent.mkdir(parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, exist_ok=True)
    gitignore.write_text("*\n")
    return directory


def get_cache_directory(kind: str, study_name: str) -> Path:
    """Return the directory of a study's cached results of one `kind`, such as `fits`."""
    return ensure_private_directory() / kind / study_name


def get_project_directory() -> Path:
    """Return the dbt project's directory: in the package if installed, or else the checkout."""
    package = Path(__file__).parents[1]
    return package / "dbt_project" if (package / "dbt_project").is_dir() else package.parents[1]


def _get_environment_path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
