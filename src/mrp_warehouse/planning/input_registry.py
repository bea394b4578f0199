"""Register a study's input files, and the columns to read from each."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mrp_warehouse import limits
from mrp_warehouse.config.coding import Range, Recode
from mrp_warehouse.config.files import Source, TableReference
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import (
    InputError,
    format_other_locations,
    format_suggestion,
    group_by_message,
)
from mrp_warehouse.planning.inputs import ColumnSelection, Field, Input, Kind, Role, Rule
from mrp_warehouse.readers import arrow_files, databases, patterns
from mrp_warehouse.readers.archives import resolve_member, split_archive_path
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.formats import translate_read_errors
from mrp_warehouse.readers.metadata import TableMetadata, normalize_column_name
from mrp_warehouse.readers.tables import inspect_table, require_file
from mrp_warehouse.utils.files import get_file_signature

QUESTION_NAME_PATTERN = re.compile(r"(?<=[Qq]uestion ')[^']*")


@dataclass(frozen=True)
class Project:
    """The user's models, seeds and sources that a study may read, by their names in SQL."""

    relations: dict[str, str]
    session: Session = None


class InputRegistry:
    """The registry of a study's inputs. It collects errors so that they are reported together."""

    def __init__(self, study: Study, data_dir: Path, project: Project) -> None:
        self.study = study
        self.data_dir = data_dir
        self.project = project
        self.inputs: list[Input] = []
        self.errors: list[str] = []
        self._hashes: dict[Path, tuple[str, str]] = {}

    @contextmanager
    def collect_errors(self) -> Iterator[None]:
        """Append the lines of an `InputError` to `errors` instead of propagating it."""
        try:
            yield
        except InputError as error:
            self.errors += str(error).splitlines()

    def raise_errors(self) -> None:
        """Raise one `InputError` with all collected errors, if there are any."""
        if self.errors:
            raise InputError("\n".join(_merge_messages(self.errors)))

    def locate_source(self, located: TableReference) -> TableMetadata:
        """Return the path or relation of `located`, without reading its header."""
        if located.path:
            path, member = split_archive_path(self.data_dir / Path(located.path).expanduser())
            return TableMetadata(path=path, member=member, table=located.table)
        name = str(located.table)
        relations = self.project.relations
        if name not in relations:
            self.errors.append(
                f"The table '{name}' is not an input of this "
                f"build.{format_suggestion(name, relations)} "
                "In your dbt project, list it under the var `mrp_inputs` and run `dbt build`. "
                "For a table in a DuckDB file, give the file's `path` too."
            )
            self.raise_errors()
        return TableMetadata(path=Path(name), relation=relations[name])

    def add_input(
        self, kind: Kind, owner: str, located: TableReference, is_derived: bool = False
    ) -> Input:
        """Register an input and return its specification. It is hashed unless `is_derived`."""
        source = self.locate_source(located)
        input_spec = Input(
            input_id=f"{len(self.inputs) + 1:03}_{kind}", kind=kind, owner=owner, source=source
        )
        self.inputs.append(input_spec)
        with self.collect_errors(), translate_read_errors(source):
            if not is_derived and source.relation:
                input_spec.sha256 = databases.hash_table(source, self.project.session)
            elif not is_derived:
                input_spec.sha256 = self._compute_digest(input_spec, source)
        return input_spec

    def open_table(
        self, kind: Kind, owner: str, source: Source, expected: Iterable[str | None]
    ) -> "InputTable":
        """Register an input, read its header and return its table.

        Args:
            owner: The name of the survey, geography, parent group or units that it belongs to.
            expected: Column names that help to detect the header. None is ignored.
        """
        pattern = source.path if kind == "survey" else None
        is_pattern = bool(pattern and patterns.is_pattern(self.data_dir, pattern))
        input_spec = self.add_input(kind, owner, source, is_derived=is_pattern)
        input_spec.decimal = source.decimal
        input_spec.units = getattr(source, "units", None)
        recoded_columns = [
            rule.column or [name] for name, rules in source.variables.items() for rule in rules
        ]
        names = {
            *filter(None, expected),
            *source.only,
            *(name for columns in recoded_columns for name in columns),
        }
        with self.collect_errors():
            max_rows = limits.MAX_SURVEY_ROWS if kind == "survey" else limits.MAX_FILE_ROWS
            read_options = {
                "sheet": source.sheet,
                "encoding": source.encoding,
                "most_rows": max_rows,
            }
            location = input_spec.source.model_copy(update=read_options)
            if is_pattern:
                matched_files = patterns.find_matching_files(
                    self.data_dir, os.path.expanduser(str(pattern))
                )
                digests = []
                for path, values in matched_files.items():
                    file_location = location.model_copy(update={"path": path})
                    digests.append((values, self._compute_digest(input_spec, file_location)))
                input_spec.sha256 = hashlib.sha256(repr(digests).encode()).hexdigest()
                input_spec.layout = patterns.inspect_files(location, matched_files, names)
            else:
                input_spec.layout = inspect_table(location, names, self.project.session)
        table = InputTable(self, input_spec, source.variables)
        input_spec.constants = {
            name: rule.value
            for name, (rule, *other_rules) in source.variables.items()
            if rule.value is not None and not other_rules and not table.has_column(name)
        }
        for name, codes in source.only.items():
            input_spec.only[table.select_columns([name], "for `only`").columns[0]] = codes
        return table

    def _compute_digest(self, input_spec: Input, layout: TableMetadata) -> str:
        """Return the hash of the file of `layout` or, for a DuckDB file, of its table's rows.

        Those rows change without the file if the table is a view, or has a write-ahead log.
        """
        file_hash = self.hash_file(input_spec, layout.path)
        if not layout.is_in_database:
            return file_hash
        with translate_read_errors(layout):
            return databases.hash_table(resolve_member(layout), None)

    def hash_file(self, input_spec: Input, path: Path) -> str:
        """Return the cached SHA-256 of `path`, and record its signature in `input_spec`."""
        require_file(path)
        if path not in self._hashes:
            try:
                signature = get_file_signature(path)
                with path.open("rb") as file:
                    self._hashes[path] = hashlib.file_digest(file, "sha256").hexdigest(), signature
            except OSError as error:
                raise InputError(f"{path} can't be read: {error.strerror}.") from None
        digest, input_spec.stamps[path] = self._hashes[path]
        return digest


