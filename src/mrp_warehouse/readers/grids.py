"""Read the formats that load whole, as a grid of text: workbooks and the Census API's JSON."""

import json
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.readers.archives import open_local_file
from mrp_warehouse.readers.formats import WORKBOOK_EXTENSIONS
from mrp_warehouse.readers.headers import HEADER_SAMPLE_ROWS, MAX_TITLE_ROWS, parse_header
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.text_conversion import strip_midnight

# The significant digits that a spreadsheet displays. Further ones are floating-point error.
SPREADSHEET_DIGITS = 15


def read_metadata(metadata: TableMetadata, expected_columns: Collection[str]) -> TableMetadata:
    """Return `metadata` with the sheet and header that fit `expected_columns` best."""
    with open_local_file(metadata) as path:
        first_rows_by_sheet = {
            sheet: _load_grid(metadata, path, sheet, MAX_TITLE_ROWS)
            for sheet in _list_sheets(metadata, path)
        }
    candidates = []
    for sheet, first_rows in first_rows_by_sheet.items():
        for row_index in range(first_rows.height):
            header = parse_header(first_rows.slice(row_index, HEADER_SAMPLE_ROWS).rows())
            candidates.append((header.score(expected_columns), sheet, row_index + 1, header))
    if not candidates:
        raise InputError(f"{metadata.path} is empty.")
    best_score, sheet, header_row, header = max(candidates, key=lambda candidate: candidate[0])
    tied_sheets = {name for other_score, name, _, _ in candidates if other_score == best_score}
    if len(tied_sheets) > 1:
        names = format_values(sorted(map(str, tied_sheets)))
        raise InputError(f"{metadata.path} has the sheets {names}. Choose one with `sheet`.")
    return metadata.model_copy(update={"sheet": sheet, "header_row": header_row} | vars(header))


def read_text_columns(metadata: TableMetadata, columns: list[str]) -> pl.DataFrame:
    """Return `columns` as text, from the rows below the header."""
    with open_local_file(metadata) as path:
        grid = _load_grid(metadata, path, metadata.sheet)
        indices = {name: metadata.columns.index(name) for name in columns}
        table = grid.select(pl.nth(index).alias(name) for name, index in indices.items())
        if metadata.sheet is not None:
            numbers = _load_sheet(path, metadata.sheet, "float")
            table = table.with_columns(
                _restore_precision(table[name], numbers.to_series(index))
                for name, index in indices.items()
            )
    return table.slice(metadata.header_row + metadata.label_rows).select(strip_midnight(pl.all()))


def _restore_precision(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Replace the `texts` that fastexcel has rounded to nine decimals with their `numbers`."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    exact = [f"{number:.{SPREADSHEET_DIGITS}g}" for number in numbers.filter(is_rounded)]
    return texts.clone().scatter(is_rounded.arg_true(), exact) if exact else texts


def _list_sheets(metadata: TableMetadata, path: Path) -> list[str | None]:
    """Return the names of the sheets to search, or `[None]` for a JSON file."""
    if path.suffix.lower() not in WORKBOOK_EXTENSIONS:
        return [None]
    import fastexcel

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member_info.file_size for member_info in archive.infolist())
        limits.check_limit(
            limits.MAX_DECOMPRESSED_BYTES, size, f"Bytes in {metadata.path}, unpacked"
        )
    names = fastexcel.read_excel(path).sheet_names
    if metadata.sheet and metadata.sheet not in names:
        raise InputError(
            f"{metadata.path} has no sheet '{metadata.sheet}', only {format_values(names)}."
        )
    return [metadata.sheet] if metadata.sheet else [*names]


def _load_grid(
    metadata: TableMetadata, path: Path, sheet: str | None, max_rows: int | None = None
) -> pl.DataFrame:
    """Return the cells of `sheet` as text, header included. If it is None, `path` is JSON."""
    if sheet is None:
        arrays = json.loads(path.read_bytes())
        if not (isinstance(arrays, list) and all(isinstance(row, list) for row in arrays)):
            raise InputError(f"{metadata.path} must be a list of rows, as the Census API returns.")
        cells = [[None if cell is None else str(cell) for cell in row] for row in arrays[:max_rows]]
        return pl.DataFrame(cells, orient="row", infer_schema_length=None).cast(pl.String)
    return _load_sheet(path, sheet, "string")[:max_rows]


def _load_sheet(path: Path, sheet: str, dtype: Literal["string", "float"]) -> pl.DataFrame:
    import fastexcel

    workbook = fastexcel.read_excel(path)
    return workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
