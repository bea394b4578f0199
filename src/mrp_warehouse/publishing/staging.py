"""Move a finished build's files into the output directory, with recovery after a crash.

Files are written under `.private/staged`. A manifest then marks them as complete, and they are
renamed to their destinations one by one, with the database last. If the process dies after writing
the manifest, the next build finishes the renaming, unless a destination has been modified since.
"""

import json
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mrp_warehouse.publishing.locations import (
    LOCK_FILE,
    PRIVATE_DIRECTORY,
    ensure_private_directory,
    get_output_directory,
)
from mrp_warehouse.utils.console import log_info
from mrp_warehouse.utils.files import (
    get_file_signature,
    move_atomically,
    sync_file,
    write_atomically,
)

MANIFEST_FILE = "ready.json"

_locks: dict[Path, FileLock] = {}


def lock_output_directory() -> None:
    """Lock the output directory, waiting for any other build, and finish an interrupted commit.

    The lock is released when the process exits, even if it is killed.
    """
    path = ensure_private_directory() / LOCK_FILE
    if path not in _locks:
        _locks[path] = FileLock(path, thread_local=False)
        try:
            _locks[path].acquire(timeout=0)
        except Timeout:
            log_info(f"Waiting for another build in {get_output_directory()}")
            _locks[path].acquire()
        finish_interrupted_commit(get_output_directory())


def holds_output_directory() -> bool:
    """Return whether this process has locked an output directory, and so will publish files."""
    return bool(_locks)


def create_staging_directory(output_directory: Path) -> Path:
    """Return a new, empty staging directory, after finishing any interrupted commit."""
    finish_interrupted_commit(output_directory)
    staging_directory = _get_staging_directory(output_directory)
    staging_directory.mkdir(parents=True)
    return staging_directory


def commit_staged_files(output_directory: Path, outdated_names: list[str]) -> None:
    """Move the staged files into `output_directory`.

    Args:
        outdated_names: Files of earlier builds, relative to `output_directory`. They are removed
            unless this build has staged a file of the same name.
    """
    staging_directory = _get_staging_directory(output_directory)
    files = [path for path in staging_directory.rglob("*") if path.is_file()]
    for path in files:
        sync_file(path)
    # The database is the only file at the top level, so it sorts last.
    names = sorted(
        (path.relative_to(staging_directory).as_posix() for path in files),
        key=lambda name: "/" not in name,
    )
    signatures = {
        name: get_file_signature(output_directory / name)
        for name in [*names, *outdated_names]
        if (output_directory / name).exists()
    }
    manifest = {
        "move": names,
        "remove": sorted({*outdated_names} - {*names}),
        "signatures": signatures,
    }
    with write_atomically(staging_directory / MANIFEST_FILE) as temporary_path:
        temporary_path.write_text(json.dumps(manifest))
    _apply_manifest(output_directory, manifest)
    shutil.rmtree(staging_directory, ignore_errors=True)


def finish_interrupted_commit(output_directory: Path) -> None:
    """Apply a leftover manifest if no destination has changed, and delete the staged files."""
    staging_directory = _get_staging_directory(output_directory)
    if (staging_directory / MANIFEST_FILE).exists():
        manifest = json.loads((staging_directory / MANIFEST_FILE).read_text())
        pending_names = [
            *manifest["remove"],
            *(name for name in manifest["move"] if (staging_directory / name).exists()),
        ]
        signatures = manifest.get("signatures", {})
        if all(
            get_file_signature(output_directory / name) == signatures.get(name)
            for name in pending_names
            if (output_directory / name).exists()
        ):
            _apply_manifest(output_directory, manifest)
    shutil.rmtree(staging_directory, ignore_errors=True)


def _get_staging_directory(output_directory: Path) -> Path:
    return output_directory / PRIVATE_DIRECTORY / "staged"


def _apply_manifest(output_directory: Path, manifest: dict[str, Any]) -> None:
    staging_directory = _get_staging_directory(output_directory)
    for name in manifest["remove"]:
        (output_directory / name).unlink(missing_ok=True)
    for name in manifest["move"]:
        if (staging_directory / name).exists():
            move_atomically(staging_directory / name, output_directory / name)
