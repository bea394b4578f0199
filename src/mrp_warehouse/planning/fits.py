"""Plan a question's fit on a geography: its surveys, and the source of each variable."""

import math
from collections.abc import Collection
from typing import Any, Literal

from mrp_warehouse.config.coding import Recode
from mrp_warehouse.config.presets import coding_in
from mrp_warehouse.config.questions import Model, Question, Scale
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.formula.model_formula import AUTO, Formula, merge_formulas, parse_formula
from mrp_warehouse.formula.parser import NEIGHBOURS_PATTERN
from mrp_warehouse.inference.design_builder import check_priors
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.candidates import plan_auto_formula
from mrp_warehouse.planning.contrasts import plan_contrasts
from mrp_warehouse.planning.input_registry import InputTable
from mrp_warehouse.planning.modelled import (
    add_modelled_terms,
    build_variable_model,
    filter_usable_modelled,
    shrink_area_covariates,
)
from mrp_warehouse.planning.plan import FitPlan, ModelledPlan, PlannedFormula, VariableSource
from mrp_warehouse.planning.surveys import (
    add_location_columns,
    add_publishable_variable,
    has_question,
)
from mrp_warehouse.planning.universes import plan_frame_filters, plan_universe


def plan_fit(
    fit_id: str,
    subject: Question | Scale | ModelledPlan,
    area_sources: list[AreaSources],
    tables: list[InputTable],
    modelled: list[ModelledPlan],
) -> FitPlan:
    """Return the plan of one fit, and register the columns that it reads.

    Args:
        area_sources: The fitted geography, then those that are predicted from its fit.
        tables: All the study's surveys.
        modelled: All modelled variables, in the order in which they split the frame.
    """
    areas = area_sources[0]
    study = areas.files.study
    geography = areas.geography
    definition = study.modelled[subject.name] if isinstance(subject, ModelledPlan) else subject
    model = study.resolve_model(definition, geography)
    question_names = subject.questions if isinstance(subject, Scale) else [subject.name]
    is_modelled = isinstance(subject, ModelledPlan)
    outcome_fields: dict[str, Any]
    if isinstance(subject, ModelledPlan):
        surveys = [table for table in tables if table.reads_variable(subject.name)]
        index = modelled.index(subject)
        later, modelled = modelled[index:], modelled[:index]
        model = build_variable_model(study, model, later)
        outcome_fields = {"kind": "categorical", "answers": subject.levels, "modelled": subject}
    else:
        surveys = [
            table for table in tables if any(has_question(table, name) for name in question_names)
        ]
        kind, answers = get_kind_and_answers(study, subject)
        outcome_fields = {"kind": kind, "answers": answers}
    if isinstance(subject, Scale) and len(model.formulas) > 1:
        raise InputError(f"Scale '{subject.name}' needs one formula: each has a unit of its own.")
    has_parent = areas.find_attribute(geography.within, is_category=True)
    for survey in surveys:
        add_location_columns(survey, geography, has_parent)
        if geography.crosswalk and geography.crosswalk.by:
            survey.add_variable(geography.crosswalk.by)
    formulas = []
    sources: dict[str, VariableSource] = {}
    for text in model.formulas:
        if not is_modelled:
            parse_formula(text).require_outcome(subject.name)
        planned, formula_sources = plan_formula(
            text, model, question_names, area_sources, surveys, modelled
        )
        formulas.append(planned)
        sources |= formula_sources
    formula = merge_formulas(planned.text for planned in formulas)
    if not is_modelled and AUTO not in model.formulas:
        check_priors(formula, model.settings.priors)
    # Shares lie from 0 to 1, and aren't known until the frame is split.
    if shares := [name for name, source in sources.items() if source == "share"]:
        model = model.model_copy(update={"extrapolate": [*(model.extrapolate or []), *shares]})
    required = merge_formulas(
        planned.text for planned in formulas if not planned.candidates
    ).variables
    shared = [
        name for planned in formulas if planned.candidates for name in planned.candidates.shared
    ]
    fit = FitPlan(
        fit_id=fit_id,
        study_name=study.name,
        compute=study.compute,
        is_ordered=subject.ordered if isinstance(subject, Question) else is_modelled,
        items=question_names if isinstance(subject, Scale) else [],
        rises_with=subject.rises_with if isinstance(subject, Scale) else None,
        question=subject.name,
        geography=geography.name,
        model=model,
        formulas=formulas,
        surveys=[survey.input.owner for survey in surveys],
        sources=sources,
        optional_variables=[name for name in dict.fromkeys(shared) if name not in required],
        bounds=_get_bounds(study, subject) if isinstance(subject, Question) else (None, None),
        **outcome_fields,
    )
    for name in fit.modelled.too_young if fit.modelled else ():
        fit.sources[name] = _find_variable(name, formula, areas, surveys)
        if fit.sources[name] != "cell":
            raise InputError(f"`too_young`: '{name}' must be in both the survey and the frame.")
    _check_prediction_levels(fit)
    plan_universe(fit, areas, surveys)
    if not isinstance(subject, ModelledPlan) and model.contrast_terms is not False:
        plan_contrasts(fit, subject, area_sources, surveys)
    plan_frame_filters(fit, areas)
    return fit


