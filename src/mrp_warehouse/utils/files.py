"""Atomic file writes, and signatures and hashes that detect changed files."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


def get_file_signature(path: Path) -> str:
    """Return the inode, size and times of `path`. They change even if an edit is reverted."""
    stat = path.stat()
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def hash_files(paths: Iterable[Path]) -> str:
    """Return one SHA-256 hex digest of the contents of `paths`, in sorted path order."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def sync_file(path: Path) -> None:
    """Force the contents of `path` to disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def move_atomically(source: Path, destination: Path) -> None:
    """Sync `source` to disk and atomically rename it to `destination`."""
    sync_file(source)
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


@contextmanager
def write_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary path, which atomically replaces `destination` if the block succeeds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = destination.with_name(f".{uuid4().hex}.partial")
    try:
        yield temporary_path
        move_atomically(temporary_path, destination)
    finally:
        temporary_path.unlink(missing_ok=True)
