"""Open a published database, and run a query on it."""

import io
import re
import sys
from pathlib import Path
from typing import Any

import duckdb

from mrp_warehouse.errors import InputError, escape_control_characters, format_values
from mrp_warehouse.publishing import locations
from mrp_warehouse.utils.files import write_atomically

MAX_DISPLAYED_ROWS = 60
OFFLINE_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
PRIVATE_TABLE_ERROR = re.compile(
    "Table with name (respondents|respondent_areas|frame_cells) does not"
)
# A spreadsheet would run text that starts like a formula, unless all of it is a number.
FORMULA_PATTERN = r"^\s*[-+=@]|^[\t\r\n]"
NUMBER_PATTERN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
TEXT_TYPES = ("varchar", "blob", "variant")


def find_database(location: Path | None) -> Path:
    """Return `location` if it is a file, or else the only database in that directory.

    The default `location` is the output directory.
    """
    location = location or locations.get_output_directory()
    if location.is_file():
        return location
    databases = sorted(location.glob("*.duckdb"))
    if len(databases) == 1:
        return databases[0]
    if databases:
        problem = f"holds {format_values(path.name for path in databases)}"
    else:
        problem = "is no published database and holds none"
    raise InputError(f"{location} {problem}. Name one with --database.")


def open_database(path: Path) -> duckdb.DuckDBPyConnection:
    """Return a read-only connection to the published database at `path`."""
    try:
        connection = duckdb.connect(path, read_only=True, config=OFFLINE_CONFIG)
        connection.execute(
            "set enable_progress_bar = false; select format_version from builds"
        ).fetchall()
    except duckdb.Error as error:
        raise InputError(f"{path} can't be opened as a published database: {error}") from None
    return connection


def open_private_database(location: Path | None) -> duckdb.DuckDBPyConnection:
    """Return a read-only connection to the private build database, even after a failed build.

    Args:
        location: An output directory or a published database. The default is the output directory.
    """
    location = location or locations.get_output_directory()
    output_directory = location.parent if location.is_file() else location
    path = output_directory / locations.PRIVATE_DIRECTORY / locations.BUILD_FILE
    try:
        connection = duckdb.connect(path, read_only=True, config=OFFLINE_CONFIG)
        connection.execute("set enable_progress_bar = false")
        [(study_name,)] = connection.execute("select study_name from raw_study").fetchall()
    except duckdb.Error as error:
        raise InputError(f"The private tables in {path} can't be opened: {error}") from None
    if location.is_file() and study_name != location.stem:
        raise InputError(f"The private tables are of the last study built there, '{study_name}'.")
    return connection


def run_query(connection: duckdb.DuckDBPyConnection, sql: str, csv_path: str | None) -> None:
    """Print the result of `sql`, or write it as CSV to `csv_path` (`-` for standard output)."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        result = connection.sql(sql)
        if result is None:
            raise InputError("That statement returns no rows.")
        if csv_path is None:
            result.show(max_rows=MAX_DISPLAYED_ROWS)
        elif csv_path == "-":
            text = _escape_formulas(result).pl().write_csv()
            print(escape_control_characters(text) if sys.stdout.isatty() else text, end="")
        else:
            with write_atomically(Path(csv_path)) as temporary_path:
                _escape_formulas(result).write_csv(str(temporary_path))
    except duckdb.Error as error:
        if match := PRIVATE_TABLE_ERROR.search(str(error)):
            raise InputError(f"'{match[1]}' is never published. Add --private.") from None
        raise InputError(f"The query can't be run. {error}") from None


def _escape_formulas(result: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Prefix `'` to the values and column names of `result` that a spreadsheet would run."""
    columns = []
    for index, (name, data_type) in enumerate(zip(result.columns, result.types, strict=True), 1):
        value = f"#{index}"
        if data_type.id in TEXT_TYPES or str(data_type).endswith(("]", ")")):
            value += "::varchar"
            is_formula = (
                f"regexp_matches({value}, '{FORMULA_PATTERN}') "
                f"and not regexp_full_match({value}, '{NUMBER_PATTERN}')"
            )
            value = f"if({is_formula}, '''' || {value}, {value})"
        header = f"'{name}" if re.match(FORMULA_PATTERN, name) else name
        columns.append(duckdb.SQLExpression(value).alias(header))
    return result.select(*columns)
