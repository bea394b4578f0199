"""Register a survey's columns: ids, weights, answers, variables and reported areas."""

import re

from mrp_warehouse.config.coding import UNDECIDED, Coding, Excluded, Range, Recode
from mrp_warehouse.config.files import Survey
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.presets import Preset, coding_in, preset_of
from mrp_warehouse.config.questions import Model, Question, Scale
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.planning.input_registry import InputRegistry, InputTable, build_rules
from mrp_warehouse.planning.inputs import KEPT, Field, Filter, Rule
from mrp_warehouse.planning.plan import SURVEY
from mrp_warehouse.readers.metadata import normalize_column_name
from mrp_warehouse.readers.patterns import FILE_NAME
from mrp_warehouse.readers.qualtrics import get_test_response_codes

ROLE_PURPOSES = {
    "id": "respondents' ids",
    "weight": "weights",
    "zip": "ZIP codes",
    "poll": "which poll a row is from",
    "count": "how many respondents a row stands for",
}


def open_survey(files: InputRegistry, survey: Survey, variables: set[str]) -> InputTable:
    """Register `survey` with its roles, filters and answers.

    `variables` are expected column names.
    """
    study = files.study
    preset = preset_of(survey)
    codings = [(question, coding_in(question, survey)) for question in study.questions]
    expected = [*variables, *preset.id, *preset.weight, survey.weight, survey.zip]
    expected += [coding.column or coding.successes for _, coding in codings if coding]
    expected += [column for geography in study.geographies for column in geography.area]
    table = files.open_table("survey", survey.name, survey, expected)
    for name, old_name in preset.older_names.items():
        column = table.layout.find_column(old_name) if table.layout else None
        if table.layout and column:
            table.layout.aliases = table.layout.aliases | {column: [name]}
    table.recodes = (
        {SURVEY: [Recode(value=survey.name)]} | _get_usable_recodes(table, survey) | table.recodes
    )
    table.add_variable(SURVEY)
    for role, purpose in ROLE_PURPOSES.items():
        is_explicit = role in survey.model_fields_set
        role_columns = (
            getattr(survey, role)
            if is_explicit
            else table.find_first_column(getattr(preset, role, []))
        )
        table.add_role(role, role_columns, purpose)
    if table.layout and table.layout.parts and "poll" not in survey.model_fields_set:
        table.add_role("poll", FILE_NAME, "")
    table.input.checks_weight_scales = "poll" not in survey.model_fields_set
    table.input.poll_variables = _get_poll_variables(study)
    table.input.unordered_periods = _get_unordered_periods(study)
    if table.layout:
        # A study that filters on one of these columns has chosen its own rows.
        codes = get_test_response_codes(table.layout)
        table.input.test_response_codes = {} if codes.keys() & table.input.only else codes
    table.input.optional = [*survey.optional, *table.input.test_response_codes]
    table.input.filters += [Filter(name=name, codes=codes) for name, codes in survey.only.items()]
    for question, coding in codings:
        if coding:
            _add_answer_fields(
                table, question, _adapt_coding(table, survey, question, coding), preset
            )
    return table


def _get_models(study: Study) -> list[Model]:
    components: list[Question | Scale | Geography] = [
        *study.questions,
        *study.scales,
        *study.geographies,
    ]
    return [study.model, *(component.model for component in components)]


def _get_poll_variables(study: Study) -> list[str]:
    names = {
        name
        for model in _get_models(study)
        for name in [model.period, *(model.at or {}), *(model.average_over or [])]
    }
    return sorted(filter(None, names))


def _get_unordered_periods(study: Study) -> list[str]:
    models = _get_models(study)
    ordered = {name for model in models for name in model.order or {}}
    return sorted({model.period for model in models if model.period} - ordered)


def has_question(table: InputTable, question: str) -> bool:
    """Return whether the survey `table` has a field for the answers to `question`."""
    answers = (field for field in table.input.fields if field.role in ("answer", "successes"))
    return any(field.name == question for field in answers)


