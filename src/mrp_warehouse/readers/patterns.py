"""Read the files that match a path with `*` or `{name}` wildcards as one table."""

import glob
import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.readers import arrow_files
from mrp_warehouse.readers.metadata import TableMetadata, normalize_column_name
from mrp_warehouse.readers.tables import ROW_NUMBER, inspect_table, read_columns

FILE_NAME = "file_name"
WILDCARD = re.compile(r"(\*|\{\w+\})")


def is_pattern(directory: Path, path: str) -> bool:
    """Return whether `path` has a wildcard and is not the literal name of a file in `directory`."""
    return bool(WILDCARD.search(path)) and not (directory / path).exists()


def find_matching_files(directory: Path, pattern: str) -> dict[Path, dict[str, str]]:
    """Return each file that matches `pattern`, with its `{name}` values and its `FILE_NAME`."""
    tokens = WILDCARD.split(pattern)
    literals = tokens[0::2]
    wildcards = tokens[1::2]
    wildcard_names = [wildcard.strip("{}") for wildcard in wildcards]
    limits.check_limit(limits.MAX_WILDCARDS, len(wildcard_names), f"Wildcards in '{pattern}'")
    if "" in literals[1:-1]:
        raise InputError(f"'{pattern}' has two wildcards in a row, so its names can't be split.")
    name_regex = re.compile("([^/]*?)".join(map(re.escape, literals)))
    paths = sorted(glob.glob("*".join(map(glob.escape, literals)), root_dir=directory))
    limits.check_limit(limits.MAX_FILES_IN_PATTERN, len(paths), f"Files that match '{pattern}'")
    base_directory = literals[0].rpartition("/")[0]
    files = {}
    for name in (Path(path).as_posix() for path in paths):
        match = name_regex.fullmatch(name)
        if match and (directory / name).is_file():
            values = dict(zip(wildcard_names, match.groups(), strict=True))
            values.pop("*", None)
            relative_name = name[len(base_directory) :].lstrip("/")
            files[directory / name] = values | {FILE_NAME: relative_name}
    if not files:
        raise InputError(f"No file matches {directory / pattern}.")
    return files


def inspect_files(
    source: TableMetadata, files: dict[Path, dict[str, str]], expected_columns: Collection[str]
) -> TableMetadata:
    """Return the combined metadata of `files`, with the union of their columns.

    Each column is spelled as in the first file that has it.

    Args:
        source: The pattern's path and read options.
        files: The result of `find_matching_files`.
        expected_columns: Column names that identify the header.
    """
    parts = []
    columns: dict[str, str] = {}
    for path, values in files.items():
        file_metadata = inspect_table(source.model_copy(update={"path": path}), expected_columns)
        arrow_files.load_value_labels(file_metadata, file_metadata.columns)
        if conflicts := [name for name in values if file_metadata.find_column(name)]:
            raise InputError(
                f"{path} has a column {format_values(conflicts)}, which its name gives too."
            )
        parts.append(file_metadata.model_copy(update={"from_name": values}))
        columns = {
            normalize_column_name(name): name for name in [*file_metadata.columns, *values]
        } | columns
    combined = source.model_copy(update={"parts": parts, "columns": sorted(columns.values())})
    for field_name in ("value_labels", "missing_codes", "aliases"):
        items = (
            item
            for file_metadata in reversed(parts)
            for item in getattr(file_metadata, field_name).items()
        )
        setattr(
            combined,
            field_name,
            {columns[normalize_column_name(name)]: value for name, value in items},
        )
    combined.has_missing_letters = any(file_metadata.has_missing_letters for file_metadata in parts)
    return combined


def read_files(
    metadata: TableMetadata, columns: list[str], optional: Collection[str]
) -> pl.DataFrame:
    """Return `columns` from all the files of a pattern, with consecutive row numbers.

    A file may lack any of the `optional` columns, which are then null in its rows.
    """
    tables = []
    row_count = 0
    for file_metadata in metadata.parts:
        stored_names = {
            name: file_metadata.find_column(name)
            for name in columns
            if name not in file_metadata.from_name
        }
        for name, stored_name in stored_names.items():
            if stored_name:
                _validate_same_coding(metadata, name, file_metadata, stored_name)
            elif normalize_column_name(name) not in map(normalize_column_name, optional):
                message = file_metadata.format_missing_column(
                    name, "which other files of its pattern have"
                )
                raise InputError(
                    f"{message} If it wasn't asked there, list it under the survey's `optional`."
                )
        renames = {stored_name: name for name, stored_name in stored_names.items() if stored_name}
        table = read_columns(file_metadata, [*renames] or file_metadata.columns[:1])
        row_count += table.height
        limits.check_limit(metadata.most_rows, row_count, f"Rows in {metadata.path}")
        constant_columns = {name: pl.lit(value) for name, value in file_metadata.from_name.items()}
        tables.append(
            table[[ROW_NUMBER, *renames]].rename(renames).with_columns(**constant_columns)
        )
    empty = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    combined = pl.concat([empty, *tables], how="diagonal", rechunk=True)
    return combined[empty.columns].with_row_index(ROW_NUMBER, 1)


def _validate_same_coding(
    metadata: TableMetadata, name: str, file_metadata: TableMetadata, stored_name: str
) -> None:
    """Raise InputError if a file's value labels or missing codes differ from the combined ones."""
    reference_labels = metadata.value_labels.get(name, {})
    actual_labels = file_metadata.value_labels.get(stored_name, {})
    is_relabelled = any(
        reference_labels.get(code) != label for code, label in actual_labels.items()
    )
    reference_codes = metadata.missing_codes.get(name)
    actual_codes = file_metadata.missing_codes.get(stored_name)
    if is_relabelled or actual_codes != reference_codes:
        raise InputError(
            f"{file_metadata.path}, column '{stored_name}': its value labels or missing codes "
            f"differ from those of {metadata.parts[0].path.name}. Make it a survey of its own."
        )
