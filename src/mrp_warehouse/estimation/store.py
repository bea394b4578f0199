"""Saved fits, keyed by the content of their data, their model and the engine's source."""

import hashlib
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl

from mrp_warehouse import formula, inference
from mrp_warehouse.errors import InputError
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.utils.files import hash_files


@cache
def _get_engine_version() -> bytes:
    libraries = [version(name) for name in ("numpy", "polars", "nutpie")]
    directories = [Path(str(package.__file__)).parent for package in (formula, inference)]
    sources = (path for directory in directories for path in directory.rglob("*.py"))
    return repr([libraries, hash_files(sources)]).encode()


def hash_content(*parts: str | np.ndarray | pl.DataFrame | None) -> str:
    """Return a hash of `parts` and of the inference engine's version."""
    digest = hashlib.sha256(_get_engine_version())
    content: bytes | memoryview
    for part in parts:
        if isinstance(part, pl.DataFrame):
            content = str(part.schema).encode() + part.hash_rows(seed=0).to_numpy().tobytes()
        elif isinstance(part, np.ndarray):
            content = np.ascontiguousarray(part).data
        else:
            content = str(part).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


class FitStore:
    """A directory of saved fits, one file for each key."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_path(self, key: str) -> Path:
        """Return the path of the fit with `key`."""
        return self.directory / f"{key}.npz"

    def save(self, keys: Iterable[str], fits: Iterable[Fit]) -> None:
        """Save each of `fits` under its key. `fits` may be shorter than `keys`."""
        for fit, key in zip(fits, keys, strict=False):
            fit.save(self.get_path(key))

    def find(self, key: str) -> Fit | None:
        """Return the fit with `key`, or None if its file is missing or corrupt."""
        try:
            return Fit.load(self.get_path(key))
        except InputError:
            return None


def remove_unused_files(directory: Path, keys: Collection[str]) -> None:
    """Delete the files in `directory` whose stems are not in `keys`."""
    for path in directory.iterdir() if directory.is_dir() else ():
        if path.stem not in keys:
            path.unlink()