def add_location_columns(table: InputTable, geography: Geography, has_parent: bool) -> None:
    """Register the columns that locate respondents: an area, a ZIP code or a parent group."""
    files = table.files
    name = geography.name
    if any(field.role == "area" and field.name == name for field in table.input.fields):
        return
    recode_name = next((key for key in (name, *geography.area[:1]) if key in table.recodes), None)
    if recode_name == name or (recode_name and len(geography.area) == 1):
        table.add_recoded_fields("area", name, table.recodes[str(recode_name)], str(recode_name))
    elif all(map(table.has_column, geography.area)):
        table.add_recoded_fields("area", name, [Recode(column=geography.area)], name)
        _validate_area_column_is_unique(table, geography)
    is_reported = any(field.role == "area" and field.name == name for field in table.input.fields)
    has_parent = has_parent and table.has_variable(geography.within)
    if has_parent:
        table.add_variable(geography.within)
    has_zip = geography.crosswalk and "zip" in table.input.roles
    if (
        geography.crosswalk
        and not (is_reported or has_zip)
        and table.find_first_column(["zip", "zipcode"])
    ):
        files.errors.append(f"{table.input.path} has ZIP codes: name their column with `zip`.")
    if table.layout and not (is_reported or has_zip or has_parent):
        purpose = (
            f"the area in '{name}'; or give the survey a `zip` and the geography a `crosswalk`"
        )
        files.errors.append(table.layout.format_missing_column(geography.area[-1], purpose))


def add_publishable_variable(survey: InputTable, name: str) -> None:
    """Register the variable `name`. Raise an error if it would publish ids or ZIP codes."""
    survey.add_variable(name)
    fields = [field for field in survey.input.fields if field.name == name and not field.rules]
    columns = {column for field in fields for column in field.selection.columns}
    if identifying_columns := columns & _get_identifying_columns(survey):
        raise InputError(
            f"{survey.input.path}, column {format_values(identifying_columns)}: ids and ZIP codes "
            "can't be in a formula or a model check, because their levels would be published."
        )


def _get_identifying_columns(table: InputTable) -> set[str]:
    roles = table.input.roles
    role_columns = [roles[role].columns for role in ("id", "zip") if role in roles]
    return {columns[0] for columns in role_columns if len(columns) == 1}


def _validate_area_column_is_unique(table: InputTable, geography: Geography) -> None:
    """Record an error if geographies with different crosswalks read the same area column."""
    area_fields = [field for field in table.input.fields if field.role == "area"]
    geographies = [
        table.files.study.get_geography(field.name)
        for field in area_fields
        if field.selection == area_fields[-1].selection
    ]
    if (
        table.layout
        and "zip" in table.input.roles
        and len({str(other.crosswalk) for other in geographies}) > 1
    ):
        table.files.errors.append(
            f"{table.input.path}, column '{geography.area[-1]}': it could be the area of "
            f"{' or '.join(other.name for other in geographies)}. Give the column a name of "
            f"its own, and say `variables: {{{geography.name}: COLUMN}}` in the survey."
        )


def _get_usable_recodes(table: InputTable, survey: Survey) -> dict[str, list[Recode]]:
    """Return the preset's recodes whose columns are in `table`. Extracts often omit some."""
    usable = {}
    for name, recodes in preset_of(survey).variables.items():
        present = [
            recode
            for recode in recodes
            if recode.value or all(map(table.has_column, recode.column or [name]))
        ]
        if recodes[-1] in present:
            usable[name] = present
    return usable


def _get_explicit_keys(table: InputTable, question: Question) -> set[str]:
    """Return the keys that the study sets explicitly on `question`, overall or for this survey."""
    definitions = [question, *filter(None, [question.surveys.get(table.input.owner)])]
    return {key for definition in definitions for key in definition.model_fields_set}


def _adapt_coding(table: InputTable, survey: Survey, question: Question, coding: Coding) -> Coding:
    """Return `coding` with its wave's weights, and without preset columns that `table` lacks."""
    preset = preset_of(survey)
    explicit_keys = _get_explicit_keys(table, question)
    missing_columns = {name for name in preset.optional if not table.has_column(name)}
    changes: dict[str, object] = {}
    if "only" not in explicit_keys:
        changes["only"] = {
            name: codes for name, codes in coding.only.items() if name not in missing_columns
        }
    elif "stands_for_everyone" not in explicit_keys:
        changes["stands_for_everyone"] = False
    if (
        "stand_in" not in explicit_keys
        and coding.stand_in
        and missing_columns & {*(coding.stand_in.column or [])}
    ):
        changes["stand_in"] = None
    wave = preset.later_wave
    is_later_wave = wave and re.fullmatch(wave.columns, coding.column or "", re.IGNORECASE)
    if wave and is_later_wave and "weight" not in explicit_keys | survey.model_fields_set:
        changes["weight"] = table.find_first_column(wave.weight)
    return coding.model_copy(update=changes)


