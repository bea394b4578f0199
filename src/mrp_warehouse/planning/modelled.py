"""Plan a modelled variable: its levels, its known results, and the terms that it adds."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

from mrp_warehouse.config.coding import Range, Recode
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.modelled import Known
from mrp_warehouse.config.presets import preset_of
from mrp_warehouse.config.questions import Model, Question, Scale
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.formula.model_formula import Formula, drop_variables, format_terms, parse_formula
from mrp_warehouse.formula.parser import quote_name
from mrp_warehouse.inference.settings import Priors
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.input_registry import InputRegistry, InputTable
from mrp_warehouse.planning.plan import ModelledPlan, VariableSource
from mrp_warehouse.poststratification.sequences import count_split_draws, order_levels
from mrp_warehouse.readers.tables import inspect_table

MIN_SHRUNK_TERMS = 3


def plan_modelled(files: InputRegistry, name: str, surveys: list[InputTable]) -> ModelledPlan:
    """Return the plan of the modelled variable `name`, and register it in the surveys."""
    definition = files.study.modelled[name]
    context = f"The modelled variable '{name}'"
    source_surveys = [survey for survey in surveys if survey.has_variable(name)]
    if not source_surveys:
        paths = ", ".join(str(survey.input.path) for survey in surveys)
        raise InputError(f"{context} is not a column or a variable of {paths}.")
    rules = [rule for survey in source_surveys for rule in survey.recodes.get(name, [])]
    recoded_levels = [level for rule in rules for level in [*rule.levels, rule.otherwise] if level]
    levels = [
        *dict.fromkeys(definition.levels or files.study.get_variable(name).levels or recoded_levels)
    ]
    levels = [level for level in levels if level != definition.undisclosed]
    if len(levels) < 2:
        raise InputError(f"{context} needs at least two `levels`.")
    if definition.too_young and not definition.non_voters:
        raise InputError(f"{context}: `too_young` needs `non_voters`, the level that they take.")
    known = [_infer_vote_columns(files, results, name, levels) for results in definition.known]
    first_level = definition.non_voters or levels[0]
    share_levels = [[*results.shares] or [first_level] for results in known if not results.votes]
    if definition.non_voters:
        share_levels.append([first_level])
    try:
        ordered_levels = order_levels(
            levels,
            share_levels,
            [results.votes for results in known if results.votes],
        )
    except InputError as error:
        raise InputError(f"{context}: {error}") from None
    for survey in source_surveys:
        for variable, young_levels in definition.too_young.items():
            ineligible_recode = _build_too_young_recode(survey, variable, young_levels, first_level)
            survey.recodes[name] = [ineligible_recode, *survey.recodes.get(name, [Recode()])]
        survey.add_variable(name)
    options = definition.model_dump(
        include={"non_voters", "undisclosed", "too_young", "reported_exactly"}
    )
    return ModelledPlan(
        name=name, levels=ordered_levels, first_level=first_level, known=known, **options
    )


def build_variable_model(study: Study, model: Model, later: list[ModelledPlan]) -> Model:
    """Return `model` adapted to fit a modelled variable, pooled over all periods.

    Args:
        later: The variable itself and those after it, whose terms are removed from the formulas.
    """
    excluded_names = [name for variable in later for name in [variable.name, *variable.shares]]
    components: list[Question | Scale | Geography] = [
        *study.questions,
        *study.scales,
        *study.geographies,
    ]
    draws = (
        component_model.settings.draws
        for component_model in [study.model, *(component.model for component in components)]
    )
    changes: dict[str, object] = {
        "formula": [drop_variables(parse_formula(text), excluded_names) for text in model.formulas],
        "draws": count_split_draws(max(draws)),
        "period": None,
        "average_over": [*(model.average_over or []), *filter(None, [model.period])],
    }
    return model.model_copy(update=changes)


def filter_usable_modelled(
    model: Model,
    questions: list[str],
    modelled: list[ModelledPlan],
    areas: AreaSources,
    surveys: list[InputTable],
) -> list[ModelledPlan]:
    """Return the variables in `modelled` that `surveys` have and that `model` allows.

    A variable that is read from the same column as one of `questions` is excluded.
    """
    declared_names = areas.files.study.modelled.keys()
    for name in {*(model.modelled or [])} - declared_names:
        raise InputError(
            f"'{name}' is not under `modelled`.{format_suggestion(name, declared_names)}"
        )
    return [
        variable
        for variable in modelled
        if model.modelled is None or variable.name in model.modelled
        if any(survey.reads_variable(variable.name) for survey in surveys)
        if not any(_shares_answer_column(survey, variable, questions) for survey in surveys)
    ]


def _shares_answer_column(survey: InputTable, modelled: ModelledPlan, questions: list[str]) -> bool:
    """Return whether `modelled` is read from a column that also holds one of `questions`."""

    def get_columns(names: Collection[str]) -> set[str]:
        fields = (
            field for field in survey.input.fields if field.name in names and field.role != "filter"
        )
        return {column for field in fields for column in field.selection.columns}

    return bool(
        get_columns(questions) & (get_columns([modelled.name]) - get_columns(modelled.too_young))
    )


def add_modelled_terms(
    text: str, modelled: list[ModelledPlan], areas: AreaSources, surveys: list[InputTable]
) -> str:
    """Return the formula `text` with terms for each variable in `modelled` that it doesn't name.

    The terms are the variable's levels, alone and crossed with the formula's demographics and
    parent group, and the area's shares of those levels (Lauderdale and others 2020).
    """
    formula = parse_formula(text)
    study = areas.files.study
    survey_variables = {
        name for name in formula.variables if any(survey.has_variable(name) for survey in surveys)
    }
    groups = [
        name
        for name in formula.variables
        if name not in formula.numeric_variables
        and study.get_variable(name).type not in ("number", "count")
        if name == areas.geography.within or (areas.is_in_frame(name) and name in survey_variables)
        if not areas.is_area(name)
    ]
    for variable in modelled:
        if variable.name in formula.variables:
            continue
        name = quote_name(variable.name)
        terms = [*map(quote_name, variable.known_shares), f"(1 | {name})"]
        terms += [f"(1 | {name}:{quote_name(group)})" for group in groups]
        text = " + ".join([text.strip(), *terms])
    return text


def shrink_area_covariates(
    formula: Formula, sources: dict[str, VariableSource], priors: Priors
) -> str:
    """Return the text of `formula` with a shared shrinkage prior on its area covariates.

    Respondents' levels of a modelled variable explain most of what area covariates did. A small
    survey would fit noise in the remainder, unless the coefficients' scale is estimated.
    """
    names = [
        term.name
        for term in formula.terms
        if term.predictors and not (term.groups or term.kind or term.name in priors.terms)
        if all(
            sources[predictor.variable] in ("attribute", "neighbours")
            for predictor in term.predictors
        )
    ]
    if len(names) < MIN_SHRUNK_TERMS or any(term.pool for term in formula.terms):
        return formula.text
    return format_terms(
        replace(term, pool="shrink") if term.name in names else term for term in formula.terms
    )


def _infer_vote_columns(files: InputRegistry, known: Known, name: str, levels: list[str]) -> Known:
    """Return `known` with `votes` defaulting to the file's columns that are named like `levels`."""
    study = files.study
    has_geography = known.by or known.units or known.geographies or len(study.geographies) == 1
    if known.location and not has_geography:
        raise InputError(f"{known.location}: say which `geographies` its areas are of.")
    if known.columns or not known.location:
        return known
    presets = [preset_of(survey).result_columns for survey in study.surveys]
    names = {
        level: [level, *(alias for preset in presets for alias in preset.get(level, []))]
        for level in levels
    }
    location = files.locate_source(known).model_copy(
        update={"sheet": known.sheet, "encoding": known.encoding}
    )
    layout = inspect_table(location, [*chain(*names.values())], files.project.session)
    columns = {level: layout.find_first_column(names[level]) for level in levels}
    votes = {level: [column] for level, column in columns.items() if column}
    if len(votes) < 2:
        raise InputError(
            f"{layout.path} has no columns for the levels of '{name}', "
            f"{format_values(levels)}, only "
            f"{format_values(layout.columns)}. Name them with `votes`."
        )
    return known.model_copy(update={"votes": votes})


def _build_too_young_recode(
    survey: InputTable, variable: str, young_levels: list[str], non_voters: str
) -> Recode:
    """Return a recode that assigns `non_voters` to respondents in `young_levels` of `variable`.

    It overrides their answer, which may be false or missing.
    """
    declared = survey.files.study.get_variable(variable)
    if declared.of and not (variable in survey.recodes or survey.has_column(variable)):
        finer_levels = [
            finer_level for level in young_levels for finer_level in declared.levels.get(level, [])
        ]
        return _build_too_young_recode(survey, declared.of, finer_levels, non_voters)
    *earlier_rules, rule = survey.recodes.get(variable, [Recode()])
    codes: list[str | Range] = [*young_levels]
    if earlier_rules or (rule.levels and not rule.levels.keys() >= {*young_levels}):
        raise InputError(
            f"{survey.input.path}: `too_young` needs one rule for '{variable}' that lists the "
            f"codes of {format_values(young_levels)}."
        )
    if rule.levels:
        codes = [code for level in young_levels for code in rule.levels[level]]
    return Recode(column=rule.column or [variable], levels={non_voters: codes})
