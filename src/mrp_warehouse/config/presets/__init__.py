"""Known survey layouts. Each is a YAML file here, in the study file's own terms."""

from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from mrp_warehouse.config.coding import Coding, Name, Names, Recodes
from mrp_warehouse.config.files import Survey
from mrp_warehouse.config.loader import load_yaml
from mrp_warehouse.config.modelled import Modelled
from mrp_warehouse.config.questions import Question, Variable
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_suggestion
from mrp_warehouse.inference.settings import Strict

FOLDER = Path(__file__).parent
Part = TypeVar("Part", bound=BaseModel)


class Wave(Strict):
    """Questions that were asked of fewer respondents, who have weights of their own."""

    columns: str
    """A regular expression."""
    weight: Names


class Preset(Strict):
    extends: Name | None = None
    id: Names = []
    """Each of these four names the columns that may hold it; the first in the file is used."""
    weight: Names = []
    zip: Names = []
    poll: Names = []
    later_wave: Wave | None = None
    optional: Names = []
    """Columns that a question's `only` or `stand_in` uses if the file has them."""
    older_names: dict[Name, Name] = {}
    """What earlier files call some columns."""
    lookup_indices: dict[Name, dict[str, int]] = {}
    """For an answer column whose codes aren't the numbers in its `lookup`: each code's number."""
    variables: dict[Name, Recodes] = {}
    questions: dict[Name, Coding] = {}
    declares: dict[Name, Variable] = {}
    """Defaults for the study's own `variables`."""
    modelled: dict[Name, Modelled] = {}
    """Defaults for those that the study lists under `modelled`."""
    result_columns: dict[Name, Names] = {}
    """What files of results call a modelled variable's levels."""


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("[a-z]*.yml"))


@cache
def _load(name: str) -> Preset:
    preset = load_yaml(FOLDER / f"{name}.yml", Preset)
    if not preset.extends:
        return preset
    base = _load(preset.extends)
    merged = {
        part: getattr(base, part) | getattr(preset, part)
        for part in ("variables", "questions", "declares")
    }
    return overlay(base, preset).model_copy(update=merged)


def preset_of(survey: Survey) -> Preset:
    if survey.preset is None:
        return Preset()
    if survey.preset not in (names := preset_names()):
        raise InputError(
            f"Survey '{survey.name}': there is no preset '{survey.preset}'."
            f"{format_suggestion(survey.preset, names)} The presets are {', '.join(names)}."
        )
    return _load(survey.preset)


def overlay(base: Part, top: BaseModel) -> Part:
    """`base`, with the keys that `top` spells out."""
    keys = top.model_fields_set & set(type(base).model_fields)
    return base.model_copy(update={key: getattr(top, key) for key in keys})


def with_preset_variables(study: Study) -> Study:
    declared: dict[str, Variable] = {}
    if any(geography.keys != "as_spelled" for geography in study.geographies):
        declared["state"] = Variable(type="us_state")
    for survey in study.surveys:
        declared |= preset_of(survey).declares
    for name, variable in study.variables.items():
        declared[name] = overlay(declared.get(name, Variable()), variable)
    modelled = dict(study.modelled)
    for survey in study.surveys:
        for name, defaults in preset_of(survey).modelled.items():
            if name in modelled and name not in survey.variables:
                modelled[name] = overlay(defaults, study.modelled[name])
    return study.model_copy(update={"variables": declared, "modelled": modelled})


def coding_in(question: Question, survey: Survey) -> Coding | None:
    """How a survey asked a question, or None if it didn't."""
    own = question.surveys.get(survey.name, Coding())
    if own is None:
        return None
    coding = overlay(overlay(Coding(), question), own)
    offered = preset_of(survey).questions
    if coding.preset in offered or (not coding.column and question.name in offered):
        coding = overlay(offered[coding.preset or question.name], coding)
    if not (coding.column or coding.successes) and survey.name not in question.surveys:
        return None
    try:
        coding.validate_coding()
    except ValueError as error:
        raise InputError(f"Question '{question.name}' in '{survey.name}' {error}.") from None
    return coding
