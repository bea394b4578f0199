"""Find the candidate variables of `formula: auto` from the inputs' headers."""

import re

from mrp_warehouse import limits
from mrp_warehouse.config.questions import Model
from mrp_warehouse.formula.parser import INTERCEPT, quote_name
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.input_registry import InputTable
from mrp_warehouse.planning.inputs import ColumnSelection
from mrp_warehouse.planning.plan import AREA, SURVEY, Candidates, PlannedFormula
from mrp_warehouse.planning.row_indexes import find_row_indexes
from mrp_warehouse.readers.metadata import normalize_column_name

# Columns that describe a seat, and names that a formula can't hold.
RESERVED_NAME = re.compile(rf"(?i)|seats?( up)?|held by|{INTERCEPT}|.*`.*|\*|\^.*\$|neighbours\(.*")
FRAME_TOTAL = re.compile(r"(?i)n|count|freq(uency)?|weights?|wt|pop(ulation)?|prop(ortion)?")


def plan_auto_formula(
    model: Model, answers: list[str], area_sources: list[AreaSources], surveys: list[InputTable]
) -> PlannedFormula:
    """Return the initial formula and the candidate variables for `formula: auto`.

    Args:
        answers: The names of the modelled questions, whose columns can't be predictors.
        area_sources: The fitted geography, then those that are predicted from its fit.
    """
    areas = area_sources[0]
    study = areas.files.study
    geography = areas.geography
    group_names = [
        geography.within,
        *geography.roll_ups,
        *(table.input.owner for table in areas.parents),
    ]
    groups = [
        name
        for name in dict.fromkeys(group_names)
        if not areas.is_area(name)
        and all(sources.find_attribute(name, is_category=True) for sources in area_sources)
    ]
    declared_variables = [
        *filter(None, [model.period]),
        *(model.at or {}),
        *(model.average_over or []),
    ]
    poll_variables = [
        name for name in _get_poll_variables(surveys) if name not in declared_variables
    ]
    used_keys = {
        *map(
            normalize_column_name,
            [AREA, *geography.area, *groups, *declared_variables, *poll_variables, *study.modelled],
        )
    }

    def filter_usable(names: list[str]) -> list[str]:
        by_key = {normalize_column_name(name): name for name in reversed(names)}
        keys = (
            key for key in dict.fromkeys(map(normalize_column_name, names)) if key not in used_keys
        )
        return [by_key[key] for key in keys if not RESERVED_NAME.fullmatch(key)]

    frame_variables = [
        name
        for name in filter_usable([*study.variables, *areas.frame.variable_names])
        if areas.is_in_frame(name) and not FRAME_TOTAL.fullmatch(name)
        if not any(_has_other_role(survey, name, answers) for survey in surveys)
    ]
    surveyed = [
        name for name in frame_variables if any(survey.has_variable(name) for survey in surveys)
    ]
    row_indexes = find_row_indexes(surveyed, areas.frame, surveys)
    surveyed = [name for name in surveyed if name not in row_indexes]
    shared = [
        name for name in surveyed if all(sources.is_in_frame(name) for sources in area_sources)
    ]
    used_keys |= {*map(normalize_column_name, shared)}
    attribute_names = [
        name
        for table in _get_usable_covariate_tables(areas)
        for name in table.variable_names
        # The lookup would find the frame's column of that name, which may be its row index.
        if name not in row_indexes
    ]
    attribute_names += [
        name
        for name, variable in study.variables.items()
        if variable.ratio or variable.type == "number"
    ]
    covariate_names = filter_usable(
        [name for name in attribute_names if not _is_result(name, areas)]
    )
    description = f"Columns about the areas of '{geography.name}', for `formula: auto`"
    limits.check_limit(limits.MAX_CANDIDATE_COVARIATES, len(covariate_names), description)
    candidates = Candidates(
        shared=shared,
        unsurveyed=[name for name in frame_variables if name not in [*surveyed, *row_indexes]],
        unshared=[name for name in surveyed if name not in shared],
        polls=poll_variables,
        groups=groups,
        columns=[
            name
            for name in covariate_names
            if all(sources.find_candidate(name) for sources in area_sources)
        ],
        has_neighbours=all(
            sources.geography.neighbours or sources.geography.shapes or sources.geography.crosswalk
            for sources in area_sources
        ),
        geographies=[sources.geography.name for sources in area_sources],
    )
    parent = [name for name in groups if name == geography.within]
    group_terms = (
        f"(1 | {quote_name(name)})"
        for name in dict.fromkeys([*parent, *declared_variables, *poll_variables])
    )
    text = " + ".join([*map(quote_name, shared), f"(1 | {AREA})", *group_terms])
    return PlannedFormula(text=text, candidates=candidates)


def _get_poll_variables(surveys: list[InputTable]) -> list[str]:
    """Return `SURVEY` if there are several surveys, and the poll columns if all have the same."""
    first, *others = (
        survey.input.roles.get("poll", ColumnSelection()).columns for survey in surveys
    )
    names = [SURVEY] if others else []
    if all(columns == first for columns in others):
        names += first
    return names


def _has_other_role(survey: InputTable, name: str, answers: list[str]) -> bool:
    """Return whether the column of `name` is an id, a weight, a location or the modelled answer."""
    input_spec = survey.input
    selections = [selection for role, selection in input_spec.roles.items() if role != "poll"]
    selections += [field.selection for field in input_spec.fields if field.role == "area"]
    selections += [
        field.selection
        for field in input_spec.fields
        if field.name in answers and field.role != "filter"
    ]
    columns = [column for rule in survey.recodes.get(name, []) for column in rule.column or []] or [
        name
    ]
    used_keys = {
        normalize_column_name(column) for selection in selections for column in selection.columns
    }
    return not used_keys.isdisjoint(map(normalize_column_name, columns))


def _get_usable_covariate_tables(areas: AreaSources) -> list[InputTable]:
    """Return the covariate tables, except validation results, where any column may leak them."""
    result_paths = {
        areas.files.locate_source(outside.results).path.resolve()
        for outside in areas.files.study.validation.outside
        if outside.results.location
    }
    return [
        table for table in areas.covariate_tables if table.input.path.resolve() not in result_paths
    ]


def _is_result(name: str, areas: AreaSources) -> bool:
    """Return whether `name` would be read from a file of validation results."""
    table = next((table for table in areas.covariate_tables if table.has_variable(name)), None)
    return table is not None and table not in _get_usable_covariate_tables(areas)
