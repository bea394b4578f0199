"""Plan a fit's target population: `only` on a frame variable filters the frame too."""

from mrp_warehouse.config.coding import Dates
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.input_registry import InputTable
from mrp_warehouse.planning.inputs import Filter, FrameFilter
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.planning.surveys import has_question


def plan_universe(fit: FitPlan, areas: AreaSources, surveys: list[InputTable]) -> None:
    """Set `cuts`, `unframed_filters` and `respondents_only` of `fit` from its surveys' filters.

    The frame is filtered by a variable only if every survey is. Otherwise some survey covers the
    whole population.
    """
    cuts: list[FrameFilter] = []
    unframed: set[str] = set()
    for survey in surveys:
        for row_filter in _get_filters(fit, survey):
            if not (row_filter.is_of_levels or survey.has_column(row_filter.name)):
                continue
            if variable := _find_frame_variable(row_filter, fit, areas, survey):
                is_recoded = any(rule.levels for rule in survey.recodes.get(variable, []))
                names_levels = variable == row_filter.name and (
                    row_filter.is_of_levels or not is_recoded
                )
                input_id = survey.input.input_id
                cuts.append(
                    FrameFilter(
                        input_id=input_id,
                        filter=row_filter,
                        variable=variable,
                        names_levels=names_levels,
                    )
                )
            elif row_filter.question and not (
                row_filter.stands_for_everyone or _is_time_filter(row_filter, fit, survey)
            ):
                unframed.add(row_filter.name)
            else:
                fit.respondents_only = list(dict.fromkeys([*fit.respondents_only, str(row_filter)]))
    by_input = {survey.input.input_id: survey for survey in surveys}
    for cut in cuts:
        if {other.input_id for other in cuts if other.variable == cut.variable} == set(by_input):
            by_input[cut.input_id].add_variable(cut.variable)
            fit.cuts.append(cut)
        elif cut.variable not in fit.sources:
            raise InputError(
                f"Question '{fit.question}': only some surveys are cut by '{cut.variable}', so "
                "it must be in the formula for them to stand for everyone."
            )
    fit.unframed_filters = sorted(unframed)


def plan_frame_filters(fit: FitPlan, areas: AreaSources) -> None:
    """Register the variables of `fit.cuts` in the frame or as area attributes."""
    for name in dict.fromkeys(cut.variable for cut in fit.cuts):
        if areas.is_cell_variable(name):
            areas.add_frame_variable(name)
        else:
            areas.require_attribute(
                name, f"for `only` in question '{fit.question}'", is_category=True
            )


def raise_unframed_filter_error(fit: FitPlan) -> None:
    """Raise the error for a fit that is filtered by variables that the frame lacks."""
    raise InputError(
        f"Question '{fit.question}' is asked `only` by "
        f"{format_values(fit.unframed_filters)}, which the "
        "frame lacks, so its estimates would describe everyone and not those people. Give the "
        "frame that variable or list it under `modelled`, list it under `roll_ups` if it is known "
        "of whole areas, make the question an election's `preference`, or set "
        "`stands_for_everyone: true`."
    )


def _get_filters(fit: FitPlan, survey: InputTable) -> list[Filter]:
    """Return the survey's filters and the question's. For a scale, all items must share one."""
    filters = survey.input.filters
    questions = [name for name in fit.items if has_question(survey, name)] or [fit.question]
    shared = [
        row_filter
        for row_filter in filters
        if row_filter.question == questions[0]
        and all(row_filter.model_copy(update={"question": name}) in filters for name in questions)
    ]
    return [row_filter for row_filter in filters if not row_filter.question] + shared


def _find_frame_variable(
    row_filter: Filter, fit: FitPlan, areas: AreaSources, survey: InputTable
) -> str | None:
    """Return the finest frame or area variable that the filter's column is or is recoded to."""
    study = areas.files.study
    level_counts = {
        name: len(rules[-1].levels) or float("inf")
        for name, rules in survey.recodes.items()
        if any(
            survey.matches_column(rule.column or [name], row_filter.name)
            for rule in rules
            if rule.value is None
        )
    }
    names = (
        [row_filter.name]
        if row_filter.is_of_levels or row_filter.name not in survey.recodes
        else []
    )
    names += (
        []
        if row_filter.is_of_levels
        else sorted(level_counts, key=lambda name: -level_counts[name])
    )
    names += [coarse for coarse, variable in study.variables.items() if variable.of in names]
    groupings = areas.groupings | fit.formula.categorical_variables
    for name in names:
        if areas.is_cell_variable(name) or areas.is_area(name):
            return name
        if name in groupings and areas.find_attribute(name, is_category=True):
            return name
    return None


def _is_time_filter(row_filter: Filter, fit: FitPlan, survey: InputTable) -> bool:
    """Return whether the filter selects polls or periods, which doesn't change the population."""
    poll = survey.input.roles.get("poll")
    is_dated = any(isinstance(code, Dates) for code in row_filter.codes)
    return (
        is_dated
        or row_filter.name == fit.model.period
        or bool(poll and survey.matches_column(poll.columns, row_filter.name))
    )
