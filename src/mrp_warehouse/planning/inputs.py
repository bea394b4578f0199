"""Specifications of the columns to read from a study's inputs, and of how values are coded."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from mrp_warehouse.config.coding import Condition, Range
from mrp_warehouse.config.files import Survey, Units
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.schema import Expectation
from mrp_warehouse.errors import InputError
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.utils.files import get_file_signature

Kind = Literal[
    "survey", "frame", "seed", "margin", "areas", "parent", "units",
    "crosswalk", "assignment", "census", "shapes", "neighbours",
]  # fmt: skip
Role = Literal["variable", "area", "key", "answer", "filter", "successes", "trials"]
KEPT = "kept"


class ColumnSelection(BaseModel):
    """Where a value comes from: columns joined with '-', or a constant."""

    columns: list[str] = []
    constant: str | None = None
    lookup: dict[str, str] = {}
    """For each number, the column that holds the value."""
    lookup_indices: dict[str, int] = {}
    """Each code's number in `lookup`, if the first column doesn't hold those numbers."""
    stand_in: tuple[str, dict[str, list[str | Range]]] | None = None
    """A substitute column, and the values with which its codes override this column's."""
    is_percent: bool = False
    period: str | None = None
    """For dates, the period to which they are truncated."""
    blank: str | None = None
    """The value that replaces a blank."""
    meeting: list[Condition] = []
    """Conditions. If there are any, the value is KEPT where they are met, and null elsewhere."""

    @property
    def label(self) -> str | None:
        """The column names for use in messages, or None if there are no columns."""
        return ", ".join(self.columns) or None


class Rule(BaseModel):
    """A mapping from one code or range of codes to a level."""

    code: str | Range
    level: str | None
    """None marks a missing value."""
    keeps_value: bool = False
    must_occur: bool = False


class Field(BaseModel):
    """One value to read from each row of an input, and the rules that recode it."""

    role: Role
    name: str
    selection: ColumnSelection = ColumnSelection()
    rules: list[Rule] = []
    otherwise: str | None = None
    unlisted: Literal["kept", "error", "left_out"] = "kept"
    """The handling of a value to which neither `rules` nor `otherwise` assigns a level."""
    is_audited: bool = False
    """Whether many unlisted answers are reported, because the study doesn't set their handling."""
    is_category: bool = False
    filter_name: str | None = None

    @property
    def codes(self) -> list[str]:
        """The rules' literal codes, without ranges."""
        return [rule.code for rule in self.rules if isinstance(rule.code, str)]

    @property
    def holds_numbers(self) -> bool:
        """Whether values are parsed as decimals. Codes and keys aren't: `1,2` may be a list."""
        if self.rules:
            return len(self.codes) < len(self.rules)
        return self.role not in ("area", "key") and not self.is_category


class Filter(BaseModel):
    """One condition of a survey's `only`, or of a question's."""

    question: str = ""
    name: str
    codes: list[Condition]
    is_of_levels: bool = False
    """Whether it names a variable and its levels, and not a column and its codes."""
    stands_for_everyone: bool = False

    def __str__(self) -> str:
        return f"{self.name} {' or '.join(str(code) or 'blank' for code in self.codes)}"


class FrameFilter(BaseModel):
    """A survey filter that also restricts the frame."""

    input_id: str
    filter: Filter
    variable: str
    """The frame's name for the filtered variable."""
    names_levels: bool
    """Whether the filter's codes are that variable's levels, with no recoding between them."""


class Input(BaseModel):
    """The specification of one input: its location, its header and the columns to read."""

    input_id: str
    kind: Kind
    owner: str
    """The survey, geography, parent group or units that it belongs to."""
    source: TableMetadata
    """Its location, without header metadata."""
    layout: TableMetadata | None = None
    """None for shapes, and for tables that SQL derives from census files."""
    sha256: str | None = None
    stamps: dict[Path, str] = {}
    """The signature of each of its files, taken before hashing."""
    decimal: str | None = None
    constants: dict[str, str] = {}
    """Columns that the file lacks, and the one value that the study gives each."""
    roles: dict[str, ColumnSelection] = {}
    fields: list[Field] = []
    derived: list[str] = []
    """Variables that coarsen one of its fields."""
    units: str | None = None
    wide: dict[str, list[str]] = {}
    """For a margin with columns per level: those columns."""
    census_lines: dict[str, tuple[str, int]] = {}
    """For a census file: each column's table and line."""
    census_table: str | None = None
    """For a table that SQL derives from census files: which one."""
    assigns: str | None = None
    """For an assignment file: the units that it lists."""
    is_shares: bool = False
    only: dict[str, list[Condition]] = {}
    test_response_codes: dict[str, list[str]] = {}
    """For a survey: columns, and their values that mark a row as not a real response."""
    checks_weight_scales: bool = False
    """For a survey: whether the study leaves `poll` unset."""
    infers_weights: bool = False
    """For a crosswalk: whether the study leaves `weight` unset."""
    poll_variables: list[str] = []
    """For a survey: the variables that describe its polls, and not its respondents."""
    unordered_periods: list[str] = []
    """For a survey: the period variables for which the study gives no `order`."""
    optional: list[str] = []
    undecided: dict[str, dict[str, float]] = {}
    """For some questions, each answer's share of the undecided."""
    filters: list[Filter] = []
    weights: dict[str, str] = {}
    """For a survey, the column of each question that has weights of its own."""
    parties: dict[str, str | None] = {}
    """For results with a row for each candidate: each label's variable, or None to leave it out."""
    holds_results: bool = False
    adds_rows: bool = False
    """For results with a column of votes for each party, where an area may have several rows."""

    @property
    def path(self) -> Path:
        """The path of the file, or the name of the relation."""
        return self.source.path

    @property
    def weight_columns(self) -> list[str]:
        """The distinct columns of question-specific weights."""
        return list(dict.fromkeys(self.weights.values()))

    def validate_unchanged(self) -> None:
        """Raise an error if a file has changed since it was hashed.

        Call this after reading, since the hash must be that of the published rows.
        """
        for path, signature in self.stamps.items():
            if get_file_signature(path) != signature:
                raise InputError(f"{path} changed while it was being read. Build again.")


class Inputs(BaseModel):
    """A list of input specifications, with lookups."""

    inputs: list[Input]

    def get_inputs(self, *kinds: Kind, owner: str | None = None) -> list[Input]:
        """Return the inputs of any of `kinds`, restricted to `owner` if it is given."""
        return [spec for spec in self.inputs if spec.kind in kinds and owner in (None, spec.owner)]

    def get_input(self, input_id: str) -> Input:
        """Return the input with `input_id`."""
        return next(spec for spec in self.inputs if spec.input_id == input_id)


class IngestionPlan(Inputs):
    """The part of a plan for reading, raking and auditing. It excludes formulas and labels."""

    surveys: list[Survey]
    geographies: list[Geography]
    units: list[Units]
    expectations: list[Expectation]
