"""A disk cache of tables, keyed by their inputs, so that a rebuild can reuse them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import polars as pl

from mrp_warehouse.estimation.store import hash_content, remove_unused_files
from mrp_warehouse.utils.files import hash_files, write_atomically


def hash_tables(*tables: pl.DataFrame) -> str:
    """Return a hash of `tables` that is independent of row order."""
    return repr([(table.height, table.hash_rows(seed=0).sum()) for table in tables])


@cache
def hash_library_source() -> str:
    """Return a hash of this package's Python source files."""
    return hash_files(Path(__file__).parents[1].rglob("*.py"))


class ResultCache:
    """A directory of cached tables, which records the keys that this build uses."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._used_keys = set[str]()

    def register_key(self, *key_parts: str) -> str:
        """Return the key for `key_parts` and the library's source, and mark it as used."""
        key = hash_content(hash_library_source(), *key_parts)
        self._used_keys.add(key)
        return key

    def read(self, key: str) -> pl.DataFrame:
        """Return the table that is saved under `key`."""
        return pl.read_ipc((self._directory / f"{key}.arrow").read_bytes())

    def find(self, key: str) -> pl.DataFrame | None:
        """Return the table under `key`, or None if its file is missing or corrupt."""
        try:
            return self.read(key)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None

    def save(self, key: str, table: pl.DataFrame) -> pl.DataFrame:
        """Write `table` atomically under `key`, and return it."""
        with write_atomically(self._directory / f"{key}.arrow") as temporary:
            table.write_ipc(temporary)
        return table

    def get_or_compute(
        self, key_parts: list[str], compute: Callable[[], pl.DataFrame]
    ) -> pl.DataFrame:
        """Return the cached table for `key_parts`, calling `compute` on a cache miss."""
        key = self.register_key(*key_parts)
        cached = self.find(key)
        return self.save(key, compute()) if cached is None else cached

    def remove_unused(self) -> None:
        """Delete the files whose keys this instance has not used."""
        remove_unused_files(self._directory, self._used_keys)
