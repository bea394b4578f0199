"""The metadata of an input table, which is read before its rows."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

from pydantic import BaseModel, Field

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values

MissingCode = str | tuple[float | None, float | None]
# The tagged missing values of Stata and SAS.
MISSING_TAGS = [f".{tag}" for tag in ascii_lowercase + "_"]
ENCODING_ADVICE = "Save the file as UTF-8, or set its `encoding`, such as `encoding: cp1250`."


def normalize_column_name(name: str) -> str:
    """Return the comparison key of a column name, which ignores case, underscores and spacing."""
    return " ".join(name.replace("_", " ").split()).casefold()


class TableMetadata(BaseModel):
    """The location, read options, header and value labels of an input table."""

    path: Path
    member: str | None = None
    """The file's name in the zip archive at `path`."""
    table: str | None = None
    """The table's name in the DuckDB file at `path`."""
    relation: str | None = None
    """The SQL name of a dbt model, seed or source. `path` is then used only in messages."""
    sheet: str | None = None
    encoding: str | None = None
    most_rows: int = limits.MAX_FILE_ROWS
    """The maximum number of rows. A longer table is an error."""
    columns: list[str] = []
    nested_columns: list[str] = []
    """Columns of lists, matrices or structs. They can't be read, and are not in `columns`."""
    unused_columns: list[str] = []
    """Columns that are read only to compare rows, so their values need not be valid."""
    aliases: dict[str, list[str]] = {}
    """Alternative names by column, such as the question's wording."""
    separator: str | None = None
    header_row: int = 0
    """The header's row number, counted from 1. It is 0 in formats without a header row."""
    label_rows: int = 0
    """The number of label rows between the header and the data."""
    value_labels: dict[str, dict[str, str]] = {}
    """The label of each code, by column."""
    missing_codes: dict[str, list[MissingCode]] = {}
    """The codes and ranges that an SPSS file declares missing, by column."""
    r_types: dict[str, bytes] = Field({}, exclude=True)
    """For an Arrow file from R, the serialized attributes of the columns not yet parsed."""
    has_missing_letters: bool = False
    """Whether `MISSING_TAGS` are missing codes, as in Stata and SAS."""
    turned_from: TableMetadata | None = None
    """For a table that is pivoted to one row per area, the metadata of the stored table."""
    parts: list[TableMetadata] = []
    """If `path` is a pattern, the metadata of each matching file."""
    from_name: dict[str, str] = {}
    """For a file in `parts`, the constant columns that are parsed from its name."""

    @property
    def name(self) -> str:
        """The name of the archive member, or else of the file."""
        return self.member or self.path.name

    @property
    def is_in_database(self) -> bool:
        """Whether the table is a dbt relation or is in a DuckDB file."""
        return bool(self.relation or self.table) or self.name.lower().endswith(".duckdb")

    def find_column(self, name: str) -> str | None:
        """Return the column that matches `name` exactly, or else by key, or else by alias.

        Return None if no column matches, and raise InputError if several do.
        """
        matches = [column for column in self.columns if column == name]
        if not matches:
            matches = [
                column
                for column in self.columns
                if normalize_column_name(column) == normalize_column_name(name)
            ]
        if not matches:
            matches = [
                column
                for column, aliases in self.aliases.items()
                if normalize_column_name(name) in map(normalize_column_name, aliases)
            ]
            if len(matches) > 1:
                raise InputError(
                    f"{self.path}: '{name}' could be {format_values(matches)}. Name one."
                )
        if len(matches) > 1:
            raise InputError(f"{self.path} has {len(matches)} columns named '{name}'. Rename one.")
        return matches[0] if matches else None

    def find_first_column(self, names: Sequence[str]) -> str | None:
        """Return the column that matches the earliest of `names`, or None if none matches."""
        return next(filter(None, map(self.find_column, names)), None)

    def format_missing_column(self, name: str, purpose: str) -> str:
        """Return the error message for the missing column `name`, which is needed for `purpose`."""
        if normalize_column_name(name) in map(normalize_column_name, self.nested_columns):
            return f"{self.path}, column '{name}' ({purpose}): it holds lists, not single values."
        column_names = [*filter(None, self.columns)]
        hint = (
            format_suggestion(name, column_names)
            or f" Its columns are {format_values(column_names)}."
        )
        if not name.isascii() and "\N{REPLACEMENT CHARACTER}" in "".join(column_names):
            hint = f" Its header has bytes that can't be decoded. {ENCODING_ADVICE}"
        return f"{self.path} has no column '{name}' ({purpose}).{hint}"