def _merge_messages(messages: list[str]) -> Iterator[str]:
    """Yield `messages`, merging those that differ only in the question's name."""
    templates = []
    for message in messages:
        match = QUESTION_NAME_PATTERN.search(message)
        templates.append((match[0] if match else "", QUESTION_NAME_PATTERN.sub("\0", message, 1)))
    for message, (first, *others) in group_by_message(templates).items():
        yield message.replace("\0", first) + format_other_locations(others)


class InputTable:
    """An input and its header, on which columns are registered for reading.

    If its file can't be opened, it reports having every column, so that one failure gives one error
    message.
    """

    def __init__(
        self, files: InputRegistry, input_spec: Input, recodes: dict[str, list[Recode]]
    ) -> None:
        self.files = files
        self.input = input_spec
        self.recodes = dict(recodes)
        self.is_row_index: dict[str, bool] = {}
        """By column name, the cached results of `find_row_indexes`."""

    @property
    def layout(self) -> TableMetadata | None:
        """The header metadata, or None if the table is derived or can't be opened."""
        return self.input.layout

    @property
    def variable_names(self) -> list[str]:
        """The recoded variables, then the columns that have no other use."""
        used_columns = [
            *self.input.only,
            *(column for selection in self.input.roles.values() for column in selection.columns),
        ]
        used_columns += [
            column
            for rules in self.recodes.values()
            for rule in rules
            for column in rule.column or []
        ]
        used_columns += [
            column
            for field in self.input.fields
            if field.role == "key"
            for column in field.selection.columns
        ]
        key_counts = Counter(
            map(normalize_column_name, [*used_columns, *self.recodes, *self._columns])
        )
        return [
            *self.recodes,
            *(name for name in self._columns if key_counts[normalize_column_name(name)] == 1),
        ]

    @property
    def _columns(self) -> list[str]:
        return self.layout.columns if self.layout else []

    def has_column(self, name: str) -> bool:
        """Return whether `name` is a column or a constant. True if the header is unknown."""
        return (
            not self.layout or name in self.input.constants or bool(self.layout.find_column(name))
        )

    def matches_column(self, columns: list[str], name: str) -> bool:
        """Return whether `columns` is the single column `name`, after normalization."""
        return [normalize_column_name(column) for column in columns] == [
            normalize_column_name(name)
        ]

    def find_first_column(self, names: list[str]) -> str | None:
        """Return the header's spelling of the first of `names` that it has, or None."""
        return self.layout.find_first_column(names) if self.layout else None

    def select_columns(self, names: list[str], purpose: str) -> ColumnSelection:
        """Return a selection of `names`.

        Record an error that cites `purpose` for each missing one.
        """
        if self.layout:
            missing = [name for name in names if not self.has_column(name)]
            self.files.errors += [
                self.layout.format_missing_column(name, purpose) for name in missing
            ]
            arrow_files.load_value_labels(
                self.layout, filter(None, map(self.layout.find_column, names))
            )
        return ColumnSelection(columns=[self.find_first_column([name]) or name for name in names])

    def add_role(self, role: str, names: list[str] | str | None, purpose: str) -> None:
        """Register the columns `names`, if there are any, under `role`."""
        if names:
            self.input.roles[role] = self.select_columns(
                [names] if isinstance(names, str) else names, purpose
            )

    def has_variable(self, name: str) -> bool:
        """Return whether the table has `name`, or the finer variable from which it is derived."""
        finer_name = self.files.study.get_variable(name).of
        return self._has_column_or_recode(name) or bool(
            finer_name and self._has_column_or_recode(finer_name)
        )

    def reads_variable(self, name: str) -> bool:
        """Return whether the variable `name` is already registered for reading."""
        fields = [field.name for field in self.input.fields if field.role == "variable"]
        return name in fields or name in self.input.derived

    def add_variable(self, name: str) -> None:
        """Register the variable `name` for reading, or the finer one from which it is derived."""
        if self.reads_variable(name):
            return
        finer_name = self.files.study.get_variable(name).of
        if (
            finer_name
            and not self._has_column_or_recode(name)
            and self._has_column_or_recode(finer_name)
        ):
            self.add_variable(finer_name)
            self.input.derived.append(name)
        else:
            self.add_recoded_fields("variable", name, self.recodes.get(name, [Recode()]), name)

    def add_recoded_fields(
        self, role: Role, name: str, recodes: list[Recode], default_column: str
    ) -> None:
        """Register a field for each of `recodes`.

        Those that name no column use `default_column`.
        """
        for recode in recodes:
            is_last = recode == recodes[-1]
            selection = ColumnSelection(constant=recode.value)
            if recode.value is None:
                purpose = "for known results" if self.input.holds_results else f"for '{name}'"
                selection = self.select_columns(recode.column or [default_column], purpose)
                selection.period = recode.per
                selection.is_percent = recode.percent
            self.input.fields.append(
                Field(
                    role=role,
                    name=name,
                    selection=selection,
                    rules=build_rules(recode.levels, recode.missing),
                    otherwise=recode.otherwise,
                    unlisted="kept" if not recode.levels else "error" if is_last else "left_out",
                )
            )

    def _has_column_or_recode(self, name: str) -> bool:
        return name in self.recodes or self.has_column(name)


class DerivedTable(InputTable):
    """A table that SQL derives, with the variables that it is known to have."""

    def __init__(self, files: InputRegistry, input_spec: Input, variables: Iterable[str]) -> None:
        super().__init__(files, input_spec, {})
        self._variables = list(variables)

    @property
    def _columns(self) -> list[str]:
        return self._variables

    def has_column(self, name: str) -> bool:
        """Return whether `name` is one of the declared variables."""
        return name in self._variables


def build_rules(
    levels: dict[str, list[str | Range]], missing: list[str | Range], must_occur: bool = False
) -> list[Rule]:
    """Return a rule for each code of `levels`, then one for each `missing` code."""
    rules = [
        Rule(code=code, level=level, must_occur=must_occur)
        for level, codes in levels.items()
        for code in codes
    ]
    return rules + [Rule(code=code, level=None) for code in missing]