def _add_answer_fields(
    table: InputTable, question: Question, coding: Coding, preset: Preset
) -> None:
    """Register the answers, weights and filters of `question`."""
    name = question.name
    purpose = f"for question '{name}'"
    explicit_keys = _get_explicit_keys(table, question)
    _add_filters(table, name, coding, must_occur="only" in explicit_keys)
    if coding.weight:
        [table.input.weights[name]] = table.select_columns(
            [coding.weight], f"weights {purpose}"
        ).columns
    if coding.successes and coding.trials:
        table.input.fields += [
            Field(
                role="successes",
                name=name,
                selection=table.select_columns([coding.successes], purpose),
            ),
            Field(
                role="trials", name=name, selection=table.select_columns([coding.trials], purpose)
            ),
        ]
        return
    # A preset lists codes and labels for every kind of file, so only the study's own must occur.
    rules = [
        rule
        for answer, codes in coding.levels.items()
        for rule in build_rules({answer: codes}, [], bool({answer, "answers"} & explicit_keys))
    ]
    if coding.undecided:
        rules += build_rules({UNDECIDED: coding.undecided.codes}, [], "undecided" in explicit_keys)
        table.input.undecided[name] = coding.undecided_shares
    if coding.numeric:
        rules = [Rule(code=coding.numeric, level="value", keeps_value=True, must_occur=True)]
    selection = table.select_columns([str(coding.column)], purpose)
    selection.lookup = _find_lookup_columns(table, coding.lookup, purpose)
    indices = {
        normalize_column_name(column): codes for column, codes in preset.lookup_indices.items()
    }
    selection.lookup_indices = indices.get(normalize_column_name(str(coding.column)), {})
    if substitute := coding.stand_in:
        selection.stand_in = (
            table.select_columns(substitute.column or [], purpose).columns[0],
            substitute.levels,
        )
    table.input.fields.append(
        Field(
            role="answer",
            name=name,
            selection=selection,
            rules=rules + build_rules({}, coding.missing),
            otherwise=None if coding.other_answers == "left_out" else coding.other_answers,
            unlisted="left_out",
            is_audited="other_answers" not in coding.model_fields_set,
        )
    )


def _add_filters(table: InputTable, question: str, coding: Coding, must_occur: bool) -> None:
    """Register the conditions in `coding.only`. With `must_occur`, each code must match a row."""
    for name, codes in coding.only.items():
        levels = [
            level
            for rule in table.recodes.get(name, [])
            for level in [*rule.levels, rule.otherwise or ""]
            if level
        ]
        known_levels = levels or [*table.files.study.get_variable(name).levels]
        if len(codes) == 1 and isinstance(codes[0], Excluded):
            excluded = {str(code).casefold() for code in codes[0].codes}
            if excluded <= {level.casefold() for level in known_levels}:
                codes = [level for level in known_levels if level.casefold() not in excluded]
        plain_codes = [code for code in codes if isinstance(code, str | Range)]
        names_levels = must_occur and {str(code).casefold() for code in codes} <= {
            level.casefold() for level in levels
        }
        row_filter = Filter(
            question=question,
            name=name,
            codes=codes,
            is_of_levels=plain_codes == codes
            and table.has_variable(name)
            and (names_levels or not table.has_column(name)),
            stands_for_everyone=coding.stands_for_everyone,
        )
        table.input.filters.append(row_filter)
        if row_filter.is_of_levels:
            table.add_variable(name)
            continue
        # SQL matches plain codes. The reader evaluates the other conditions.
        recode = table.recodes.get(name, [Recode()])[-1]
        columns = [name] if table.has_column(name) or not recode.per else recode.column or [name]
        selection = table.select_columns(columns, f"for `only` in question '{question}'")
        selection.meeting = list(codes) if plain_codes != codes else []
        field = Field(
            role="filter",
            name=question,
            filter_name=name,
            selection=selection,
            rules=build_rules({KEPT: [KEPT] if selection.meeting else plain_codes}, [], must_occur),
            unlisted="left_out",
        )
        table.input.fields.append(field)


def _find_lookup_columns(table: InputTable, template: str | None, purpose: str) -> dict[str, str]:
    """Return the columns that match `template`, keyed by the number that replaces its `{}`."""
    if not (template and table.layout):
        return {}
    pattern = re.compile(r"(\d+)".join(map(re.escape, template.split("{}", 1))), re.IGNORECASE)
    matches = filter(None, map(pattern.fullmatch, table.layout.columns))
    columns = {match[1]: match[0] for match in matches if match.groups()}
    if not columns:
        table.files.errors.append(table.layout.format_missing_column(template, purpose))
    return columns
