"""The top-level schema of a study file. docs/study.md is the reference for users."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mrp_warehouse.config.coding import Name, Share, allow_single_item
from mrp_warehouse.config.elections import Election, extract_inline_questions
from mrp_warehouse.config.files import Calibration, FilePath, Parent, ReadOptions, Survey, Units
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.modelled import Modelled
from mrp_warehouse.config.questions import Model, Question, Scale, Variable
from mrp_warehouse.config.validation import Validation
from mrp_warehouse.errors import format_suggestion, format_values
from mrp_warehouse.inference.settings import Strict

FORMAT_VERSION = 1
Coverage = Annotated[float, Field(gt=0, lt=1)]


class Expectation(Strict):
    """A Great Expectations check on one column of a survey's respondents or a geography's areas."""

    table: Name
    """The name of the survey or geography to check."""
    column: Name
    """The column to check: a variable, a question or `weight`."""
    type: Annotated[str, Field(pattern=r"^expect_column_[a-z_]+$")]
    """The expectation's name, such as `expect_column_mean_to_be_between`."""
    min_value: float | None = None
    """The minimum accepted value."""
    max_value: float | None = None
    """The maximum accepted value."""
    value_set: list[str] | None = None
    """The accepted values, for `expect_column_values_to_be_in_set` and similar expectations."""
    mostly: Share | None = None
    """The share of rows that must pass; by default, all."""
    severity: Literal["error", "warning"] = "error"
    """With `error`, a failure stops the build. With `warning`, it is only reported."""


class Compute(Strict):
    """Settings for running fits in parallel."""

    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The number of fits to run in parallel; by default, one per core. MRP_WORKERS overrides it."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run fits on. MRP_DASK_SCHEDULER overrides it."""


