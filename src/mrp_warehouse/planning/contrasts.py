"""Plan the variables of the contrasts that a fit's tables publish: subgroups, groups of areas."""

from mrp_warehouse.config.geographies import split_subgroup
from mrp_warehouse.config.questions import Question, Scale
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.input_registry import InputTable
from mrp_warehouse.planning.plan import AREA, Contrasts, FitPlan
from mrp_warehouse.planning.surveys import add_publishable_variable


def plan_contrasts(
    fit: FitPlan,
    subject: Question | Scale,
    area_sources: list[AreaSources],
    surveys: list[InputTable],
) -> None:
    """Set `contrasts` on the formulas of `fit`, and add their variables to `fit.sources`.

    Args:
        fit: The fit, with the sources of its formulas' own variables.
        subject: The question or scale. One that only serves elections publishes no contrasts.
        area_sources: The fitted geography, then those that are predicted from its fit.
        surveys: The surveys that ask about `subject`.
    """
    estimated_geographies = area_sources[0].files.study.get_geographies(subject)
    geographies = [
        areas.geography for areas in area_sources if areas.geography in estimated_geographies
    ]
    subgroups = []
    for name in dict.fromkeys(name for geography in geographies for name in geography.subgroups):
        variables = split_subgroup(name)
        if all(_is_available(variable, fit, area_sources, surveys) for variable in variables):
            subgroups.append(variables)
        else:
            fit.subgroups_without_terms.append(name)
    if not (subgroups or (geographies and fit.model.period)):
        return
    for name in dict.fromkeys(name for variables in subgroups for name in variables):
        if name not in fit.sources:
            fit.sources[name] = "cell"
            fit.optional_variables.append(name)
            for areas in area_sources:
                areas.add_frame_variable(name)
            for survey in (survey for survey in surveys if survey.has_variable(name)):
                add_publishable_variable(survey, name)
    names = (name for geography in geographies for name in [geography.within, *geography.roll_ups])
    groupings = [
        name
        for name in dict.fromkeys(names)
        if not area_sources[0].is_area(name)
        and all(areas.find_attribute(name, is_category=True) for areas in area_sources)
    ]
    area = next((name for name, source in fit.sources.items() if source == "area"), AREA)
    fit.sources.setdefault(area, "area")
    for name in groupings:
        fit.sources.setdefault(name, "attribute")
    for formula in fit.formulas:
        formula.contrasts = Contrasts(subgroups=subgroups, area=area, groupings=groupings)


def _is_available(
    name: str, fit: FitPlan, area_sources: list[AreaSources], surveys: list[InputTable]
) -> bool:
    """Return whether a term can use `name`. A modelled variable must be in the formula already."""
    if name in fit.sources or area_sources[0].is_modelled(name):
        return fit.sources.get(name) == "cell"
    is_surveyed = any(survey.has_variable(name) for survey in surveys)
    return is_surveyed and all(areas.is_in_frame(name) for areas in area_sources)
