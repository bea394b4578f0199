"""Find the conditions of a study whose codes identify respondents, from the surveys' values."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.config.coding import Condition, Excluded
from mrp_warehouse.config.schema import Study
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.planning.code_filters import has_code
from mrp_warehouse.planning.inputs import Filter, Input
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.publishing import locations
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.metadata import TableMetadata, normalize_column_name
from mrp_warehouse.readers.patterns import read_files
from mrp_warehouse.readers.tables import read_columns

# In a panel, an identifier recurs in every wave, so only its number of distinct values reveals it.
MAX_CATEGORIES = 100


def find_identifier_filters(plan: Plan, session: Session) -> set[str]:
    """Return the `column_key` of each filter, variable or expectation that lists identifiers."""
    cache = ResultCache(locations.get_cache_directory("identifiers", plan.study.name))
    keys: set[str] = set()
    for survey in plan.get_inputs("survey"):
        filters = _get_study_filters(plan.study, survey)
        cache_key_parts = [survey.model_dump_json(exclude={"stamps"}), repr(filters)]
        keys.update(
            cache.get_or_compute(cache_key_parts, partial(_scan_survey, survey, filters, session))[
                "key"
            ]
        )
    cache.remove_unused()
    return keys


def is_identifying(values: pl.Series, codes: Sequence[Condition], layout: TableMetadata) -> bool:
    """Return whether one of `codes` matches few of `values`, or is one of very many categories."""
    codes = list(_flatten_codes(codes))
    labels = layout.value_labels.get(values.name)
    return _lists_unique_values(values, codes) or any(
        code != "" and 0 < has_code(values, [code], labels).sum() < limits.MIN_PUBLISHED_GROUP_SIZE
        for code in codes
    )


def _scan_survey(survey: Input, filters: list[Filter], session: Session) -> pl.DataFrame:
    keys = set(_find_identifier_keys(survey, filters, session))
    return pl.DataFrame({"key": sorted(keys)}, {"key": pl.String})


def _find_identifier_keys(survey: Input, filters: list[Filter], session: Session) -> Iterator[str]:
    layout = survey.layout
    assert layout is not None
    id_columns = survey.roles["id"].columns if "id" in survey.roles else []
    zip_columns = survey.roles["zip"].columns if "zip" in survey.roles else []
    declared_columns = {*zip_columns, *(id_columns if len(id_columns) == 1 else [])}
    variables = [field for field in survey.fields if field.role == "variable"]
    yield from (
        normalize_column_name(field.name)
        for field in variables
        if field.codes and declared_columns & {*field.selection.columns}
    )

    # Each tuple has a filter's key, a column, its codes, and whether they are those of a recode.
    conditions: list[tuple[str, str, Sequence[Condition], bool]] = []
    for condition in filters:
        key = normalize_column_name(condition.name)
        matched_column = None if condition.is_of_levels else layout.find_column(condition.name)
        if matched_column:
            conditions.append((key, matched_column, condition.codes, False))
        conditions += [
            (key, column, field.codes if field.rules else condition.codes, bool(field.rules))
            for field in variables
            if normalize_column_name(field.name) == key and not field.selection.period
            for column in field.selection.columns
            if column in layout.columns
        ]
    if not conditions:
        return
    columns = sorted({column for _, column, _, _ in conditions})
    if layout.parts:
        table = read_files(layout, columns, survey.optional)
    else:
        table = read_columns(layout, columns, session)
    # A row of a table of counts is not a respondent.
    has_counts = "count" in survey.roles or any(field.role == "trials" for field in survey.fields)
    for key, column, codes, is_recode in conditions:
        if column in declared_columns:
            is_identifier = any(code != "" for code in _flatten_codes(codes))
        elif is_recode:
            is_identifier = _lists_unique_values(table[column], codes)
        else:
            is_identifier = is_identifying(table[column], codes, layout)
        if is_identifier and (column in declared_columns or not has_counts):
            yield key


def _lists_unique_values(values: pl.Series, codes: Sequence[Condition]) -> bool:
    has_literal_code = any(isinstance(code, str) and code for code in codes)
    return has_literal_code and values.n_unique() > min(MAX_CATEGORIES, len(values) / 2)


def _flatten_codes(codes: Sequence[Condition]) -> Iterator[Condition]:
    for code in codes:
        if isinstance(code, Excluded):
            yield from _flatten_codes(code.codes)
        else:
            yield code


def _get_study_filters(study: Study, survey: Input) -> list[Filter]:
    """Return the conditions on `survey` that the study file states, and not those of a preset."""
    names = {name for survey_spec in study.surveys for name in survey_spec.only}
    for question in study.questions:
        for coding in filter(None, [question, *question.surveys.values()]):
            names.update(coding.only)
    value_sets = [
        Filter(name=expectation.column, codes=[*expectation.value_set])
        for expectation in study.expectations
        if expectation.table == survey.owner and expectation.value_set
    ]
    return [condition for condition in survey.filters if condition.name in names] + value_sets
