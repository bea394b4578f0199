"""A study resolved against its files' headers: the fits, and where each variable comes from."""

from typing import Literal

from pydantic import BaseModel

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.files import Calibration, Results
from mrp_warehouse.config.geographies import Geography, split_subgroup
from mrp_warehouse.config.modelled import Known
from mrp_warehouse.config.questions import Model
from mrp_warehouse.config.schema import Compute, Study
from mrp_warehouse.config.validation import FitSelection
from mrp_warehouse.formula.model_formula import Formula, merge_formulas
from mrp_warehouse.planning.inputs import FrameFilter, IngestionPlan, Inputs

VariableSource = Literal["area", "attribute", "cell", "survey", "share", "neighbours"]
AREA = "area"
SURVEY = "survey"
REST = "`the rest"


class Attribute(BaseModel):
    """An area-level variable of a geography, and its source."""

    geography: str
    variable: str
    source: Literal["area_id", "us_key", "frame", "table", "parent", "ratio"]
    input_id: str | None = None
    via: str | None = None
    """The parent group that leads to it, or a ratio's numerator."""
    divisor: str | None = None
    is_required: bool = False
    is_category: bool = False
    is_number: bool = False
    is_count: bool = False
    is_published: bool = True
    is_candidate: bool = False
    """Whether only `formula: auto` requested it. If so, invalid values exclude it."""


class ModelledPlan(BaseModel):
    """A survey variable that is modelled in order to split the frame's cells."""

    name: str
    levels: list[str]
    """In the order of the continuation-ratio stages."""
    first_level: str
    """The non-voters, or else the level that the study lists first."""
    non_voters: str | None
    undisclosed: str | None
    too_young: dict[str, list[str]]
    known: list[Known]
    reported_exactly: bool

    @property
    def shares(self) -> dict[str, str]:
        """The names of the area covariates that it adds, each with the level whose share it is."""
        return {f"{self.name}_{level}": level for level in self.levels if level != self.non_voters}

    @property
    def known_shares(self) -> list[str]:
        """The `shares` that all known results supply, without one that the others imply."""
        level_sets = [
            {*self.get_result_levels(results)} - {self.non_voters, REST} for results in self.known
        ]
        names = [
            name
            for name, level in self.shares.items()
            if all(level in levels for levels in level_sets if levels)
        ]
        if not any(level_sets):
            return []
        if any(results.votes for results in self.known):
            return names[:-1]
        return names[: len(self.shares) - 1]

    def get_result_levels(self, results: Results) -> list[str]:
        """Return the level of each column of `results`, with REST for the remaining population."""
        if results.votes:
            return [*results.votes]
        if isinstance(results, Known) and results.shares:
            return [*results.shares, REST]
        return [REST, self.first_level] if self.non_voters else [self.first_level, REST]


class Candidates(BaseModel):
    """The variables from which `formula: auto` selects, once their values are read."""

    shared: list[str]
    """In the frames and in at least one survey."""
    unsurveyed: list[str] = []
    """In the fitted frame, and in no survey."""
    unshared: list[str] = []
    """In a survey and the fitted frame, but not in the frame of another of `geographies`."""
    polls: list[str] = []
    """The variables that identify surveys, files or polls, unless the `model` names them."""
    groups: list[str]
    """The variables that group areas, the parent group first."""
    columns: list[str]
    """All other area attributes."""
    has_neighbours: bool
    geographies: list[str]
    """The geographies that the fit is applied to, the fitted one first."""


class Contrasts(BaseModel):
    """The variables that a fit's published tables compare, beside its period."""

    subgroups: list[list[str]]
    """The variables of each subgroup: several, for a crossed one."""
    area: str
    groupings: list[str]
    """The parent group and the roll-ups."""


class PlannedFormula(BaseModel):
    """A formula's text, and the variables from which more terms are selected at fit time."""

    text: str
    """For `auto`, only the terms that don't depend on the data, and the shared variables."""
    candidates: Candidates | None = None
    contrasts: Contrasts | None = None
    """The contrasts that get a term, once the data show which levels each variable has."""


class FitPlan(BaseModel):
    """The complete specification of one fit."""

    fit_id: str
    study_name: str
    compute: Compute
    question: str
    geography: str
    kind: Literal["binary", "categorical", "numeric", "scale"]
    answers: list[str]
    """The published answer categories."""
    is_ordered: bool = False
    items: list[str] = []
    """A scale's questions."""
    rises_with: str | None = None
    model: Model
    formulas: list[PlannedFormula]
    """The model's formulas, with the terms of modelled variables."""
    surveys: list[str]
    sources: dict[str, VariableSource]
    """Where each variable of the formula is found. `cell` is both the survey and the frame, and
    `share` an area's share of a modelled variable's level."""
    optional_variables: list[str] = []
    """The frame variables that no written formula names. A poll may lack them."""
    subgroups_without_terms: list[str] = []
    """The subgroups with a variable that the fit can't use. They get no estimates."""
    modelled: ModelledPlan | None = None
    """The modelled variable that is this fit's outcome, if any."""
    split_by: list[ModelledPlan] = []
    """The modelled variables that its frame needs, the earliest first."""
    compared: dict[str, PlannedFormula] = {}
    """The formulas that validation compares it with, by their text in the study."""
    compared_sources: dict[str, VariableSource] = {}
    reweighting_input: str | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    cuts: list[FrameFilter] = []
    unframed_filters: list[str] = []
    """The variables in `only` that the frame lacks."""
    respondents_only: list[str] = []
    """The `only` conditions that filter respondents, who still represent the whole frame."""

    @property
    def formula(self) -> Formula:
        """The union of the terms of `formulas`."""
        return merge_formulas(planned.text for planned in self.formulas)

    def include_compared_formulas(self) -> "FitPlan":
        """Return a copy with the `compared` formulas appended to `formulas`."""
        formulas = [*self.formulas, *self.compared.values()]
        return self.model_copy(
            update={"formulas": formulas, "sources": self.compared_sources | self.sources}
        )


