"""Check that a build replaces or removes only files that a build wrote.

Every published file carries its `build_id`, so ownership is read from the file itself. That holds
for the output of earlier releases, and after `.private` has been deleted.
"""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from mrp_warehouse.errors import InputError

HEADER_BYTES = 1024
BUILD_ID_HEADERS = {
    ".html": re.compile(rb'<meta name="build_id" content="\w+">'),
    ".geojson": re.compile(rb'^\{"type": "FeatureCollection", "build_id": "\w+"'),
}


def has_build_id(path: Path) -> bool:
    """Return whether `path` is a Parquet file, GeoJSON file or report that a build wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if path.suffix != ".parquet":
            return bool(BUILD_ID_HEADERS[path.suffix].search(file.read(HEADER_BYTES)))
        try:
            return b"build_id" in (parquet.read_metadata(file).metadata or {})
        except (pa.ArrowException, OSError):
            return False


def is_input(path: Path, input_paths: Collection[Path]) -> bool:
    """Return whether `path` is one of `input_paths`, also through a link."""
    return path.exists() and any(map(path.samefile, filter(Path.exists, input_paths)))


def validate_destinations(destinations: Iterable[Path], input_paths: Collection[Path]) -> None:
    """Raise InputError if writing one of `destinations` would destroy an input or a user's file.

    The contents of a database are checked by `attach_previous_database`.
    """
    for path in destinations:
        parent = next(parent for parent in path.parents if os.path.lexists(parent))
        if not parent.is_dir():
            raise build_conflict_error(parent, "is not a directory")
        if is_input(path, input_paths):
            raise build_conflict_error(path, "is an input of the study")
        is_database = path.suffix == ".duckdb" and path.is_file()
        if os.path.lexists(path) and not (is_database or has_build_id(path)):
            raise build_conflict_error(path, "has no `build_id`, so no build wrote it")


def build_conflict_error(path: Path, reason: str) -> InputError:
    """Return the error for a `path` that must not be replaced. `reason` is a verb phrase."""
    return InputError(
        f"{path} {reason}, and publishing would replace it. Move it, or choose another output "
        "directory (--out, MRP_OUT) or study `name`."
    )
