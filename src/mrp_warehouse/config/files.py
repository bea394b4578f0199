"""The schemas of the parts of a study that refer to an input file or table."""

import hashlib
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from mrp_warehouse.config.coding import (
    Columns,
    Conditions,
    Name,
    Names,
    Recodes,
    Share,
    allow_single_item,
)
from mrp_warehouse.inference.settings import Strict

FilePath = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]


class TableReference(Strict):
    """A reference to a file or a database table."""

    needs_location: ClassVar[bool] = True

    path: FilePath | None = None
    """A file path, relative to the data directory. It may name a member of an archive:
    `data.zip/poll.sav`."""
    table: Name | None = None
    """A model, seed or source in your dbt project. With `path`, a table in that DuckDB file."""

    @property
    def location(self) -> str | None:
        """The `path`, or else the `table`."""
        return self.path or self.table

    @model_validator(mode="after")
    def _validate_location(self) -> Self:
        if self.needs_location and not self.location:
            raise ValueError("give a `path` or a `table`")
        return self


class ReadOptions(Strict):
    """Options for reading a file."""

    sheet: Name | None = None
    """The workbook sheet, R data frame or zip archive member to read, if several match."""
    encoding: Name | None = None
    """The text encoding, such as `cp1250`, if it is not UTF-8, Windows-1252 or UTF-16. It applies
    to every use of the file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only if it can't be inferred from the numbers."""
    only: dict[Name, Conditions] = {}
    """A row filter: for each column, the codes, ranges or dates to keep or, under `not`, to
    exclude."""


class Source(ReadOptions, TableReference):
    """An input table, with its read options and recodes."""

    variables: dict[Name, Recodes] = {}
    """For each variable, the column to read and how to recode it. With several rules, the first
    that gives a level applies."""


class Survey(Source):
    """A table of survey respondents."""

    path: FilePath | None = None
    """A file path, or a pattern such as `polls/{district}-*.csv` that matches one file per poll."""
    optional: Names = []
    """Columns that may be missing from some of the files that match the pattern."""
    name: Name
    """The survey's name, used in a question's `surveys` and as its level of the variable
    `survey`."""
    preset: Name | None = None
    """Predefined keys for a well-known survey, such as `ces2020` or `cps`. Keys set here override
    them."""
    id: Columns | None = None
    """The respondent ID column. A duplicate ID within a poll is an error."""
    weight: Name | None = None
    """The column of survey weights. Their scale doesn't matter."""
    poll: Name | None = None
    """For a file with several polls, the column that identifies the poll. Weights are normalized
    within each poll."""
    zip: Name | None = None
    """The column of ZIP or postal codes, for geographies with a crosswalk."""
    count: Name | None = None
    """For a table of counts, the column with the number of respondents in each row."""
    allow_missing: Share = 0.1
    """The maximum share of respondents that may be excluded for a missing variable, weight or
    location."""
    allow_unmatched_zips: Share = 0.25
    """The maximum share of ZIP codes that may be missing from a crosswalk."""
    allow_outside: bool = False
    """Accept respondents in areas that the frame lacks, even if many of the frame's areas have no
    respondents, which usually indicates mismatched area keys."""


class AreaSource(Source):
    """An input table whose rows describe areas or small units."""

    area: Columns | None = None
    """The area ID column; by default, the geography's `area`. The values of several columns are
    joined with '-'."""
    units: Name | None = None
    """The name of the small units that the rows describe, if these are not the geography's
    areas."""


class Margin(AreaSource):
    """A table of marginal population counts by area, used as a raking target."""

    by: Names
    """The variables that the counts are broken down by; empty for area totals."""
    count: Name = "count"
    """The column of population counts."""
    columns: dict[Name, Columns] = {}
    """For a wide table of one variable: the columns to sum for each level."""
    shares: bool = False
    """Use only the table's proportions, scaled to the total of the first margin."""

    @model_validator(mode="after")
    def _validate_wide_columns(self) -> Self:
        if self.columns and len(self.by) != 1:
            raise ValueError("`columns` needs exactly one variable in `by`")
        return self