class ResultsUse(BaseModel):
    """Known results, as one geography uses them."""

    geography: str
    results: Results | Calibration | Known
    answers: list[str]
    input_id: str | None
    calibrates: bool
    is_by_level: bool = False
    is_required: bool


class Target(BaseModel):
    """A question to estimate on a geography."""

    question: str
    geography: str
    fit_id: str
    among_voters_of: str | None = None
    """The election whose turnout defines the population of a question asked only of voters."""


class Plan(Inputs):
    """A study with its resolved inputs, area attributes, fits, targets and known results."""

    study: Study
    attributes: list[Attribute]
    fits: list[FitPlan]
    targets: list[Target]
    results: list[ResultsUse]
    neighbours_from: dict[str, str]
    """For the geographies that need neighbours: `pairs`, `shapes` or `zips`."""

    @property
    def sources(self) -> IngestionPlan:
        """The part of the plan that reading, raking and auditing depend on."""
        study_fields = {
            name: getattr(self.study, name)
            for name in ("surveys", "geographies", "units", "expectations")
        }
        return IngestionPlan(inputs=self.inputs, **study_fields)

    @property
    def checked_fits(self) -> list[FitPlan]:
        """The fits that `validation.model_checks` selects."""
        checks = self.study.validation.model_checks
        return select_binary_fits(self.fits, self.targets, checks) if checks else []

    def dump_json_without_models(self) -> str:
        """Return the plan as JSON, without fits, models, file hashes, history and intervals.

        Each fit's model is in its `FitPlan`.
        """
        model_fields = {
            key: {"__all__": {"model"}} for key in ("questions", "scales", "geographies")
        }
        hash_fields = {"__all__": {"stamps", "sha256"}}
        return self.model_dump_json(
            exclude={
                "fits": True,
                "inputs": hash_fields,
                "study": {"model": True, "history": True, "intervals": True, **model_fields},
            }
        )

    def get_geography_input_ids(self, geography: Geography) -> set[str]:
        """Return the ids of the inputs from which the areas and frame of `geography` are built."""
        finer_units = (self.study.get_units(name).split_by for name in geography.units)
        owners = {geography.name, *geography.units, *finer_units}
        return {
            input_spec.input_id
            for input_spec in self.inputs
            if input_spec.kind != "survey" and not input_spec.holds_results
            if input_spec.owner in owners or input_spec.kind == "parent"
        }

    def get_survey_input_ids(self, fit: FitPlan) -> set[str]:
        """Return the input ids of the surveys of `fit` and of its reweighting results."""
        input_ids = {
            survey.input_id for survey in self.get_inputs("survey") if survey.owner in fit.surveys
        }
        return input_ids | set(filter(None, [fit.reweighting_input]))

    def get_prediction_geographies(self, fit: FitPlan) -> list[str]:
        """Return the geographies that `fit` is poststratified on, the fitted one first."""
        names = [target.geography for target in self.targets if target.fit_id == fit.fit_id]
        for election in self.study.elections:
            if fit.question in (election.turnout, election.preference):
                names += [geography.name for geography in self.study.get_geographies(election)]
                names += [
                    target.geography
                    for target in self.targets
                    if target.among_voters_of == election.name
                ]
        for other_fit in self.fits if fit.modelled else ():
            if any(variable.name == fit.question for variable in other_fit.split_by):
                names += self.get_prediction_geographies(other_fit)
        matching_names = (
            name
            for name in names
            if format_fit_id(fit.question, self.study.get_geography(name)) == fit.fit_id
        )
        return list(dict.fromkeys([fit.geography, *matching_names]))

    def has_levels(self, fit_id: str, variable: str) -> bool:
        """Return whether the subgroup `variable` gets estimates, for which it needs a term."""
        fit = self.get_fit(fit_id)
        modelled = self.study.modelled.keys() & {*split_subgroup(variable)}
        return modelled <= fit.sources.keys() and variable not in fit.subgroups_without_terms

    def get_variable_path(self, geography: str, variable: str | None) -> str:
        """Return the path of the input that gives `variable` to `geography`, else its frame's."""
        input_ids = [
            attribute.input_id
            for attribute in self.attributes
            if (attribute.geography, attribute.variable) == (geography, variable)
        ]
        inputs = [self.get_input(input_id) for input_id in input_ids if input_id]
        return str([*inputs, *self.get_inputs("frame", "seed", owner=geography)][0].path)

    def get_fit(self, fit_id: str) -> FitPlan:
        """Return the fit with `fit_id`."""
        return next(fit for fit in self.fits if fit.fit_id == fit_id)


def format_fit_id(question: str, geography: Geography) -> str:
    """Return the id of the fit from which `question` is estimated on `geography`."""
    return f"{question} @ {geography.fit_on or geography.name}"


def get_election_parties(election: Election, preference: FitPlan | None) -> list[str]:
    """Return the parties of `election`, given the fit of its preference question."""
    if election.precincts:
        return [*election.precincts.votes]
    if preference and preference.kind == "categorical":
        return preference.answers
    return election.parties or ["positive", "negative"]


def select_binary_fits(
    fits: list[FitPlan], targets: list[Target], selection: FitSelection
) -> list[FitPlan]:
    """Return the binary fits that `selection` includes, of questions that it names or `targets`
    has.
    """
    estimated = {target.question for target in targets} | {*(selection.questions or [])}
    return [
        fit
        for fit in fits
        if fit.kind == "binary"
        and fit.question in estimated
        and selection.includes(fit.question, fit.geography)
    ]
