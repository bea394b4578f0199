"""Read R data frames: factors, dates, and the value labels of haven and similar packages."""

import math
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.readers.archives import open_decompressed
from mrp_warehouse.readers.formats import build_encoding_error
from mrp_warehouse.readers.headers import Header
from mrp_warehouse.readers.metadata import MISSING_TAGS, MissingCode, TableMetadata
from mrp_warehouse.readers.r_objects import RVector, parse_r_object
from mrp_warehouse.readers.text_conversion import cast_to_text
from mrp_warehouse.utils.files import get_file_signature

SECONDS_PER_HALF_HOUR = 1800
SECONDS_AT_NOON = 43_200

_frame_cache: dict[tuple[str, str, str | None], dict[str, RVector]] = {}
"""An R file has no separate header, so its data frames are cached until their columns are read."""


def read_metadata(metadata: TableMetadata, expected_columns: Collection[str]) -> TableMetadata:
    """Return `metadata` with the data frame that fits `expected_columns` best, and its labels."""
    frames = _load_frames(metadata)
    _frame_cache[_get_cache_key(metadata)] = frames
    if not frames:
        raise InputError(f"{metadata.path} holds no data frame. Convert it with as.data.frame().")
    if metadata.sheet and metadata.sheet not in frames:
        hint = format_suggestion(metadata.sheet, frames) or f" It has {format_values(frames)}."
        raise InputError(f"{metadata.path} has no data frame '{metadata.sheet}'.{hint}")
    scores = {
        name: Header(frame.get_strings("names")).score(expected_columns)[0]
        for name, frame in frames.items()
        if metadata.sheet in (None, name)
    }
    best_name, *tied_names = (
        name for name, score in scores.items() if score == max(scores.values())
    )
    if tied_names:
        names = format_values([best_name, *tied_names])
        raise InputError(f"{metadata.path} has the data frames {names}. Choose one with `sheet`.")
    items = frames[best_name].get_items()
    columns = [(name, column) for name, column in items if _is_scalar_column(column)]
    return add_labels(metadata, dict(columns)).model_copy(
        update={
            "sheet": best_name,
            "columns": [name for name, _ in columns],
            "nested_columns": [name for name, column in items if not _is_scalar_column(column)],
        }
    )


def read_text_columns(metadata: TableMetadata, columns: list[str]) -> pl.DataFrame:
    """Return `columns` as text, from the data frame that `metadata.sheet` names."""
    frame = dict(_load_frames(metadata)[metadata.sheet or ""].get_items())
    for name in columns:
        if name not in metadata.unused_columns:
            _validate_column(metadata, name, frame[name])
    return pl.DataFrame({name: _convert_to_text(frame[name]) for name in columns})


def _validate_column(metadata: TableMetadata, name: str, column: RVector) -> None:
    # rdata leaves a string as bytes if it can't decode it.
    strings = column.attributes.get("levels", column).values
    if isinstance(strings, np.ndarray) and strings.dtype == object:
        for value in strings:
            if isinstance(value, bytes):
                raise build_encoding_error(metadata, name, value)
    if _is_midnight_in_other_zone(column):
        raise InputError(
            f"{metadata.path}, column '{name}': its times have no time zone, and look like "
            "midnights in a zone east of this machine's, so their dates would be a day early. "
            "Set the environment variable TZ to the zone that the file was saved in, or "
            "convert the column with as.Date() in R."
        )


def add_labels(metadata: TableMetadata, columns: Mapping[str, RVector]) -> TableMetadata:
    """Return `metadata` with the value labels and missing codes in the attributes of `columns`."""
    labels = {}
    missing_codes: dict[str, list[MissingCode]] = {}
    for name, column in columns.items():
        # `value.labels` is the attribute that the foreign package writes.
        codes = column.attributes.get("labels") or column.attributes.get("value.labels")
        if codes and _is_scalar_column(codes) and not column.has_class("factor"):
            pairs = zip(_convert_to_text(codes), codes.get_strings("names"), strict=False)
            labels[name] = {code: label for code, label in pairs if code}
        if "na_values" in column.attributes:
            missing_codes[name] = _convert_to_text(column.attributes["na_values"]).to_list()
        if "na_range" in column.attributes:
            bounds = build_missing_range(*column.attributes["na_range"].values)
            missing_codes[name] = [*missing_codes.get(name, []), bounds]
    update = {
        "value_labels": labels,
        "missing_codes": missing_codes,
        "has_missing_letters": bool(labels),
    }
    return metadata.model_copy(update=update)


def build_missing_range(low: float, high: float) -> MissingCode:
    """Return the bounds of a range of missing codes, with None for an infinite bound."""
    return float(low) if math.isfinite(low) else None, float(high) if math.isfinite(high) else None