def plan_formula(
    text: str,
    model: Model,
    answers: list[str],
    area_sources: list[AreaSources],
    surveys: list[InputTable],
    modelled: list[ModelledPlan],
) -> tuple[PlannedFormula, dict[str, VariableSource]]:
    """Return the formula `text` with terms for modelled variables, and its variables' sources.

    Args:
        answers: The names of the modelled questions.
        area_sources: The fitted geography, then those that are predicted from its fit.
        modelled: The modelled variables that may get terms, if `text` doesn't name them.
    """
    areas = area_sources[0]
    base_formula = (
        plan_auto_formula(model, answers, area_sources, surveys)
        if text == AUTO
        else PlannedFormula(text=text)
    )
    usable = filter_usable_modelled(model, answers, modelled, areas, surveys)
    formula = parse_formula(add_modelled_terms(base_formula.text, usable, areas, surveys))
    optional = base_formula.candidates.shared if base_formula.candidates else []
    sources = _find_variables(formula, model, areas, surveys, modelled, optional)
    candidates = base_formula.candidates
    if not candidates:
        if formula.text == base_formula.text:
            return base_formula, sources
        shrunk_text = shrink_area_covariates(formula, sources, model.settings.priors)
        return PlannedFormula(text=shrunk_text), sources
    candidate_sources: dict[str, VariableSource] = dict.fromkeys(
        [*candidates.groups, *candidates.columns], "attribute"
    )
    if candidates.has_neighbours:
        candidate_sources |= {f"neighbours({name})": "neighbours" for name in candidates.columns}
        for geography_sources in area_sources:
            geography_sources.require_neighbours()
    return PlannedFormula(text=formula.text, candidates=candidates), candidate_sources | sources


def plan_prediction(fit: FitPlan, areas: AreaSources) -> None:
    """Register the variables of `fit` in another geography that is predicted from it."""
    formula = fit.formula
    for name in [*formula.variables, *(fit.modelled.too_young if fit.modelled else ())]:
        source = fit.sources[name]
        if source == "cell" and areas.is_cell_variable(name):
            areas.add_frame_variable(name)
        elif source == "neighbours":
            _find_variable(name, formula, areas, [])
        elif source in ("cell", "attribute"):
            purpose = f"in the formula of question '{fit.question}'"
            areas.require_attribute(name, purpose, **_get_type_flags(name, formula))
    plan_frame_filters(fit, areas)


def get_kind_and_answers(
    study: Study, subject: Question | Scale
) -> tuple[Literal["binary", "categorical", "numeric", "scale"], list[str]]:
    """Return the kind of `subject` and its published answers. All surveys must agree on both."""
    if isinstance(subject, Scale):
        for name in subject.questions:
            codings = (coding_in(study.get_question(name), survey) for survey in study.surveys)
            if get_kind_and_answers(study, study.get_question(name))[0] != "binary" or any(
                coding and (coding.successes or coding.undecided) for coding in codings
            ):
                raise InputError(
                    f"Scale '{subject.name}': '{name}' must be a yes/no question of respondents."
                )
        return "scale", ["score"]
    all_codings = (coding_in(subject, survey) for survey in study.surveys)
    survey_codings = [coding for coding in all_codings if coding]
    if not survey_codings:
        raise InputError(f"Question '{subject.name}' needs a `column`: no survey asks it.")
    if len({(coding.kind, frozenset(coding.answers)) for coding in survey_codings}) > 1:
        raise InputError(f"Question '{subject.name}' must have the same answers in every survey.")
    first = survey_codings[0]
    if first.kind == "binary":
        return first.kind, ["positive"]
    if first.kind == "numeric":
        return first.kind, ["mean"]
    return first.kind, [*first.answers]


