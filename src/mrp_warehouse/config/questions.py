"""The schemas of questions, scales, variables and model settings."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mrp_warehouse import limits
from mrp_warehouse.config.coding import Coding, Name, Names, allow_single_item
from mrp_warehouse.config.files import Calibrations, Results
from mrp_warehouse.errors import format_values
from mrp_warehouse.formula.model_formula import AUTO, parse_formula
from mrp_warehouse.inference.settings import Draws, Engine, Priors, Seed, Settings, Strict

MIN_SCALE_QUESTIONS = 3
FormulaText = Annotated[str, AfterValidator(lambda text: parse_formula(text).text)]
Formulas = Annotated[
    list[FormulaText],
    Field(min_length=1, max_length=limits.MAX_FORMULAS),
    allow_single_item(FormulaText),
]


class Model(Strict):
    """Model settings. A question's keys override a geography's, which override the study's."""

    formula: Formulas | None = None
    """`auto` (the default), or a formula in lme4 notation. Several formulas are combined by
    stacking."""
    engine: Engine | None = None
    """The inference engine: `fast` (the default) or `nuts`."""
    draws: Draws | None = None
    """The number of posterior draws; 1,000 by default."""
    seed: Seed | None = None
    """The random seed; 1 by default. Another seed gives different draws from the same posterior."""
    priors: Priors | None = None
    """Priors that replace the weakly informative defaults."""
    fallback: bool | None = None
    """If `true` (the default), a fast fit with poor diagnostics is refined or refitted with NUTS.
    If `false`, it fails the build."""
    weighted: bool | None = None
    """If `false`, the survey weights are ignored."""
    period: Name | None = None
    """A variable in the formula, such as the survey year, whose levels get separate estimates."""
    at: dict[Name, str] | None = None
    """For variables that the frame lacks: the level to predict at, instead of averaging over the
    levels."""
    average_over: Names | None = None
    """Variables in the formula that only the survey has, such as the interview mode. Predictions
    are averaged over their levels."""
    extrapolate: Names | None = None
    """Variables whose frame values are accepted even if they are far outside the survey's range."""
    order: dict[Name, Names] | None = None
    """The order of the levels of a variable that is not numeric or a date, for `rw()` and
    `changes`."""
    modelled: Names | None = None
    """The modelled variables whose default terms are added if the formula names none; by default,
    all."""
    contrast_terms: bool | None = None
    """If `false`, no terms are added for subgroup gaps and changes that vary by area. Their
    intervals are then too narrow."""
    disclosure_control: bool | None = None
    """If `false`, small groups are published too, so outputs can reveal individual answers. Allowed
    only in the study's top-level `model`."""

    def apply_overrides(self, *overrides: "Model") -> "Model":
        """Return a copy updated with the non-null keys of `overrides`, applied in order."""
        updates = [
            (key, value) for override in overrides for key, value in override if value is not None
        ]
        return self.model_copy(update=dict(updates))

    @property
    def formulas(self) -> list[str]:
        """The formulas, or `auto` if none is set."""
        return [text.strip() for text in self.formula or [AUTO]]

    @property
    def settings(self) -> Settings:
        """The inference settings, with defaults for the keys that are not set."""
        return Settings(**self.model_dump(include=set(Settings.model_fields), exclude_none=True))


class Variable(Strict):
    """Settings that apply to a variable in every file."""

    label: str | None = Field(None, exclude=True)
    """The variable's display name in the report."""
    labels: dict[Name, str] = Field({}, exclude=True)
    """Display names in the report for the variable's levels, such as periods, demographic groups or
    states."""
    type: Literal["category", "number", "count", "us_state"] | None = None
    """The variable's type. A `count` is summed over small units. `us_state` accepts FIPS codes,
    postal codes and names."""
    fit_only: Names = []
    """Survey levels that the frame lacks. They get an effect in the model, but have no
    population."""
    of: Name | None = None
    """A finer variable from which this one is derived in files that have no column for it."""
    levels: dict[Name, Names] = {}
    """With `of`: for each level, the finer levels that it combines."""
    ratio: tuple[Name, Name] | None = None
    """A numerator and a denominator from which to compute this covariate if no file has it."""
    fill: Literal["mean", "median"] | float | None = None
    """The value to impute where an area covariate is missing."""

    @model_validator(mode="after")
    def _validate_coarsening(self) -> Self:
        if bool(self.of) != bool(self.levels):
            raise ValueError("`of` and `levels` go together")
        finer_level_counts = Counter(
            level.lower() for levels in self.levels.values() for level in levels
        )
        if duplicates := [level for level, count in finer_level_counts.items() if count > 1]:
            raise ValueError(f"{format_values(duplicates)} may belong to one level only")
        return self


class Question(Coding):
    """A survey question to estimate, with its coding and model."""

    name: Name
    """The question's name in the published tables."""
    label: str | None = None
    """The question's wording, or a display title."""
    ordered: bool = False
    """Whether `answers` are ordinal, in the order listed."""
    surveys: dict[Name, Coding | None] = {}
    """By survey: keys that override the question's coding, or `null` if the survey didn't ask the
    question."""
    geographies: Names | None = None
    """The geographies to estimate for; by default, all. With `[]`, only scales and elections use
    the question."""
    model: Model = Model()
    """Keys that override the study's and the geography's `model` for this question."""
    calibrate: Calibrations = None
    """Known results to which every posterior draw is calibrated, such as referendum results by
    state."""
    reweight: Results | None = None
    """Known shares of yes answers by a survey variable. The survey weights are adjusted to match
    them (Hur and Achen)."""

    @property
    def calibrated_period(self) -> str | None:
        """The period that the results under `calibrate` describe, if any."""
        return self.calibrate[0].period if self.calibrate else None

    @model_validator(mode="after")
    def _validate_known_results(self) -> Self:
        if self.reweight and not (self.reweight.by and self.reweight.share):
            raise ValueError("`reweight` needs `by` and `share`")
        if len({calibration.period for calibration in self.calibrate or []}) > 1:
            raise ValueError("all results under `calibrate` must be of one `period`")
        return self


class Scale(Strict):
    """A latent score, such as ideology, measured by several yes/no questions."""

    name: Name
    """The scale's name in the published tables."""
    label: str | None = None
    """A display title."""
    questions: Names
    """The names of at least three questions. A respondent need not have answered all of them."""
    rises_with: Name
    """The question whose positive answer means a higher score."""
    geographies: Names | None = None
    """The geographies to estimate for; by default, all."""
    model: Model = Model()
    """Keys that override the study's `model` for this scale."""

    @model_validator(mode="after")
    def _validate_questions(self) -> Self:
        if len(set(self.questions)) < max(MIN_SCALE_QUESTIONS, len(self.questions)):
            raise ValueError("needs at least three different `questions`")
        if self.rises_with not in self.questions:
            raise ValueError("`rises_with` must be one of its `questions`")
        return self