def _is_scalar_column(column: RVector) -> bool:
    """Return whether `column` has one value per row, as a one-column matrix from scale() does."""
    if isinstance(column.values, list):
        return column.has_class("POSIXlt")
    return all(size == "1" for size in column.get_strings("dim")[1:])


def _convert_to_text(column: RVector) -> pl.Series:
    """Format `column` as R prints it. Other classes, such as Hmisc's `labelled`, are ignored."""
    if column.has_class("POSIXlt"):
        return cast_to_text(_combine_time_fields(column).to_frame()).to_series()
    array = np.asarray(column.values)
    if array.dtype == object:
        return pl.Series([None if text is None else str(text) for text in array], dtype=pl.String)
    array = array.astype(array.dtype.newbyteorder("="))
    if column.has_class("integer64"):
        integers = pl.Series(array.view(np.int64))
        return integers.replace(np.iinfo(np.int64).min, None).cast(pl.String)
    series = _convert_to_series(column)
    if column.has_class("factor"):
        series = _convert_to_text(column.attributes["levels"]).gather(series.cast(pl.Int32) - 1)
    elif column.has_class("Date"):
        series = series.cast(pl.Int32, strict=False).cast(pl.Date)
    elif column.has_class("POSIXct"):
        series = _convert_to_wall_clock(series, next(iter(column.get_strings("tzone")), ""))
    return cast_to_text(series.to_frame()).to_series().fill_null(_extract_missing_tags(array))


def _convert_to_series(column: RVector) -> pl.Series:
    array = np.asarray(column.values)
    series = pl.Series(array.astype(array.dtype.newbyteorder("=")), nan_to_null=True)
    return series.set(pl.Series(np.ma.getmaskarray(column.values)), None)


def _convert_to_wall_clock(seconds: pl.Series, time_zone: str) -> pl.Series:
    """Convert Unix times to `time_zone`. If that is empty, use the local zone, as R does."""
    seconds = seconds.cast(pl.Float64).floor().cast(pl.Int64, strict=False)
    if time_zone:
        return (seconds * 1000).cast(pl.Datetime("ms", time_zone))
    local_times = {value: datetime.fromtimestamp(value) for value in seconds.drop_nulls().unique()}
    return seconds.replace_strict(local_times, default=None, return_dtype=pl.Datetime("us"))


def _is_midnight_in_other_zone(column: RVector) -> bool:
    """Return whether a POSIXct without a zone has the same local evening hour on several days."""
    if not column.has_class("POSIXct") or any(column.get_strings("tzone")[:1]):
        return False
    timestamps = _convert_to_wall_clock(_convert_to_series(column), "").drop_nulls().unique()
    seconds = timestamps.dt.time().cast(pl.Int64).unique().to_numpy() // 10**9
    if timestamps.dt.date().n_unique() < 2 or (seconds % SECONDS_PER_HALF_HOUR).any():
        return False
    # Daylight saving time moves it by an hour.
    return bool(seconds.min() > SECONDS_AT_NOON and np.ptp(seconds) <= 2 * SECONDS_PER_HALF_HOUR)


def _combine_time_fields(column: RVector) -> pl.Series:
    """Convert a POSIXlt, which is a list of calendar fields, to timestamps."""
    second, minute, hour, day, month, year = (
        _convert_to_series(vector).cast(pl.Int32) for vector in column.values[:6]
    )
    return pl.select(pl.datetime(year + 1900, month + 1, day, hour, minute, second)).to_series()


def _extract_missing_tags(array: np.ndarray) -> pl.Series:
    """haven stores the tag of a missing value, such as `.a`, in the fifth byte of a NaN."""
    numbers = array.astype(np.float64)
    tag_bytes = pl.Series(np.where(np.isnan(numbers), (numbers.view(np.uint64) >> 32) & 0xFF, 0))
    tags = {ord(tag[1]): tag for tag in MISSING_TAGS}
    return tag_bytes.replace_strict(tags, default=None, return_dtype=pl.String)


def _get_cache_key(metadata: TableMetadata) -> tuple[str, str, str | None]:
    return get_file_signature(metadata.path), metadata.name, metadata.encoding


def _load_frames(metadata: TableMetadata) -> dict[str, RVector]:
    """Return the file's data frames by name. A cache hit removes the entry from the cache."""
    cached = _frame_cache.pop(_get_cache_key(metadata), None)
    if cached is not None:
        return cached
    with open_decompressed(metadata) as stream:
        return dict(_find_frames(parse_r_object(stream.read(), metadata.encoding), ()))


def _find_frames(vector: RVector, names: tuple[str, ...]) -> Iterator[tuple[str, RVector]]:
    """Yield each data frame with its R expression, such as `polls$june`."""
    if vector.has_class("data.frame"):
        yield "$".join(names), vector
    else:
        for name, element in vector.get_items():
            yield from _find_frames(element, (*names, name))
