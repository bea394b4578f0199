"""Read Parquet and Feather files, including the value labels that R stores in them."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from mrp_warehouse import limits
from mrp_warehouse.readers import r_files
from mrp_warehouse.readers.archives import open_local_file
from mrp_warehouse.readers.formats import ARROW_FORMATS
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.r_objects import parse_r_object
from mrp_warehouse.readers.text_conversion import cast_to_text

EXTENSION_NAME, EXTENSION_METADATA = b"ARROW:extension:name", b"ARROW:extension:metadata"


def read_metadata(metadata: TableMetadata, expected_columns: Collection[str]) -> TableMetadata:
    """Return `metadata` with the file's columns and their serialized R attributes."""
    with open_local_file(metadata) as path:
        dataset = _open_dataset(path)
        limits.check_limit(metadata.most_rows, dataset.count_rows(), f"Rows in {metadata.path}")
        field_metadata = {field.name: field.metadata or {} for field in dataset.schema}
    r_types = {
        name: properties[EXTENSION_METADATA]
        for name, properties in field_metadata.items()
        if properties.get(EXTENSION_NAME) == b"arrow.r.vctrs"
    }
    geometries = json.loads((dataset.schema.metadata or {}).get(b"geo", "{}")).get("columns", {})
    nested_columns = [
        field.name for field in dataset.schema if _is_nested(field) or field.name in geometries
    ]
    columns = [name for name in dataset.schema.names if name not in nested_columns]
    update = {"columns": columns, "nested_columns": nested_columns, "r_types": r_types}
    return metadata.model_copy(update=update)


def load_value_labels(metadata: TableMetadata, columns: Iterable[str]) -> None:
    """Add the value labels and missing codes of `columns` to `metadata`, in place.

    They are parsed on demand: parsing them for hundreds of columns would take far longer than
    reading a few columns.
    """
    serialized = {name: metadata.r_types[name] for name in columns if name in metadata.r_types}
    if not serialized:
        return
    vectors = {name: parse_r_object(content) for name, content in serialized.items()}
    parsed = r_files.add_labels(metadata, vectors)
    metadata.r_types = {
        name: content for name, content in metadata.r_types.items() if name not in serialized
    }
    metadata.value_labels = metadata.value_labels | parsed.value_labels
    metadata.missing_codes = metadata.missing_codes | parsed.missing_codes


def read_text_columns(metadata: TableMetadata, columns: list[str]) -> pl.DataFrame:
    """Return `columns` as text."""
    with open_local_file(metadata) as path:
        batches = _open_dataset(path).to_batches(columns=columns)
        empty = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        return pl.concat(
            [empty, *(cast_to_text(_convert_batch(batch, metadata)) for batch in batches)],
            rechunk=False,
        )


def _convert_batch(batch: pa.RecordBatch, metadata: TableMetadata) -> pl.DataFrame:
    """Convert pandas' extension types. Others, such as R's, are read as their storage type."""
    arrays = []
    for field, array in zip(batch.schema, batch.columns, strict=True):
        extension, parameters = _get_extension(field)
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        array = getattr(array, "storage", array)
        if extension == "pandas.period":
            array = _convert_periods(array, json.loads(parameters)["freq"])
        elif extension == "pandas.interval":
            array = _format_intervals(array, json.loads(parameters)["closed"])
        arrays.append(array)
    table = pl.DataFrame(pa.table(arrays, names=batch.schema.names))
    unused = pl.selectors.by_name(metadata.unused_columns, require_all=False)
    return table.with_columns((unused & pl.selectors.binary()).bin.encode("hex"))


def _get_extension(field: pa.Field) -> tuple[str, bytes]:
    """Return the name and parameters of the extension type of `field`, registered or not."""
    data_type = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if isinstance(data_type, pa.ExtensionType):
        return data_type.extension_name, data_type.__arrow_ext_serialize__()
    field_metadata = field.metadata or {}
    return field_metadata.get(EXTENSION_NAME, b"").decode(), field_metadata.get(
        EXTENSION_METADATA, b""
    )


def _is_nested(field: pa.Field) -> bool:
    data_type = getattr(field.type, "storage_type", field.type)
    return pa.types.is_nested(data_type) and _get_extension(field)[0] != "pandas.interval"


def _convert_periods(ordinals: pa.Array, frequency: str) -> pa.Array:
    """Return the start of each pandas period. A calendar year becomes its number."""
    import pandas as pd

    periods = pd.PeriodIndex.from_ordinals(ordinals.fill_null(0).to_numpy(), freq=frequency)
    starts = periods.year if periods.freqstr == "Y-DEC" else periods.start_time
    return pa.array(starts.to_numpy(), mask=ordinals.is_null().to_numpy(zero_copy_only=False))


def _format_intervals(intervals: pa.Array, closed: str) -> pa.Array:
    """Format intervals as pandas prints them, such as `(18, 30]`."""
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    texts = [
        bounds and f"{opening}{bounds['left']}, {bounds['right']}{closing}"
        for bounds in intervals.to_pylist()
    ]
    return pa.array(texts, pa.string())


def _open_dataset(path: Path) -> Any:
    from pyarrow import dataset  # It imports pandas, which most commands don't need.

    return dataset.dataset(path, format=ARROW_FORMATS[path.suffix.lower()])
