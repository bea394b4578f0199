"""Resolve a study against its files' headers."""

from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.files import Calibration
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.presets import with_preset_variables
from mrp_warehouse.config.questions import Question, Scale
from mrp_warehouse.config.schema import Study
from mrp_warehouse.config.validation import FitSelection, Outside
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.formula.model_formula import AUTO, merge_formulas
from mrp_warehouse.planning.areas import AreaSources, open_parent, open_units
from mrp_warehouse.planning.ballots import plan_election_results
from mrp_warehouse.planning.fits import (
    get_kind_and_answers,
    plan_fit,
    plan_formula,
    plan_prediction,
)
from mrp_warehouse.planning.input_registry import InputRegistry, InputTable, Project
from mrp_warehouse.planning.modelled import plan_modelled
from mrp_warehouse.planning.plan import (
    FitPlan,
    ModelledPlan,
    Plan,
    ResultsUse,
    Target,
    format_fit_id,
    get_election_parties,
    select_binary_fits,
)
from mrp_warehouse.planning.results import open_results, plan_results
from mrp_warehouse.planning.surveys import add_publishable_variable, has_question, open_survey
from mrp_warehouse.planning.universes import raise_unframed_filter_error

YES_AND_NO = ["positive", "negative"]


def make_plan(study: Study, data_dir: Path, project: Project | None = None) -> Plan:
    """Return the plan of `study`, whose relative paths are resolved against `data_dir`.

    Raises:
        InputError: One error that lists every missing file and column.
    """
    planner = _Planner(
        InputRegistry(with_preset_variables(study), data_dir, project or Project({}))
    )
    subjects: list[Question | Scale | Election] = [
        *study.questions,
        *study.scales,
        *study.elections,
    ]
    for subject in subjects:
        for geography in study.get_geographies(subject):
            with planner.files.collect_errors():
                if isinstance(subject, Election):
                    planner.add_election(subject, geography)
                else:
                    planner.add_target(subject, geography)
    with planner.files.collect_errors():
        planner.add_validation()
    return planner.build_plan()