class SeedTable(Source):
    """The joint distribution that raking starts from."""

    count: Name | None = "count"
    """The column of counts or weights. With `count: null`, each row is one person."""
    by: Name | None = None
    """A parent group, such as `state`: each area uses only its group's rows. By default it uses all
    rows."""
    add: Annotated[float, Field(ge=0)] = 0.0
    """A pseudocount added to every cell, so that raking can fill cells that are empty in one
    group's rows."""


class Acs(TableReference):
    """American Community Survey (ACS) tables from which to build a frame."""

    path: FilePath | None = None
    """A directory, archive or single file with the tables, in any of the common layouts."""
    cells: Literal["adults_25", "citizens"] = "adults_25"
    """`adults_25` is adults aged 25 and over by sex, four races and five education levels.
    `citizens` is citizens by sex, five races and college degree."""
    age: bool = False
    """Whether to add five age groups, starting at 18."""
    cvap: FilePath | None = None
    """The Citizen Voting Age Population (CVAP) special tabulation, used instead of the B05003
    tables to count citizens by race."""
    encoding: Name | None = None
    """The text encoding of all these files. By default it is detected, and `cvap` is read as
    Latin-1, as published."""
    units: Name | None = None
    """The name of the small units that the tables describe, if these are not the geography's
    areas."""


class FrameSource(AreaSource):
    """The poststratification frame: a table of cells, a seed with margins, or ACS tables."""

    needs_location = False

    path: FilePath | None = None
    """A file with one row per area and cell."""
    count: Name = "count"
    """The column with each cell's population."""
    seed: SeedTable | None = None
    """A joint table or microdata, to be raked to `margins`."""
    margins: list[Margin] = []
    """The known marginal counts of each area."""
    acs: Acs | None = None
    """Build the frame from American Community Survey tables."""

    @model_validator(mode="after")
    def _validate_single_source(self) -> Self:
        if sum(map(bool, [self.location, self.seed, self.acs])) != 1:
            raise ValueError("give one of `path` or `table`, `seed` with `margins`, or `acs`")
        if self.seed and not self.margins:
            raise ValueError("a `seed` needs `margins`")
        return self


class AreasFile(AreaSource):
    """A table of area attributes, such as names and covariates."""

    name: Name | None = None
    """The column with the areas' display names."""
    keep: Names = []
    """Columns to publish in the table `areas` even if no formula uses them."""


class Parent(Source):
    """A table of attributes of a parent group of areas, such as states."""

    name: Name
    """The variable, such as `state`, whose levels the rows describe."""
    key: Name | None = None
    """The column with those levels; by default, the variable's name."""


class Shapes(TableReference):
    """Boundary polygons. A database table needs a column `geometry` in longitude and latitude, as
    GEOMETRY, WKB or WKT."""

    path: FilePath | None = None
    """A shapefile (also zipped), GeoJSON, GeoPackage or GeoParquet file."""
    area: Columns | None = None
    """The column that identifies each shape."""
    layer: Name | None = None
    """The layer or archive member to read, if there are several."""
    only: dict[Name, Conditions] = {}
    """Use only the shapes where each of these columns has one of these codes."""
    covers: Literal["all", "part"] | None = None
    """Whether the districts cover `all` of the small units' territory or only `part` of it. By
    default this is inferred from the overlaps."""


class Units(Source):
    """Small geographic units, such as precincts, block groups or tracts, that are aggregated to
    districts."""

    name: Name
    """The name by which other files refer to these units, in their `units` key."""
    key: Columns
    """The unit ID column in `path`. It is also the default for other files of these units."""
    population: Name
    """The population column in `path`, used to weight covariates."""
    shapes: Shapes | None = None
    """The units' boundaries."""
    split_by: Name | None = None
    """Finer units, such as blocks, whose population apportions a unit among the districts that it
    overlaps."""