def _find_variables(
    formula: Formula,
    model: Model,
    areas: AreaSources,
    surveys: list[InputTable],
    modelled: list[ModelledPlan],
    optional: Collection[str],
) -> dict[str, VariableSource]:
    """Return each variable's source. Surveys may lack those in `optional`."""
    modelled_sources: dict[str, VariableSource] = {
        name: "share" for variable in modelled for name in variable.shares
    }
    modelled_sources |= {variable.name: "cell" for variable in modelled}
    sources: dict[str, VariableSource] = {}
    for name in formula.variables:
        surveys_to_read = [
            survey for survey in surveys if name not in optional or survey.has_variable(name)
        ]
        sources[name] = modelled_sources.get(name) or _find_variable(
            name, formula, areas, surveys_to_read
        )
    for name in formula.spatial_variables:
        if sources[name] not in ("area", "attribute"):
            raise InputError(
                f"spatial({name}) needs the area, or a group that its areas file gives."
            )
        areas.require_neighbours()
    declared = {model.period, *(model.at or {}), *(model.average_over or [])}
    for name, source in sources.items():
        if source != "survey" or name in declared:
            continue
        source_surveys = [survey for survey in surveys if survey.has_variable(name)]
        if source_surveys and not any(_describes_polls(survey, name) for survey in source_surveys):
            areas.files.errors.append(_format_missing_frame_column(name, areas, formula))
    return sources


def _find_variable(
    name: str, formula: Formula, areas: AreaSources, surveys: list[InputTable]
) -> VariableSource:
    """Register the variable `name` for reading, and return its source."""
    if areas.is_area(name):
        return "area"
    if neighbour_match := NEIGHBOURS_PATTERN.fullmatch(name):
        areas.require_neighbours()
        areas.require_attribute(neighbour_match[1], f"for {name}", is_number=True)
        return "neighbours"
    in_survey = any(survey.has_variable(name) for survey in surveys)
    in_both = in_survey and areas.is_in_frame(name)
    if in_both:
        areas.frame.add_variable(name)
    elif areas.find_attribute(name, is_required=True, **_get_type_flags(name, formula)):
        return "attribute"
    elif not in_survey:
        areas.files.errors.append(areas.format_missing_variable(name, "in the formula", surveys))
        return "survey"
    for survey in surveys:
        add_publishable_variable(survey, name)
    return "cell" if in_both else "survey"


def _describes_polls(survey: InputTable, name: str) -> bool:
    """Return whether `name` is a constant or the poll column, so not a respondent attribute."""
    rules = survey.recodes.get(name, [Recode()])
    poll = survey.input.roles.get("poll")
    return all(
        rule.value is not None
        or (poll and survey.matches_column(rule.column or [name], poll.columns[0]))
        for rule in rules
    )


def _format_missing_frame_column(name: str, areas: AreaSources, formula: Formula) -> str:
    """Return the error message for a survey variable that the frame lacks.

    Averaging over it silently would give every area the same distribution of it.
    """
    layout = areas.frame.layout
    unused = (
        [column for column in layout.columns if column not in formula.variables] if layout else []
    )
    column_hint = (
        f", only {format_values(layout.columns)}.{format_suggestion(name, unused)}"
        if layout
        else "."
    )
    return (
        f"{areas.frame.input.path} has no column '{name}' (in the formula){column_hint} If it has "
        f"another name there, give the frame `variables: {{{name}: COLUMN}}`. If no census "
        "counts it, list it under `modelled`. If it says how "
        f"people were asked and not who they are, put `average_over: [{name}]` under `model`."
    )


def _get_bounds(study: Study, question: Question) -> tuple[float | None, float | None]:
    """Return the widest range that any survey gives a numeric question. None is unbounded."""
    codings = [coding_in(question, survey) for survey in study.surveys]
    bounds = [
        bound for coding in codings if coding and coding.numeric for bound in coding.numeric.bounds
    ]
    low, high = min(bounds, default=-math.inf), max(bounds, default=math.inf)
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None


def _get_type_flags(name: str, formula: Formula) -> dict[str, bool]:
    """Return the `Attribute` type flags that `formula` implies for `name`."""
    return {
        "is_category": name in formula.categorical_variables,
        "is_number": name in formula.numeric_variables,
    }


def _check_prediction_levels(fit: FitPlan) -> None:
    period = fit.model.period
    if period and fit.sources.get(period) not in ("survey", "cell"):
        raise InputError(
            f"The period '{period}' must be a survey variable in the formula of "
            f"question '{fit.question}', as in (1 | {period})."
        )
    for name in fit.model.at or {}:
        if fit.sources.get(name) != "survey":
            raise InputError(f"`at`: '{name}' must be in the formula, and only in the survey.")
