"""Read the planned columns of each input into raw text tables, one table for each kind of file.

Columns with a fixed role keep a column of their own. The coded ones differ from study to study,
so they go into one list. Outside surveys it is stored only on the first row that has those values:
a frame of millions of rows has a few hundred such distinct rows.
"""

from itertools import compress

import polars as pl

from mrp_warehouse.errors import InputError, prefix_input_errors
from mrp_warehouse.planning import duplicate_rows, row_checks
from mrp_warehouse.planning.code_filters import (
    apply_lookup,
    get_kept_row_mask,
    has_code,
    mark_test_responses,
    match_conditions,
    nullify_missing_codes,
    nullify_where,
)
from mrp_warehouse.planning.inputs import KEPT, ColumnSelection, Field, IngestionPlan, Input, Kind
from mrp_warehouse.planning.period_years import validate_period_years
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.dates import truncate_dates
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.numbers import (
    convert_decimal_commas,
    detect_decimal_mark,
    has_list_values,
)
from mrp_warehouse.readers.patterns import read_files
from mrp_warehouse.readers.tables import ROW_NUMBER, read_columns
from mrp_warehouse.utils.tables import Schema, build_schema, concat_with_schema

NUMERIC_ROLES = ("weight", "count", "amount", "second_amount", "share")
STRING_LIST = pl.List(pl.String)
DISTINCT_ROW_SCHEMA = build_schema(integer="pattern_row pattern_rows") | {
    "coded_values": STRING_LIST
}
TOTAL_SCHEMA = build_schema(text="total_description")
REPEAT_SCHEMA = build_schema(flag="is_repeat is_total") | TOTAL_SCHEMA


def read_surveys(sources: IngestionPlan, session: Session = None) -> pl.DataFrame:
    """Return `raw_surveys`. Rows that `only` excludes are kept for counting, but mostly blanked."""
    extra_schema = {
        "coded_values": STRING_LIST,
        "is_kept": pl.Boolean,
        "raw_other_weights": STRING_LIST,
    }
    return _read_inputs(
        sources, session, ["survey"], ["id", "weight", "count", "zip", "poll"], extra_schema
    )


def read_counts(sources: IngestionPlan, session: Session = None) -> pl.DataFrame:
    """Return `raw_counts`: the rows of frames, seeds and margins."""
    extra_schema = DISTINCT_ROW_SCHEMA | TOTAL_SCHEMA
    return _read_inputs(
        sources, session, ["frame", "seed", "margin"], ["area", "amount"], extra_schema
    )


def read_attributes(sources: IngestionPlan, session: Session = None) -> pl.DataFrame:
    """Return `raw_attributes`: the rows about areas, parent groups and small units."""
    roles = ["area", "label", "amount", "party", "candidate", "contest"]
    return _read_inputs(
        sources, session, ["areas", "parent", "units"], roles, DISTINCT_ROW_SCHEMA | REPEAT_SCHEMA
    )


def read_links(sources: IngestionPlan, session: Session = None) -> pl.DataFrame:
    """Return `raw_links`: the rows of crosswalks, assignments and neighbour lists."""
    roles = ["origin", "area", "amount", "second_amount", "share"]
    extra_schema = build_schema(flag="is_repeat")
    return _read_inputs(
        sources, session, ["crosswalk", "assignment", "neighbours"], roles, extra_schema
    )


def read_census(sources: IngestionPlan, session: Session = None) -> pl.DataFrame:
    """Return `raw_census`: the rows of census tables."""
    return _read_inputs(
        sources, session, ["census"], ["area", "label", "table", "line", "amount"], {}
    )


def _read_inputs(
    sources: IngestionPlan,
    session: Session,
    kinds: list[Kind],
    roles: list[str],
    extra_schema: Schema,
) -> pl.DataFrame:
    """Concatenate the inputs of `kinds`, or raise one error that lists all their read errors."""
    text_columns = " ".join(["input_id", *(f"raw_{role}" for role in roles)])
    tables = []
    errors = []
    for input_spec in sources.get_inputs(*kinds):
        try:
            if input_spec.layout:
                tables.append(_read_input(input_spec, input_spec.layout, session))
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(dict.fromkeys(errors)))
    return concat_with_schema(
        build_schema(text=text_columns, integer="row_number") | extra_schema, tables
    )