class Assignment(Source):
    """A table that assigns each small unit to a district, such as a block assignment file."""

    units: Name
    """The name of the small units that the table lists."""
    unit: Columns | None = None
    """The unit ID column; by default, the units' `key`."""
    area: Columns | None = None
    """The district ID column; by default, the geography's `area`."""


class Crosswalk(AreaSource):
    """A mapping from ZIP codes to areas, used to locate respondents."""

    needs_location = False

    path: FilePath | None = None
    """The crosswalk file. If it is omitted, `units` must be ZIP code areas, and their overlaps with
    the areas are used."""
    zip: Name | None = None
    """The ZIP code column; by default, the one that Geocorr, HUD and Census files use."""
    weight: Name | None = None
    """The column with the ZIP code's population or share in the area; by default, the one that
    Geocorr, HUD and Census files use."""
    rule: Literal["probability", "largest"] = "probability"
    """`probability` assigns a respondent to all of the ZIP code's areas, in proportion to their
    shares. `largest` uses only the area with the largest share."""
    by: Name | None = None
    """A frame variable, such as `race`. Each area's share is also weighted by the area's
    composition on that variable."""

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if not (self.location or self.units):
            raise ValueError("give a `path`, a `table` or `units`")
        return self


class Neighbours(Source):
    """A table of pairs of adjacent areas. Each pair needs to be listed only once."""

    area: Columns | None = None
    """The area ID column; by default, the geography's `area`."""
    neighbour: Columns = ["neighbour_id"]
    """The column with the adjacent area's ID."""


class Results(AreaSource):
    """Known results for areas, for parent groups, or for the whole geography."""

    needs_location = False

    by: Name | None = None
    """The parent group, such as `state`, that the rows describe; by default, the areas."""
    share: Name | None = None
    """The column with the share of yes answers, or the first party's share, from 0 to 1."""
    votes: dict[Name, Columns] = {}
    """For each answer or party, the columns with its counts or, with `party`, its labels in that
    column. An area's rows are summed."""
    party: Name | None = None
    """For a file with one row per candidate: the column with the party labels that `votes`
    lists."""
    count: Name = "votes"
    """With `party`, the column of vote counts."""
    candidate: Name | None = None
    """With `party`, the column of candidate names, used to combine a candidate's ballot lines; by
    default, `candidate`."""
    other_parties: Names = []
    """With `party`, party labels to exclude even though they have many votes."""
    percent: bool = False
    """Whether `share` is a percentage, from 0 to 100."""
    blank_is_zero: bool = False
    """Whether a blank value means zero votes, because the party had no candidate."""
    period: Name | None = None
    """For a question with periods, the period that these results describe."""
    value: Share | None = None
    """A single share for the whole geography, instead of a file."""

    @model_validator(mode="after")
    def _validate_result_form(self) -> Self:
        has_value = self.value is not None
        form_count = sum([bool(self.share), bool(self.votes), has_value])
        if form_count != 1 or bool(self.location) == has_value:
            raise ValueError("give a `path` or `table` with `share` or `votes`, or else a `value`")
        if self.party and not self.votes:
            raise ValueError("`party` needs `votes`")
        if self.percent and not self.share:
            raise ValueError("`percent` needs `share`")
        return self

    @property
    def columns(self) -> list[str]:
        """The `share` column, or else all the names under `votes`."""
        if self.share:
            return [self.share]
        return [name for names in self.votes.values() for name in names]

    def get_attribute_name(self, column: str) -> str:
        """Return the area attribute name of `column`, with a hash of the keys that affect it."""
        return f"{column} ({hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]})"


class Calibration(Results):
    """Known results to which every posterior draw is calibrated."""

    by: Name | None = None
    """The parent group or frame variable that the rows describe, such as `state` or `race`."""
    geographies: Names | None = None
    """The geographies to calibrate; by default, all."""

    def applies_to(self, geography: str) -> bool:
        """Return whether these results calibrate `geography`."""
        return self.geographies is None or geography in self.geographies


Calibrations = Annotated[list[Calibration], allow_single_item(Calibration)] | None