class Study(Strict):
    """The top-level keys of a study file."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
    """The base name of the published files. It may contain letters, digits, `_` and `-`."""
    label: str | None = Field(None, exclude=True)
    """The report's title."""
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    """The version of the study file format."""
    simulated: bool = False
    """Whether to mark every output as based on simulated data."""
    surveys: Annotated[list[Survey], Field(min_length=1)]
    """The tables of respondents, which are pooled."""
    questions: Annotated[list[Question], Field(min_length=1, max_length=1000)]
    """The survey questions to estimate."""
    geographies: Annotated[list[Geography], Field(min_length=1, max_length=100)]
    """The sets of areas to estimate for."""
    model: Model = Model()
    """The default model settings. A geography or a question can override them."""
    variables: dict[Name, Variable] = {}
    """By variable: settings that apply in every file, such as its type."""
    files: dict[FilePath, ReadOptions] = {}
    """By file path: read options that apply wherever the study uses the file."""
    modelled: dict[Name, Modelled] = {}
    """Survey variables to model and add to every frame, such as past vote. Each may use the earlier
    ones as predictors."""
    parents: list[Parent] = []
    """Tables that describe parent groups of areas, such as states."""
    units: list[Units] = []
    """Small units, such as precincts, tracts or blocks, that are aggregated to districts."""
    scales: list[Scale] = []
    """Latent scores, each measured by several questions."""
    elections: list[Election] = []
    """Elections for which to estimate vote shares, win probabilities and seats."""
    intervals: Annotated[list[Coverage], Field(max_length=10), allow_single_item(float)] = []
    """Coverage levels of intervals to publish in addition to the 90% intervals, such as `[0.5,
    0.95]`."""
    history: Annotated[int, Field(ge=0, le=100_000)] = 250
    """The number of builds that the table `history` keeps. Lower it to remove the oldest."""
    validation: Validation = Validation()
    """Checks of the estimates against held-out respondents or real results."""
    expectations: list[Expectation] = []
    """Custom data checks, which run before any fit."""
    compute: Compute = Compute()
    """The number of workers, or the Dask cluster, that runs the fits."""

    def get_geography(self, name: str) -> Geography:
        """Return the geography called `name`, which must exist."""
        return next(geography for geography in self.geographies if geography.name == name)

    def get_geographies(self, subject: Question | Scale | Election) -> list[Geography]:
        """Return the geographies that `subject` is estimated for, in the study's order."""
        names = subject.geographies
        return [
            geography for geography in self.geographies if names is None or geography.name in names
        ]

    def get_question(self, name: str) -> Question:
        """Return the question called `name`, which must exist."""
        return next(question for question in self.questions if question.name == name)

    def find_scale(self, name: str) -> Scale | None:
        """Return the scale called `name`, or None if there is none."""
        return next((scale for scale in self.scales if scale.name == name), None)

    def get_units(self, name: str) -> Units:
        """Return the small units called `name`, which must exist."""
        return next(units for units in self.units if units.name == name)

    def get_variable(self, name: str) -> Variable:
        """Return the settings of the variable `name`, or the defaults if it has none."""
        return self.variables.get(name, Variable())

    def resolve_model(self, subject: Question | Scale | Modelled, geography: Geography) -> Model:
        """Return the study's model, overridden by the fitted geography's and then `subject`'s."""
        fitted = self.get_geography(geography.fit_on or geography.name)
        return self.model.apply_overrides(fitted.model, subject.model)

    @model_validator(mode="before")
    @classmethod
    def _extract_election_questions(cls, study: Any) -> Any:
        return extract_inline_questions(study) if isinstance(study, dict) else study

    @model_validator(mode="after")
    def _validate_unique_names(self) -> Self:
        sections: dict[str, list[Any]] = {
            "surveys": self.surveys,
            "questions and scales": [*self.questions, *self.scales],
            "geographies": self.geographies,
            "units": self.units,
            "elections": self.elections,
            "validation": [*self.validation.split_samples, *self.validation.outside],
        }
        for section, items in sections.items():
            names = Counter(item.name.lower() for item in items)
            if duplicates := [name for name, count in names.items() if count > 1]:
                raise ValueError(f"{section}: the name {format_values(duplicates)} is used twice")
        outcome_names = {outcome.name for outcome in sections["questions and scales"]}
        if conflicts := self.modelled.keys() & outcome_names:
            raise ValueError(
                f"{format_values(conflicts)} names both a question and a modelled variable"
            )
        return self

    @model_validator(mode="after")
    def _validate_disclosure_control(self) -> Self:
        """An unprotected fit would reveal what the other fits of its respondents withhold."""
        parts: list[Question | Scale | Geography] = [
            *self.questions,
            *self.scales,
            *self.geographies,
        ]
        models = [(part.name, part.model) for part in parts]
        models += [(name, variable.model) for name, variable in self.modelled.items()]
        if names := [name for name, model in models if model.disclosure_control is not None]:
            raise ValueError(
                "`disclosure_control` applies to the whole study: move it "
                f"from {format_values(names)} "
                "to the top-level `model`"
            )
        return self

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        """Check that every name that one part of the study refers to is defined."""
        subjects: list[Question | Scale | Election] = [
            *self.questions,
            *self.scales,
            *self.elections,
        ]
        for subject in subjects:
            _require_defined(
                subject.geographies or [], self.geographies, f"'{subject.name}': geography"
            )
        for question in self.questions:
            _require_defined(question.surveys, self.surveys, f"question '{question.name}': survey")
        targets: list[Calibration] = [
            results for variable in self.modelled.values() for results in variable.known
        ]
        calibrated: list[Question | Election] = [*self.questions, *self.elections]
        targets += [results for subject in calibrated for results in subject.calibrate or []]
        for results in targets:
            _require_defined(
                results.geographies or [], self.geographies, f"{results.location}: geography"
            )
        for scale in self.scales:
            _require_defined(scale.questions, self.questions, f"scale '{scale.name}': question")
        self._validate_election_references()
        self._validate_geography_references()
        tables = [expectation.table for expectation in self.expectations]
        _require_defined(tables, [*self.surveys, *self.geographies], "expectations: table")
        self._validate_check_references()
        return self

    @property
    def _fitted_geographies(self) -> list[Geography]:
        return [geography for geography in self.geographies if not geography.fit_on]

    def _validate_election_references(self) -> None:
        for election in self.elections:
            prefix = f"election '{election.name}':"
            _require_defined(
                [election.turnout, election.preference], self.questions, f"{prefix} question"
            )
            geography_names = [*election.known, *election.candidates, *election.errors.learn_from]
            geography_names += election.outside_seats
            _require_defined(
                geography_names, self.get_geographies(election), f"{prefix} its geography"
            )
            _require_defined(election.past, self.geographies, f"{prefix} geography")
            _require_defined(
                [election.precincts and election.precincts.units], self.units, f"{prefix} units"
            )

    def _validate_geography_references(self) -> None:
        for geography in self.geographies:
            prefix = f"geography '{geography.name}':"
            _require_defined(
                [geography.fit_on], self._fitted_geographies, f"{prefix} fitted geography"
            )
            if geography.fit_on and geography.model.model_dump(exclude_none=True):
                raise ValueError(f"{prefix} `fit_on` uses the other geography's model, not its own")
            _require_defined(geography.units, self.units, f"{prefix} units")
        finest_units = [units for units in self.units if not units.split_by]
        for units in self.units:
            _require_defined(
                [units.split_by], finest_units, f"units '{units.name}': a `split_by` such as"
            )

    def _validate_check_references(self) -> None:
        fitted = self._fitted_geographies
        for selection in filter(None, [*self.validation.comparisons, self.validation.model_checks]):
            _require_defined(selection.questions or [], self.questions, "validation: question")
            _require_defined(selection.geographies or [], fitted, "validation: fitted geography")
        for external_check in self.validation.outside:
            _require_defined([external_check.question], self.questions, "validation: question")
            _require_defined([external_check.election], self.elections, "validation: election")
            _require_defined([external_check.geography], self.geographies, "validation: geography")


def _require_defined(names: Iterable[Any], items: Iterable[Any], description: str) -> None:
    """Raise ValueError if a non-empty name in `names` is not the name of one of `items`."""
    defined_names = [item.name for item in items]
    for name in filter(None, names):
        if name not in defined_names:
            raise ValueError(
                f"{description} '{name}' is not in the "
                f"study.{format_suggestion(name, defined_names)}"
            )