def _read_input(input_spec: Input, layout: TableMetadata, session: Session) -> pl.DataFrame:
    """Return the rows of one input, with the columns of its raw table."""
    source, is_kept = _read_source(input_spec, layout, session)
    roles = {
        role: _select_values(source, selection, layout)
        for role, selection in input_spec.roles.items()
    }
    number_columns = {
        name: nullify_missing_codes(source[name], layout)
        for name in _list_number_columns(input_spec)
    }
    coded = [_select_values(source, field.selection, layout, field) for field in input_spec.fields]

    # A row that is left out keeps its count, and its answers show that their codes exist.
    roles = {
        role: column if role == "count" else nullify_where(column, ~is_kept)
        for role, column in roles.items()
    }
    number_columns = {
        name: nullify_where(column, ~is_kept) for name, column in number_columns.items()
    }
    coded = [
        column if field.role in ("answer", "filter") else nullify_where(column, ~is_kept)
        for field, column in zip(input_spec.fields, coded, strict=True)
    ]

    is_number = [
        field.holds_numbers and not has_list_values(column)
        for field, column in zip(input_spec.fields, coded, strict=True)
    ]
    numbers = [
        *number_columns.values(),
        *(roles[role] for role in NUMERIC_ROLES if role in roles),
        *compress(coded, is_number),
    ]
    decimal = input_spec.decimal or detect_decimal_mark(
        [column.filter(is_kept) for column in numbers], layout
    )
    if decimal == ",":
        roles |= {
            role: convert_decimal_commas(roles[role]) for role in NUMERIC_ROLES if role in roles
        }
        number_columns = {
            name: convert_decimal_commas(column) for name, column in number_columns.items()
        }
        coded = [
            convert_decimal_commas(column)
            if is_numeric
            else column.str.replace(r"^(\d+),0+$", "${1}")
            for is_numeric, column in zip(is_number, coded, strict=True)
        ]

    rows = source.select(
        pl.lit(input_spec.input_id).alias("input_id"),
        pl.col(ROW_NUMBER).cast(pl.Int32).alias("row_number"),
        *(column.alias(f"raw_{role}") for role, column in roles.items()),
    )
    if _is_summed(input_spec):
        rows = rows.with_columns(is_repeat=duplicate_rows.mark_duplicate_rows(source))
    if input_spec.parties or input_spec.adds_rows or input_spec.kind in ("frame", "margin"):
        votes = compress(coded, [field.role == "variable" for field in input_spec.fields])
        amounts = [roles["amount"]] if "amount" in roles else [*number_columns.values()] or [*votes]
        totals = row_checks.describe_totals(input_spec, source, amounts, session)
        rows = rows.with_columns(total_description=totals)
    if input_spec.parties or input_spec.adds_rows:
        rows = rows.with_columns(
            raw_contest=duplicate_rows.build_contest_labels(source, input_spec, layout)
        )
        has_total_label = pl.any_horizontal(
            pl.col(pl.String).str.contains(r"(?i)^totals?( votes)?$")
        )
        is_total = source.select(has_total_label.fill_null(False)).to_series()
        rows = rows.with_columns(is_total=is_total | pl.col("total_description").is_not_null())
    if input_spec.infers_weights and "amount" not in roles:
        row_checks.validate_unweighted_crosswalk(input_spec, source)
    if input_spec.checks_weight_scales:
        weights = [*number_columns.values(), *([roles["weight"]] if "weight" in roles else [])]
        row_checks.validate_weight_scales(input_spec, source, weights, roles.get("poll"), session)
    for field, values in zip(input_spec.fields, coded, strict=True):
        if (
            field.role == "variable"
            and field.name in input_spec.unordered_periods
            and not field.rules
        ):
            validate_period_years(input_spec, source[ROW_NUMBER], values, session)
    if input_spec.kind == "survey":
        others = pl.concat_list(*number_columns.values()) if number_columns else None
        return rows.with_columns(
            coded_values=pl.concat_list(coded), is_kept=is_kept, raw_other_weights=others
        )
    return _reshape_rows(input_spec, rows, number_columns, coded)


def _reshape_rows(
    input_spec: Input,
    rows: pl.DataFrame,
    number_columns: dict[str, pl.Series],
    coded: list[pl.Series],
) -> pl.DataFrame:
    """Return the rows of an input other than a survey, in the long form of its raw table."""
    if input_spec.kind == "neighbours":
        sides = [rows, rows.with_columns(raw_area="raw_origin")]
        return pl.concat(sides).drop("raw_origin")
    if input_spec.census_lines:
        return pl.concat(
            rows.with_columns(
                raw_table=pl.lit(table), raw_line=pl.lit(str(line)), raw_amount=number_columns[name]
            )
            for name, (table, line) in input_spec.census_lines.items()
        )
    if input_spec.wide:
        row_count = rows.height
        levels = [(level, name) for level, names in input_spec.wide.items() for name in names]
        rows = pl.concat(rows.with_columns(raw_amount=number_columns[name]) for _, name in levels)
        repeated = [pl.repeat(level, row_count, eager=True) for level, _ in levels]
        return _add_distinct_rows(rows, [pl.concat(repeated)])
    return (
        rows
        if input_spec.kind in ("crosswalk", "assignment", "census")
        else _add_distinct_rows(rows, coded)
    )


def _is_summed(input_spec: Input) -> bool:
    """Return whether rows are summed. All columns are then read, to detect duplicate rows."""
    return input_spec.kind == "crosswalk" or bool(input_spec.parties) or input_spec.adds_rows


