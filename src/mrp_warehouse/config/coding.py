"""The schema of recodes, filters and question codings, which map a file's codes to levels."""

import re
from datetime import date
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from mrp_warehouse import limits
from mrp_warehouse.inference.settings import Strict
from mrp_warehouse.utils.normalization import normalize_digits
from mrp_warehouse.utils.tables import validate_column_name

Name = Annotated[
    str,
    Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f`]*$"),
    AfterValidator(validate_column_name),
]
UNDECIDED = "(undecided)"
SHARE_SUM_TOLERANCE = 0.011
Share = Annotated[float, Field(ge=0, le=1)]


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def allow_single_item(item_type: Any) -> BeforeValidator:
    """Return a validator that accepts a single `item_type` value as a list of one."""
    return BeforeValidator(_wrap_in_list, json_schema_input_type=item_type | list[item_type])


Columns = Annotated[list[Name], Field(min_length=1), allow_single_item(str)]
Names = Annotated[list[Name], allow_single_item(str)]


class Range(Strict):
    """The numbers from `min` to `max`, inclusive. Either bound may be omitted."""

    min: float | None = None
    """The lower bound."""
    max: float | None = None
    """The upper bound."""

    def __str__(self) -> str:
        return "{:g} to {:g}".format(*self.bounds)

    @property
    def bounds(self) -> tuple[float, float]:
        """The lower and upper bound. An omitted bound is infinite."""
        return (
            float("-inf") if self.min is None else self.min,
            float("inf") if self.max is None else self.max,
        )

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if self.bounds[0] > self.bounds[1]:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        return self


# The readers normalize the digits of a file's values in the same way.
TextCode = Annotated[str, AfterValidator(normalize_digits), Tag("code")]
Code = Annotated[
    TextCode | Annotated[Range, Tag("range")],
    Discriminator(lambda code: "range" if isinstance(code, dict | Range) else "code"),
]
Codes = Annotated[list[Code], allow_single_item(str | float | Range)]


class Dates(Strict):
    """The dates from `min` to `max`, inclusive. Either bound may be omitted."""

    min: date = date.min
    """The first day, as in `2024-10-01`."""
    max: date = date.max
    """The last day."""

    def __str__(self) -> str:
        return f"{self.min} to {self.max}"


class Excluded(Strict):
    """A condition that matches every value except those listed."""

    model_config = ConfigDict(serialize_by_alias=True)

    codes: "Conditions" = Field(alias="not")
    """The codes, ranges or dates to exclude. Blank values are kept."""

    def __str__(self) -> str:
        return f"not {' or '.join(str(code) or 'blank' for code in self.codes)}"


def _get_condition_tag(code: Any) -> str:
    if not isinstance(code, dict):
        return type(code).__name__.lower() if isinstance(code, Strict) else "code"
    if "not" in code:
        return "excluded"
    has_dates = any(re.match(r"\d{4}-", str(bound)) for bound in code.values())
    return "dates" if has_dates else "range"


Condition = Annotated[
    TextCode
    | Annotated[Range, Tag("range")]
    | Annotated[Dates, Tag("dates")]
    | Annotated[Excluded, Tag("excluded")],
    Discriminator(_get_condition_tag),
]
Conditions = Annotated[list[Condition], allow_single_item(str | float | Range | Dates | Excluded)]
Excluded.model_rebuild()


def validate_disjoint_codes(levels: dict[str, list[str | Range]]) -> None:
    """Raise ValueError if two levels list the same code or have overlapping ranges.

    A listed code takes precedence over a range that contains it, so that is no conflict.
    """
    levels_by_code: dict[str, str] = {}
    ranges = []
    for level, codes in levels.items():
        for code in codes:
            if isinstance(code, Range):
                ranges.append((level, *code.bounds))
                continue
            other_level = levels_by_code.setdefault(code.strip().lower(), level)
            if other_level != level:
                raise ValueError(
                    f"the code '{code}' is listed for both '{other_level}' and '{level}'"
                )
    for (first_level, low, high), (second_level, other_low, other_high) in combinations(ranges, 2):
        if first_level != second_level and low <= other_high and other_low <= high:
            raise ValueError(f"the ranges of '{first_level}' and '{second_level}' overlap")


class Recode(Strict):
    """A rule that maps a file's column to the levels or values of a variable."""

    column: Columns | None = None
    """The source column; by default, the variable's name. The values of several columns are joined
    with '-'."""
    value: str | None = None
    """A constant level for every row, instead of a column."""
    levels: dict[Name, Codes] = {}
    """For each level, the codes, value labels or ranges that map to it."""
    missing: Codes = []
    """Codes to treat as missing."""
    otherwise: Name | None = None
    """The level for all unlisted codes. Without it, an unlisted code is an error."""
    per: Literal["day", "week", "month", "year"] | None = None
    """For dates or timestamps: replace each value with the first day of its period, as in
    `2024-10-28`."""
    percent: bool = False
    """Whether the numbers are percentages, to be divided by 100."""

    @model_validator(mode="before")
    @classmethod
    def _expand_column_shorthand(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_recode(self) -> Self:
        if self.column and self.value is not None:
            raise ValueError("give a `column` or a `value`, not both")
        validate_disjoint_codes({**self.levels, "(missing)": self.missing})
        return self


Recodes = Annotated[
    list[Recode],
    Field(min_length=1),
    BeforeValidator(_wrap_in_list, json_schema_input_type=str | Recode | list[str | Recode]),
]


class Undecided(Strict):
    """Undecided respondents, who are allocated fractionally to the answers."""

    codes: Annotated[Codes, Field(min_length=1)]
    """The codes that mean undecided."""
    to: dict[Name, Share] = {}
    """The share that is allocated to each answer; by default, equal shares."""


class Coding(Strict):
    """How the answers to a question are coded in one survey."""

    column: Name | None = None
    """The column that has the answers."""
    lookup: Name | None = None
    """A template for a column name, such as `HouseCand{}Party_post`. Each respondent's code
    replaces `{}`, and the answer is read from that column."""
    positive: Codes = []
    """Codes that count as yes. `""` matches a blank value."""
    negative: Codes = []
    """Codes that count as no."""
    answers: Annotated[dict[Name, Codes], Field(max_length=limits.MAX_ANSWERS)] = {}
    """For a categorical question, the codes of each answer."""
    numeric: Range | None = None
    """For a numeric question, the range of valid answers."""
    missing: Codes = []
    """Codes to treat as missing, regardless of `other_answers`."""
    undecided: Undecided | None = None
    """Codes of undecided respondents, to allocate among the answers. To exclude these respondents,
    list the codes under `missing` instead."""
    other_answers: Name = "left_out"
    """How unlisted codes are counted: `left_out`, `negative`, `positive` or one of `answers`."""
    successes: Name | None = None
    """For a survey of cell counts, the column with the number of yes answers."""
    trials: Name | None = None
    """For a survey of cell counts, the column with the total number of answers."""
    only: dict[Name, Conditions] = {}
    """Use only respondents with these codes or levels. The frame is restricted to the same
    population."""
    stands_for_everyone: bool = False
    """Estimate for the whole frame, even though `only` filters on a variable that the frame
    lacks."""
    weight: Name | None = None
    """A column of survey weights for this question only, such as those of a later wave."""
    stand_in: Recode | None = None
    """Another column whose listed codes replace the answer, such as a straight-ticket vote."""
    preset: Name | None = None
    """The question in the survey's preset that supplies the defaults; by default, the one with the
    same name."""

    @property
    def levels(self) -> dict[str, list[str | Range]]:
        """The codes of each answer. A binary question has the answers `positive` and `negative`."""
        return self.answers or {"positive": self.positive, "negative": self.negative}

    @property
    def kind(self) -> Literal["binary", "categorical", "numeric"]:
        """The outcome type, which depends on whether `numeric` or `answers` is set."""
        if self.numeric:
            return "numeric"
        return "categorical" if self.answers else "binary"

    @property
    def undecided_shares(self) -> dict[str, float]:
        """The share of undecided respondents for each answer. Empty if `undecided` is not set."""
        if not self.undecided:
            return {}
        return self.undecided.to or dict.fromkeys(self.levels, 1 / len(self.levels))

    def validate_coding(self) -> None:
        """Raise ValueError if the coding is invalid. Call it after presets and keys are merged."""
        coding_forms = [self.positive or self.negative, self.answers, self.numeric, self.successes]
        if sum(map(bool, coding_forms)) != 1:
            raise ValueError(
                "needs one of `positive` and `negative`, `answers`, `numeric`, or `successes`"
            )
        if not (self.trials if self.successes else self.column):
            raise ValueError("needs `trials`" if self.successes else "needs a `column`")
        if self.other_answers not in ["left_out", *self.levels]:
            raise ValueError(f"`other_answers` must be left_out or one of {list(self.levels)}")
        if self.stand_in and not (self.stand_in.column and self.stand_in.levels):
            raise ValueError("needs a `column` and `levels` under `stand_in`")
        if self.answers and len(self.answers) < 2:
            raise ValueError("needs at least two `answers`")
        if not (self.successes or self.numeric):
            for answer, codes in self.levels.items():
                if not codes and answer != self.other_answers:
                    raise ValueError(f"needs codes for `{answer}`, or `other_answers: {answer}`")
        self._validate_undecided()
        undecided_codes = self.undecided.codes if self.undecided else []
        validate_disjoint_codes(
            {**self.levels, "(missing)": self.missing, UNDECIDED: undecided_codes}
        )

    def _validate_undecided(self) -> None:
        if not self.undecided:
            return
        if self.successes or self.numeric:
            raise ValueError("can't share out `undecided` numbers or counts")
        shares = self.undecided_shares
        has_unknown_answer = bool(shares.keys() - self.levels.keys())
        if has_unknown_answer or abs(sum(shares.values()) - 1) > SHARE_SUM_TOLERANCE:
            raise ValueError(f"needs shares of {list(self.levels)} that add up to 1 in `undecided`")
