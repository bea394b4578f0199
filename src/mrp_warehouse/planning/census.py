"""Find the American Community Survey's tables in a directory, in any supported layout."""

import re

from mrp_warehouse.config.files import Acs, Source
from mrp_warehouse.errors import format_values
from mrp_warehouse.planning.input_registry import DerivedTable, InputRegistry, InputTable
from mrp_warehouse.planning.inputs import Kind
from mrp_warehouse.readers import archives
from mrp_warehouse.readers.census_layouts import is_table_view
from mrp_warehouse.readers.formats import translate_read_errors
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.tables import READERS, inspect_table

TABLE = r"[BC]\d{5}[A-I]?"
ESTIMATE_COLUMN = re.compile(rf"({TABLE})_E?(\d{{3}})E?", re.IGNORECASE)
KEY_COLUMNS = ["GEO_ID", "GEOID", "GEO.id"]
# The API's geography columns, from the largest to the smallest. Concatenated, they form a GEOID.
GEOGRAPHY_COLUMNS = [
    "state", "county", "tract", "block group", "congressional district",
    "state legislative district (upper chamber)", "state legislative district (lower chamber)",
]  # fmt: skip
SUFFIXES = (".csv", ".tsv", ".zip", *archives.COMPRESSIONS, *READERS)
COVARIATE_TABLES = {
    "median_income": "B19013",
    "share_veteran": "B21001",
    "share_same_sex_couples": "B11009",
    "total_population": "B01001",
}
CELL_VARIABLES = ("sex", "race", "education", "degree")
MINOR_RACES = "CDEG"
CVAP_ENCODING = "latin1"


def get_frame_table_ids(acs: Acs, with_asian: bool) -> tuple[list[str], list[str]]:
    """Return the ids of a frame's required tables, and of fallbacks for suppressed ones."""
    families = [("B15002", "C15002")]
    if acs.cells == "citizens" and not acs.cvap:
        families.append(("B05003", "B05003"))
    if acs.age:
        families.append(("B01001", "B01001"))
    race_suffixes = "HIBD" if with_asian else "HIB"
    required = [total for total, _ in families]
    if acs.age:
        required.append("B15001")
    required += [prefix + suffix for _, prefix in families for suffix in race_suffixes]
    return required, [prefix + suffix for _, prefix in families for suffix in MINOR_RACES]


class CensusFiles:
    """The census files of one geography. Only the requested tables are read."""

    def __init__(self, files: InputRegistry, geography: str, acs: Acs) -> None:
        self._files = files
        self._geography = geography
        self.acs = acs
        self._lines_by_path: dict[str, dict[str, tuple[str, int]]] = {}
        self._tables: dict[str, InputTable] = {}
        self._sources: dict[str, Source] = {}
        self._path = files.locate_source(acs).path
        for source in self._list_sources():
            location = files.locate_source(source).model_copy(update={"encoding": source.encoding})
            layout = inspect_table(location, [*KEY_COLUMNS, "NAME"], files.project.session)
            path = str(source.location)
            self._sources[path] = source
            self._lines_by_path[path] = _find_estimate_columns(layout)
        self._table_ids = {
            table for lines in self._lines_by_path.values() for table, _ in lines.values()
        }

    def _list_sources(self) -> list[Source]:
        """Return the files of a directory or an archive, or the one table that has all columns."""
        location = self._files.locate_source(self.acs)
        if location.path.is_dir() and not self.acs.table:
            names = [path.name for path in location.path.iterdir()]
        elif archives.is_archive(location.path):
            with translate_read_errors(location):
                member_names = archives.list_members(location.path)
            names = [name for name in member_names if name.startswith(location.member or "")]
        else:
            return [Source(path=self.acs.path, table=self.acs.table, encoding=self.acs.encoding)]
        return [
            Source(path=str(location.path / name), encoding=self.acs.encoding)
            for name in sorted(names)
            if name.lower().endswith(SUFFIXES) and not re.search(r"(?i)metadata|notes|^[.~]", name)
        ]

    def add_derived_table(self, kind: Kind, variables: list[str]) -> DerivedTable:
        """Register a table with `variables` that SQL derives from the census files."""
        input_spec = self._files.add_input(kind, self._geography, self.acs, is_derived=True)
        input_spec.units = self.acs.units
        return DerivedTable(self._files, input_spec, variables)

    def list_covariates(self) -> list[str]:
        """Return the names of the covariates whose census tables are present."""
        return [name for name, table in COVARIATE_TABLES.items() if table in self._table_ids]

    def add_tables(self, required: list[str], optional: list[str]) -> None:
        """Register the columns of census tables, by table id.

        Record an error for missing `required` ones.
        """

        # The one-year release has the detailed race tables B15002x in place of C15002x.
        def resolve_table_id(table: str) -> str:
            detailed = table.replace("C15002", "B15002")
            return (
                detailed if table not in self._table_ids and detailed in self._table_ids else table
            )

        missing = [table for table in required if resolve_table_id(table) not in self._table_ids]
        if missing:
            self._files.errors.append(
                f"{self._path} lacks the tables {format_values(missing)}. `mrpw "
                "fetch-acs` downloads them."
            )
        requested = set(map(resolve_table_id, required + optional))
        for path, file_lines in self._lines_by_path.items():
            lines = {column: line for column, line in file_lines.items() if line[0] in requested}
            if lines:
                self._open_file(path).input.census_lines |= lines

    def add_cvap(self, path: str) -> None:
        """Register the citizen voting-age population (CVAP) special tabulation at `path`."""
        columns = {"area": "geoid", "line": "lnnumber", "amount": "cvap_est"}
        source = Source(path=path, encoding=self.acs.encoding or CVAP_ENCODING)
        table = self._files.open_table("census", self._geography, source, columns.values())
        table.input.units = self.acs.units
        for role, column in columns.items():
            table.add_role(role, column, "as in the CVAP special tabulation")
        table.add_role("label", table.find_first_column(["geoname"]), "the area's name")

    def _open_file(self, path: str) -> InputTable:
        if path not in self._tables:
            source = self._sources[path]
            table = self._files.open_table(
                "census", self._geography, source, [*KEY_COLUMNS, "NAME"]
            )
            table.input.units = self.acs.units
            geography_columns = [column for column in GEOGRAPHY_COLUMNS if table.has_column(column)]
            key = table.find_first_column(KEY_COLUMNS)
            table.add_role("area", [key] if key else geography_columns or ["NAME"], "the area")
            table.add_role("label", table.find_first_column(["NAME"]), "the area's name")
            self._tables[path] = table
        return self._tables[path]


def _find_estimate_columns(layout: TableMetadata) -> dict[str, tuple[str, int]]:
    """Return the census table id and line number of each estimate column."""
    if not (layout.turned_from and is_table_view(layout.turned_from)):
        matches = filter(None, map(ESTIMATE_COLUMN.fullmatch, layout.columns))
        return {match[0]: (match[1].upper(), int(match[2])) for match in matches}
    # Only the file name of a table view has its table id.
    table_match = re.search(rf"(?<![A-Z0-9]){TABLE}(?![A-Z0-9])", layout.name.upper())
    estimates = [column for column in layout.columns if column.startswith("Estimate!!")]
    return (
        {column: (table_match[0], line) for line, column in enumerate(estimates, 1)}
        if table_match
        else {}
    )
