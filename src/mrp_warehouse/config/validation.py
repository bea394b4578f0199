"""The schema of validation checks on the estimates, following Warshaw and Rodden (2012)."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from mrp_warehouse.config.coding import Name, Names
from mrp_warehouse.config.files import Results
from mrp_warehouse.config.questions import FormulaText
from mrp_warehouse.inference.settings import Strict

BUILT_IN_METHODS = {"mrp", "direct", "demographics_only", "simple_geography", "full_geography"}


class FitSelection(Strict):
    """The questions and geographies that a check applies to."""

    questions: Names | None = None
    """The questions to check; by default, every yes/no question that is estimated."""
    geographies: Names | None = None
    """The geographies to check; by default, every geography that is fitted."""

    def includes(self, question: str, geography: str) -> bool:
        """Return whether the fit of `question` on `geography` is selected."""
        has_question = not self.questions or question in self.questions
        has_geography = not self.geographies or geography in self.geographies
        return has_question and has_geography


class Comparison(FitSelection):
    """A check that compares the study's formula with alternative formulas."""

    paper_models: bool = False
    """Also fit three reduced models, following Warshaw and Rodden (2012): the formula's demographic
    terms only, its area effects only, and all its geographic terms."""
    formulas: dict[Name, FormulaText] = {}
    """Additional formulas to compare, by name."""

    @model_validator(mode="after")
    def _validate_formula_names(self) -> Self:
        if conflicts := BUILT_IN_METHODS & self.formulas.keys():
            raise ValueError(
                f"'{min(conflicts)}' names a built-in method; call the formula something else"
            )
        return self


class SplitSample(Comparison):
    """Split-sample validation: estimates from small samples are scored against held-out
    respondents."""

    name: Name = "split_sample"
    """The check's name in the published tables."""
    sizes: Annotated[list[Annotated[int, Field(ge=50)]], Field(min_length=1, max_length=20)]
    """The sample sizes to test, in respondents."""
    repeats: Annotated[int, Field(ge=1, le=5000)] = 200
    """The number of samples to draw for each size."""
    baseline: Annotated[float, Field(gt=0, lt=1)] = 0.75
    """The share of respondents that is held out. Their raw means are treated as the true values."""


class CrossValidation(Comparison):
    """K-fold cross-validation over respondents and over areas."""

    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """The number of folds into which the respondents, and the areas, are divided."""


class Outside(Strict):
    """External validation: estimates are scored against actual results."""

    name: Name
    """The check's name in the published tables."""
    question: Name | None = None
    """The yes/no question to score."""
    election: Name | None = None
    """The election to score, instead of a question."""
    geography: Name
    """The geography that the results are for."""
    results: Results
    """The actual shares in some or all areas."""
    proxies: dict[Name, Results] = {}
    """Proxy measures to score alongside MRP, such as the presidential vote."""

    @model_validator(mode="after")
    def _validate_subject(self) -> Self:
        if bool(self.question) == bool(self.election):
            raise ValueError("give a `question` or an `election`")
        if {"mrp", "direct"} & self.proxies.keys():
            raise ValueError("a proxy can't be called mrp or direct")
        return self


class ModelChecks(FitSelection):
    """Checks of model fit, which compare observed with predicted shares."""

    variables: Names = []
    """Survey columns to group the checks by, in addition to the variables that the study already
    reads."""


class Validation(Strict):
    """The validation checks to run."""

    split_samples: list[SplitSample] = []
    """Estimate from small samples, and score against the rest of the survey."""
    cross_validation: CrossValidation | None = None
    """Predict held-out respondents and areas, to compare formulas."""
    outside: list[Outside] = []
    """Score the estimates against actual results."""
    model_checks: ModelChecks | None = None
    """Compare observed with predicted shares, and compute direct estimates with design-based
    intervals."""

    @property
    def comparisons(self) -> list[Comparison]:
        """The split-sample checks, followed by the cross-validation if there is one."""
        return [*self.split_samples, *filter(None, [self.cross_validation])]