class _Planner:
    """Accumulates the fits, targets and known results of a plan."""

    def __init__(self, files: InputRegistry) -> None:
        self.files = files
        self.study = study = files.study
        self.fits: dict[str, FitPlan] = {}
        self.targets: list[Target] = []
        self.results: list[ResultsUse] = []
        self.surveys: list[InputTable] = []
        self.areas: dict[str, AreaSources] = {}
        components: list[Study | Question | Scale | Geography] = [
            study,
            *study.questions,
            *study.scales,
            *study.geographies,
        ]
        variables = {
            *merge_formulas(
                text for component in components for text in component.model.formulas
            ).variables
        }
        variables |= {
            name for geography in study.geographies for name in geography.subgroup_variables
        }
        for survey in study.surveys:
            with self.files.collect_errors():
                self.surveys.append(open_survey(self.files, survey, variables))
        parent_tables = [open_parent(self.files, parent, variables) for parent in study.parents]
        self.units = {units.name: open_units(self.files, units) for units in study.units}
        for geography in study.geographies:
            with self.files.collect_errors():
                tables = [*parent_tables, *self.units.values()]
                self.areas[geography.name] = AreaSources(self.files, geography, variables, tables)
        if len(self.surveys) < len(study.surveys) or len(self.areas) < len(study.geographies):
            self.files.raise_errors()
        self.modelled: list[ModelledPlan] = []
        for name in study.modelled:
            with self.files.collect_errors():
                self.modelled.append(plan_modelled(self.files, name, self.surveys))
            for areas in self.areas.values():
                if areas.frame.layout and areas.is_in_frame(name):
                    frame_path = areas.frame.input.path
                    self.files.errors.append(
                        f"{frame_path} has '{name}', so it needn't be modelled."
                    )
        if len(self.modelled) < len(study.modelled):
            self.files.raise_errors()

    def add_target(self, subject: Question | Scale, geography: Geography) -> None:
        """Plan the estimation of `subject` on `geography`, with its calibration."""
        fit = self._plan_fit(subject, geography)
        target = Target(question=subject.name, geography=geography.name, fit_id=fit.fit_id)
        self.targets.append(target)
        if fit.unframed_filters:
            self._restrict_to_voters(target, fit, geography)
        if isinstance(subject, Question) and subject.calibrate:
            if fit.kind == "numeric":
                raise InputError(
                    f"Question '{subject.name}' is numeric, so it can't be calibrated."
                )
            self._add_calibration(geography, subject.calibrate, _get_answers(fit), fit)

    def add_election(self, election: Election, geography: Geography) -> None:
        """Plan the fits and known results of `election` on `geography`."""
        areas = self.areas[geography.name]
        context = f"Election '{election.name}'"
        turnout = preference = None
        if precincts := election.precincts:
            if precincts.units not in geography.units:
                raise InputError(
                    f"{context}: '{geography.name}' isn't built from '{precincts.units}'."
                )
            if precincts.density and not self.study.get_units(precincts.units).shapes:
                raise InputError(f"{context}: `density` needs the `shapes` of '{precincts.units}'.")
            votes = [name for names in precincts.votes.values() for name in names]
            for name in [precincts.eligible, *precincts.groups, *votes]:
                self.units[precincts.units].add_variable(name)
            parties = get_election_parties(election, None)
        else:
            turnout, preference = (
                self._plan_fit(self.study.get_question(name), geography) if name else None
                for name in (election.turnout, election.preference)
            )
            if (turnout and turnout.kind != "binary") or (
                preference and preference.kind == "numeric"
            ):
                raise InputError(
                    f"{context}: `turnout` must be yes or no, and `preference` must be parties."
                )
            parties = get_election_parties(election, preference)
        official = [election.official_turnout] if election.official_turnout else []
        self._add_calibration(geography, official, YES_AND_NO, turnout)
        if self._add_calibration(geography, election.calibrate or [], parties, preference) > 1:
            raise InputError(
                f"{context}: `calibrate` takes one result by area or group, beside any by frame "
                "variables. List the results of some areas under `known`."
            )
        self.results += plan_election_results(election, parties, areas)
        if geography.fit_on and election.is_forecast(geography.name):
            if not election.get_past_results(geography.fit_on):
                raise InputError(
                    f"{context}: the respondents are placed in '{geography.fit_on}', so the swing "
                    "needs `past` results there too."
                )
            self.results += plan_election_results(election, parties, self.areas[geography.fit_on])

    def add_validation(self) -> None:
        """Plan the study's formula comparisons, model checks and outside results."""
        validation = self.study.validation
        for comparison in validation.comparisons:
            for fit in self._get_selected_fits(comparison):
                for text in map(str.strip, comparison.formulas.values()):
                    # An explicit formula gets no terms for modelled variables.
                    model = fit.model.model_copy(update={} if text == AUTO else {"modelled": []})
                    area_sources = self._get_area_sources(fit.geography)
                    surveys = self._get_surveys(fit)
                    fit.compared[text], sources = plan_formula(
                        text, model, [fit.question], area_sources, surveys, self.modelled
                    )
                    fit.compared_sources |= sources
                self._add_splits(fit, fit.compared_sources, self.study.get_geography(fit.geography))
        if checks := validation.model_checks:
            for fit, name in product(self._get_selected_fits(checks), checks.variables):
                source_surveys = [
                    survey for survey in self._get_surveys(fit) if survey.has_variable(name)
                ]
                for survey in source_surveys or self._get_surveys(fit):
                    add_publishable_variable(survey, name)
        for outside in validation.outside:
            self._add_outside_results(outside)

    def build_plan(self) -> Plan:
        """Return the plan, or raise the collected errors."""
        if not (self.fits or self.files.errors):
            raise InputError("No question is estimated on any geography.")
        for areas in self.areas.values():
            _add_groupings(areas)
        for expectation in self.study.expectations:
            self._add_expectation_column(expectation.table, expectation.column)
        self.files.raise_errors()
        self._mark_categories()
        return Plan(
            study=self.study,
            inputs=self.files.inputs,
            attributes=[
                attribute
                for areas in self.areas.values()
                for attribute in areas.attributes.values()
            ],
            fits=list(self.fits.values()),
            targets=self.targets,
            results=self.results,
            neighbours_from={
                name: areas.neighbours_from
                for name, areas in self.areas.items()
                if areas.neighbours_from
            },
        )

    def _mark_categories(self) -> None:
        """Set `is_category` on every field, from its declared type or its use in formulas."""
        formulas = [fit.formula for fit in self.fits.values()]
        numbers = {
            name
            for formula in formulas
            for name in formula.variables
            if name not in formula.categorical_variables
        }
        categories = {
            name for formula in formulas for name in formula.categorical_variables
        } - numbers
        categories |= self.study.modelled.keys()
        for field in (field for input_spec in self.files.inputs for field in input_spec.fields):
            declared_type = self.study.get_variable(field.name).type
            field.is_category = declared_type in ("category", "us_state") or (
                not declared_type and field.name in categories
            )

    def _plan_fit(self, subject: Question | Scale | ModelledPlan, geography: Geography) -> FitPlan:
        """Return the fit of `subject` for `geography`, planning it on first use."""
        fit_id = format_fit_id(subject.name, geography)
        fitted_name = geography.fit_on or geography.name
        if fit_id not in self.fits:
            area_sources = self._get_area_sources(fitted_name)
            self.fits[fit_id] = plan_fit(fit_id, subject, area_sources, self.surveys, self.modelled)
            if isinstance(subject, Question) and subject.reweight:
                self._add_reweighting(subject, self.fits[fit_id])
        fit = self.fits[fit_id]
        if (fit.question, fit.geography) != (subject.name, fitted_name):
            raise InputError(f"Two fits would both be called '{fit_id}'. Rename a question.")
        if geography.fit_on:
            plan_prediction(fit, self.areas[geography.name])
        self._add_splits(fit, [*fit.sources, *(cut.variable for cut in fit.cuts)], geography)
        return fit

    def _get_area_sources(self, fitted_name: str) -> list[AreaSources]:
        """Return the sources of the fitted geography, then of those that are predicted from it."""
        others = (areas for areas in self.areas.values() if areas.geography.fit_on == fitted_name)
        return [self.areas[fitted_name], *others]

    def _add_splits(self, fit: FitPlan, names: Collection[str], geography: Geography) -> None:
        """Add to `fit.split_by` the modelled variables among `names`, and their dependencies."""
        required_names = {variable.name for variable in fit.split_by}
        for variable in self.modelled:
            if variable.name in required_names or not {variable.name, *variable.shares}.isdisjoint(
                names
            ):
                variable_fit = self._plan_fit(variable, geography)
                if cuts := {cut.variable for cut in variable_fit.cuts} - {
                    cut.variable for cut in fit.cuts
                }:
                    raise InputError(
                        f"'{variable.name}' is known only of the people whom `only` picks by "
                        f"{format_values(cuts)}, and question "
                        f"'{fit.question}' describes others too."
                    )
                self._add_calibration(geography, variable.known, [], variable_fit)
                required_names |= {
                    variable.name,
                    *(earlier.name for earlier in variable_fit.split_by),
                }
        fit.split_by = [variable for variable in self.modelled if variable.name in required_names]

    def _restrict_to_voters(self, target: Target, fit: FitPlan, geography: Geography) -> None:
        """Restrict `target` to the voters of the election whose preference question it is.

        Without such an election, a filter that the frame lacks is an error, unless the question is
        an election's turnout.
        """
        elections = self.study.elections
        election = next(
            (
                candidate
                for candidate in elections
                if candidate.preference == fit.question and candidate.turnout
            ),
            None,
        )
        if election:
            target.among_voters_of = election.name
            self._plan_fit(self.study.get_question(str(election.turnout)), geography)
        elif fit.question not in [candidate.turnout for candidate in elections]:
            raise_unframed_filter_error(fit)

    def _add_calibration(
        self,
        geography: Geography,
        known: Sequence[Calibration],
        answers: list[str],
        fit: FitPlan | None,
    ) -> int:
        """Register the `known` results, and return how many are by area or group.

        The coarsest of those must cover every area, unless `fit` is of a modelled variable. A
        geography with `fit_on` may reuse the shifts of the fitted geography.
        """
        applicable = [results for results in known if results.applies_to(geography.name)]
        by_level = [
            results for results in applicable if fit and self._is_by_level(results, geography, fit)
        ]
        by_area = [results for results in applicable if results not in by_level]
        complete_results = [
            results for results in by_area if results.by or not results.location
        ] or by_area
        modelled = fit.modelled if fit else None
        for name, results in product(filter(None, [geography.name, geography.fit_on]), known):
            if results.applies_to(name):
                use = plan_results(
                    self.areas[name],
                    results,
                    modelled.get_result_levels(results) if modelled else answers,
                    is_required=name == geography.name
                    and results in complete_results
                    and not modelled,
                    is_by_level=results in by_level,
                ).model_copy(update={"calibrates": True})
                if use not in self.results:
                    self.results.append(use)
        return len(by_area)

    def _is_by_level(self, results: Calibration, geography: Geography, fit: FitPlan) -> bool:
        """Return whether `results.by` is a frame variable, and not a group of areas."""
        areas = self.areas[geography.name]
        name = results.by or ""
        if areas.is_modelled(name) and name not in [variable.name for variable in fit.split_by]:
            raise InputError(
                f"{results.location} is by '{name}', so the formula of '{fit.question}' needs it."
            )
        is_surveyed = any(survey.has_variable(name) for survey in self.surveys)
        return (
            bool(name)
            and is_surveyed
            and areas.is_cell_variable(name)
            and name not in areas.groupings
        )

    def _add_reweighting(self, question: Question, fit: FitPlan) -> None:
        if fit.kind != "binary" or fit.model.weighted is False or question.reweight is None:
            raise InputError(
                f"`reweight` needs '{question.name}' to be a weighted yes/no question."
            )
        fit.reweighting_input = open_results(self.files, question.reweight).input.input_id
        for survey in self._get_surveys(fit):
            survey.add_variable(str(question.reweight.by))

    def _get_surveys(self, fit: FitPlan) -> list[InputTable]:
        return [survey for survey in self.surveys if survey.input.owner in fit.surveys]

    def _get_selected_fits(self, selection: FitSelection) -> list[FitPlan]:
        for name in selection.questions or []:
            if get_kind_and_answers(self.study, self.study.get_question(name))[0] != "binary":
                raise InputError(f"Validation takes yes/no questions, and '{name}' is not one.")
        fits = select_binary_fits(list(self.fits.values()), self.targets, selection)
        if not fits:
            raise InputError("A part of `validation` selects no yes/no question that is estimated.")
        return fits

    def _add_outside_results(self, outside: Outside) -> None:
        subjects = [
            (target.question, target.geography)
            for target in self.targets
            if self.fits[target.fit_id].kind == "binary"
        ]
        if outside.election:
            subjects = [
                (election.name, geography.name)
                for election in self.study.elections
                for geography in self.study.get_geographies(election)
            ]
        if (outside.question or outside.election, outside.geography) not in subjects:
            raise InputError(
                f"Validation '{outside.name}' needs a yes/no question or an election "
                f"that is estimated on '{outside.geography}'."
            )
        if outside.election and outside.results.period:
            raise InputError(f"Validation '{outside.name}': give the `period` to its election.")
        for results in [outside.results, *outside.proxies.values()]:
            self.results.append(
                plan_results(self.areas[outside.geography], results, [*results.votes])
            )

    def _add_expectation_column(self, table: str, column: str) -> None:
        """Register `column` of the geography or survey `table`, for an expectation to check."""
        if table in self.areas and column != "population":
            self.areas[table].require_attribute(column, "in `expectations`", is_required=False)
        for survey in self.surveys:
            if (
                survey.input.owner == table
                and column != "weight"
                and not has_question(survey, column)
            ):
                survey.add_variable(column)


def _get_answers(fit: FitPlan) -> list[str]:
    return YES_AND_NO if fit.kind == "binary" else fit.answers


def _add_groupings(areas: AreaSources) -> None:
    """Register the groupings, seats and subgroup variables that published tables use."""
    geography = areas.geography
    areas.find_attribute(geography.within, is_category=True)
    areas.find_attribute("seats", is_number=True)
    for parent in areas.parents:
        areas.find_attribute(parent.input.owner, is_category=True)
    for name in geography.roll_ups:
        areas.require_attribute(name, "in `roll_ups`", is_category=True)
    if geography.frame.seed and geography.frame.seed.by:
        areas.require_attribute(geography.frame.seed.by, "the seed's `by`", is_category=True)
    for name in geography.subgroup_variables:
        areas.add_frame_variable(name)
