"""Number the distinct combinations of columns, in an order that the rows' order can't change."""

from collections.abc import Sequence

import numpy as np
import polars as pl

Level = tuple[str, ...]


def format_levels(values: pl.Series) -> pl.Series:
    """Return `values` as strings, so that the integer 2016 and the float 2016.0 both give
    "2016"."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def encode_levels(values: pl.Series) -> pl.Series:
    """Return `values` as a sorted Enum, which is much faster to repeat and to group by."""
    if isinstance(values.dtype, pl.Enum) and values.dtype.categories.is_sorted():
        return values
    text = values.cast(pl.String)
    return text.cast(pl.Enum(text.drop_nulls().unique().sort()))


def factorize_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct values of non-negative `keys`, and each key's index in them."""
    if len(keys) == 0 or keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    is_present = np.zeros(keys.max() + 1, dtype=bool)
    is_present[keys] = True
    dtype = np.int32 if keys.dtype == np.int32 else np.int64
    return np.flatnonzero(is_present), (np.cumsum(is_present, dtype=dtype) - 1)[keys]


def find_representative_rows(codes: np.ndarray) -> np.ndarray:
    """Return, for each code from 0 up, the index of one row that has it. Code -1 is ignored."""
    rows = np.zeros(codes.max(initial=-1) + 2, dtype=np.int64)
    rows[codes] = np.arange(len(codes))
    return rows[:-1]


class Grouper:
    """Groups one table by any of its columns, and encodes each column only once."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self._encoded: dict[str, np.ndarray] = {}

    def get_codes(self, columns: Sequence[str]) -> np.ndarray:
        """Return each row's group index, or -1 where one of `columns` is null."""
        if not columns:
            return np.zeros(self.table.height, dtype=np.int64)
        codes = self._column_codes(columns[0])
        for column in columns[1:]:
            inner = self._column_codes(column)
            keys = codes * (inner.max(initial=0) + 1) + inner + 1
            keys[(codes < 0) | (inner < 0)] = 0
            present, codes = factorize_keys(keys)
            if 0 in present[:1]:
                codes -= 1  # Key 0 marks the rows with a null.
        return codes

    def get_codes_and_levels(self, columns: Sequence[str]) -> tuple[np.ndarray, list[Level]]:
        """Return each row's group index, and each group's values as text."""
        codes = self.get_codes(columns)
        if not columns:
            return codes, [()]
        rows = find_representative_rows(codes)
        texts = [format_levels(self.table[column].gather(rows)).to_list() for column in columns]
        return codes, list(zip(*texts, strict=True))

    def _column_codes(self, column: str) -> np.ndarray:
        if column not in self._encoded:
            values = self.table[column]
            codes = values.rank("dense") if values.dtype.is_numeric() else encode_levels(values)
            numbers = codes.to_physical().to_numpy()
            shifted = np.nan_to_num(numbers, nan=-1).astype(np.int64) + 1
            # Levels that don't occur leave no gaps.
            self._encoded[column] = factorize_keys(np.append(shifted, 0))[1][:-1] - 1
        return self._encoded[column]
