"""Read CSV, TSV and other delimited text, plain or compressed."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import polars as pl
from pyarrow import binary
from pyarrow import csv as arrow_csv

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError
from mrp_warehouse.readers.archives import open_decompressed
from mrp_warehouse.readers.encodings import detect_encoding
from mrp_warehouse.readers.formats import DEFAULT_ENCODING, build_encoding_error, build_format_error
from mrp_warehouse.readers.headers import HEADER_SAMPLE_ROWS, MAX_TITLE_ROWS, Header, parse_header
from mrp_warehouse.readers.metadata import TableMetadata

SEPARATORS = (",", "\t", ";", "|", " ")
SAMPLE_BYTES = 4_000_000
SAMPLE_LINES = 2_000
BLOCK_BYTES = 1 << 23
MAX_QUOTED_ROW_LENGTH = 80
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_metadata(metadata: TableMetadata, expected_columns: Collection[str]) -> TableMetadata:
    """Return `metadata` with the encoding, and the best-scoring separator and header."""
    metadata = metadata.model_copy(
        update={"encoding": metadata.encoding or detect_encoding(metadata)}
    )
    with open_decompressed(metadata) as stream:
        sample = stream.read(SAMPLE_BYTES)
    # The sample gives only the header. `read_text_columns` decodes the requested columns strictly.
    text = sample.decode(metadata.encoding or DEFAULT_ENCODING, "replace").removeprefix("\ufeff")
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=SAMPLE_LINES)[:SAMPLE_LINES]
    if len(sample) == SAMPLE_BYTES and len(lines) > 1:
        lines.pop()  # The last line may be truncated.
    candidates = []
    for line_index, separator in product(range(min(len(lines), MAX_TITLE_ROWS)), SEPARATORS):
        if header := _parse_header_lines(lines[line_index:], separator):
            candidates.append((line_index, separator, header))
    line_index, separator, header = max(
        candidates, key=lambda candidate: candidate[2].score(expected_columns)
    )
    has_expected_column = header.score(expected_columns)[0] > 0
    if CONTROL_CHARACTERS.search(lines[line_index] if has_expected_column else text):
        raise build_format_error(metadata)
    return metadata.model_copy(
        update={"separator": separator, "header_row": line_index + 1} | vars(header)
    )


def _parse_header_lines(lines: list[str], separator: str) -> Header | None:
    """Parse the header that starts at `lines[0]`, or return None if `separator` doesn't fit."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # An unclosed quote in a title can span the whole sample.
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator)
        rows.extend(islice(reader, HEADER_SAMPLE_ROWS))
    names, *following_rows = rows or [[]]
    non_blank_rows = [row for row in following_rows if "".join(row).strip()]
    widths = {len(row) for row in non_blank_rows}
    # R's write.table omits the row names' column from the header. In a comma-separated file, an
    # extra field more often comes from a comma in a number, so require R's quoted row numbers.
    has_row_names = (
        widths == {len(names) + 1}
        and len({row[0] for row in non_blank_rows}) == len(non_blank_rows)
        and any(row[-1] for row in non_blank_rows)
        and (separator != "," or bool(re.match(r'"\d+",', lines[1])))
    )
    if has_row_names:
        header = parse_header([names])
        return replace(header, columns=["", *header.columns])
    # Titles contain spaces too, so a space is the separator only if all rows have the same width.
    if separator == " " and widths != {len(names)}:
        return None
    return parse_header([names, *following_rows])


def read_text_columns(metadata: TableMetadata, columns: list[str]) -> pl.DataFrame:
    """Return `columns` as text. A non-blank row with the wrong number of fields is an error."""
    columns_by_index = {str(metadata.columns.index(column)): column for column in columns}
    ragged_rows: list[arrow_csv.InvalidRow] = []

    def handle_ragged_row(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f' \t\x1a"{metadata.separator}'):
            ragged_rows.append(row)
        return "error" if ragged_rows else "skip"

    batches = []
    row_count = 0
    try:
        with open_decompressed(metadata) as stream:
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=BLOCK_BYTES,
                    skip_rows=metadata.header_row - 1,
                    skip_rows_after_names=1 + metadata.label_rows,
                    column_names=[str(index) for index in range(len(metadata.columns))],
                    encoding=metadata.encoding or DEFAULT_ENCODING,
                ),
                arrow_csv.ParseOptions(
                    delimiter=metadata.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=handle_ragged_row,
                ),
                arrow_csv.ConvertOptions(
                    include_columns=list(columns_by_index),
                    column_types=dict.fromkeys(columns_by_index, binary()),
                ),
            ):
                table = pl.DataFrame(batch).rename(columns_by_index)
                batches.append(pl.DataFrame([_decode_column(column, metadata) for column in table]))
                row_count += len(batch)
                limits.check_limit(metadata.most_rows, row_count, f"Rows in {metadata.path}")
                limits.check_limit(
                    limits.MAX_DECOMPRESSED_BYTES, stream.tell(), f"Bytes in {metadata.path}"
                )
    except ValueError:
        if ragged_rows:
            row = ragged_rows[0]
            raise InputError(
                f"{metadata.path}, row {row.number}: {row.actual_columns} values where the header "
                f"has {row.expected_columns}. Remove or fix the row: "
                f"{row.text[:MAX_QUOTED_ROW_LENGTH]!r}"
            ) from None
        raise
    return pl.concat([pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), *batches])


def _decode_column(column: pl.Series, metadata: TableMetadata) -> pl.Series:
    """Decode UTF-8 bytes. An invalid value is an error, unless the study doesn't use `column`."""
    with suppress(pl.exceptions.PolarsError):
        return column.cast(pl.String)
    values = column.drop_nulls().unique(maintain_order=True)
    texts = [value.decode(errors="backslashreplace") for value in values]
    if column.name not in metadata.unused_columns:
        invalid = (
            value for value, text in zip(values, texts, strict=True) if text.encode() != value
        )
        raise build_encoding_error(metadata, column.name, next(invalid))
    return column.replace_strict(values, texts, return_dtype=pl.String)