def _list_number_columns(input_spec: Input) -> list[str]:
    wide = [name for names in input_spec.wide.values() for name in names]
    return [*input_spec.census_lines, *wide, *input_spec.weight_columns]


def _read_source(
    input_spec: Input, layout: TableMetadata, session: Session
) -> tuple[pl.DataFrame, pl.Series]:
    """Return the input's columns, and the mask of the rows that its filters keep."""
    names = [*_list_number_columns(input_spec), *input_spec.only, *input_spec.test_response_codes]
    for selection in [
        *input_spec.roles.values(),
        *(field.selection for field in input_spec.fields),
    ]:
        names += [*selection.columns, *selection.lookup.values(), *(selection.stand_in or ())[:1]]
    time_columns = duplicate_rows.find_unselected_time_columns(input_spec, layout, names)
    all_columns = [*filter(None, layout.columns)]
    try:
        columns = all_columns if _is_summed(input_spec) else names + time_columns
        columns = [name for name in columns if name not in input_spec.constants]
        unused = [name for name in all_columns if name not in names]
        layout = layout.model_copy(update={"unused_columns": unused})
        source = (
            read_files(layout, columns, input_spec.optional)
            if layout.parts
            else read_columns(layout, columns, session)
        )
        source = source.with_columns(pl.lit(v).alias(k) for k, v in input_spec.constants.items())
        is_kept = get_kept_row_mask(source, input_spec.only, layout)
        is_kept &= ~mark_test_responses(source, input_spec.test_response_codes, layout)
        if input_spec.kind != "survey" and input_spec.only:
            source, is_kept = source.filter(is_kept), is_kept.filter(is_kept)
        duplicate_rows.validate_single_time(input_spec, source, time_columns)
        if (
            input_spec.kind in ("frame", "margin")
            and duplicate_rows.mark_duplicate_rows(source).any()
        ):
            full_rows = read_columns(layout, all_columns, session).join(source, ROW_NUMBER, "semi")
            counts = _list_number_columns(input_spec) or input_spec.roles["amount"].columns
            duplicate_rows.validate_no_duplicate_cells(
                input_spec, full_rows.sort(ROW_NUMBER), counts
            )
    finally:
        input_spec.validate_unchanged()
    return source, is_kept


def _select_values(
    source: pl.DataFrame,
    selection: ColumnSelection,
    layout: TableMetadata,
    field: Field | None = None,
) -> pl.Series:
    """Return the values of `selection` as text, with its recodings applied."""
    if not selection.columns:
        return pl.repeat(selection.constant, source.height, dtype=pl.String, eager=True)
    values, *others = (source[name] for name in selection.columns)
    if not (field and field.role == "answer" and field.otherwise):
        values = nullify_missing_codes(values, layout, field.codes if field else ())
    if selection.lookup:
        values = apply_lookup(source, values, selection, layout)
    if selection.stand_in:
        name, levels = selection.stand_in
        for level, codes in levels.items():
            is_replaced = has_code(source[name], codes, layout.value_labels.get(name))
            values = pl.Series(values.name, [level]).zip_with(is_replaced, values)
    if selection.meeting:
        is_met = match_conditions(source[selection.columns[0]], selection.meeting, layout)
        return is_met.replace_strict({True: KEPT, False: None}, return_dtype=pl.String)
    if selection.period:
        with prefix_input_errors(layout.path):
            values = truncate_dates(values, selection.period)
    if selection.blank:
        values = values.set(has_code(values, [""]), selection.blank)
    if selection.is_percent:
        values = values.str.replace(r"(\d)$", "${1}%")
    for other in others:
        suffix = nullify_missing_codes(other, layout).str.strip_suffix(".0")
        values = values.str.strip_suffix(".0") + "-" + suffix
    return values


def _add_distinct_rows(rows: pl.DataFrame, coded: list[pl.Series]) -> pl.DataFrame:
    """Number the distinct rows of `coded`, and store their values on each one's first row."""
    values = pl.DataFrame(
        {str(i): series for i, series in enumerate(coded)} or {"0": rows["input_id"]}
    )
    # A hash of 64 bits, as for profiles: grouping by the texts takes several times their memory.
    hashes = values.hash_rows()
    is_first = hashes.is_first_distinct()
    distinct_hashes = hashes.filter(is_first)
    distinct_row = hashes.replace_strict(
        distinct_hashes, pl.int_range(len(distinct_hashes), eager=True, dtype=pl.Int32)
    )
    lists = values.filter(is_first).select(pl.concat_list(pl.all()).list.head(len(coded)))
    return rows.with_columns(
        pattern_row=distinct_row,
        pattern_rows=distinct_row.unique_counts().cast(pl.Int32).gather(distinct_row),
        coded_values=lists.to_series().gather(
            pl.select(pl.when(is_first).then(distinct_row)).to_series()
        ),
    )
