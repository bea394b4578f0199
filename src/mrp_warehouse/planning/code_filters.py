"""Filter rows and values by code in Python, so that SQL doesn't validate the excluded ones."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from mrp_warehouse.config.coding import Condition, Dates, Excluded, Range
from mrp_warehouse.errors import InputError, format_values, prefix_input_errors
from mrp_warehouse.planning.inputs import ColumnSelection
from mrp_warehouse.readers.dates import parse_date_column
from mrp_warehouse.readers.metadata import MISSING_TAGS, TableMetadata
from mrp_warehouse.utils.normalization import MISSING_MARKERS, normalize_keys

# The CES labels a choice "$HouseCand1Name ($HouseCand1Party)", or "[Democrat / Candidate 1]".
NUMBERED_LABEL = re.compile(r"(?i)cand(?:idate)? ?(\d+)")


def has_code(
    column: pl.Series, codes: Sequence[Condition], labels: Mapping[str, str] | None = None
) -> pl.Series:
    """Return whether each value matches one of `codes`, by value, by label or by range."""
    values = column.fill_null("").unique()
    code_keys = _normalize_texts([code for code in codes if isinstance(code, str)])
    if "" in code_keys:
        code_keys += MISSING_MARKERS
    label_pairs = zip(
        _normalize_texts([*(labels or {})]),
        _normalize_texts([*(labels or {}).values()]),
        strict=True,
    )
    is_match = normalize_keys(values).is_in(
        code_keys + [key for key, label in label_pairs if label in code_keys]
    )
    for code in codes:
        if isinstance(code, Range):
            numbers = values.cast(pl.Float64, strict=False)
            is_match |= numbers.is_between(*code.bounds).fill_null(False)
        elif isinstance(code, Dates):
            is_match |= parse_date_column(values).is_between(code.min, code.max).fill_null(False)
        elif isinstance(code, Excluded):
            is_match |= ~has_code(values, code.codes, labels)
    return column.fill_null("").is_in(values.filter(is_match).implode())


def match_conditions(
    column: pl.Series, codes: Sequence[Condition], layout: TableMetadata
) -> pl.Series:
    """Return whether each value matches one of `codes`.

    Raises:
        InputError: If a code matches no row. That is nearly always a typo, also under `not`.
    """
    labels = layout.value_labels.get(column.name)
    flat_codes = [
        inner_code
        for code in codes
        for inner_code in (code.codes if isinstance(code, Excluded) else [code])
    ]
    with prefix_input_errors(layout.path):
        if unmatched := [code for code in flat_codes if not has_code(column, [code], labels).any()]:
            raise InputError(
                f"column '{column.name}': no row has {format_values(unmatched)}, "
                f"only {format_values(column.drop_nulls().unique().sort())}."
            )
    return has_code(column, codes, labels)


def get_kept_row_mask(
    table: pl.DataFrame, only: Mapping[str, Sequence[Condition]], layout: TableMetadata
) -> pl.Series:
    """Return whether each row meets every condition in `only`. Raise an error if none does."""
    is_kept = pl.repeat(True, table.height, eager=True)
    for name, codes in only.items():
        is_kept &= match_conditions(table[name], codes, layout)
    if not is_kept.any():
        raise InputError(f"{layout.path}: no row meets every condition under `only`.")
    return is_kept


def mark_test_responses(
    table: pl.DataFrame, codes: Mapping[str, Sequence[str]], layout: TableMetadata
) -> pl.Series:
    """Return whether each row has one of `codes` in the column that they are listed under."""
    is_test = pl.repeat(False, table.height, eager=True)
    for name, column_codes in codes.items():
        is_test |= has_code(table[name], column_codes, layout.value_labels.get(name))
    return is_test


def apply_lookup(
    table: pl.DataFrame, values: pl.Series, selection: ColumnSelection, layout: TableMetadata
) -> pl.Series:
    """Replace each of `values` with the cell of the `selection.lookup` column that it refers to.

    The column's number comes from the value's label if labels are numbered, else from
    `selection.lookup_indices`, else from the value itself. Other values are unchanged.
    """
    labels = layout.value_labels.get(values.name, {})
    distinct = values.drop_nulls().unique()
    label_matches = {code: NUMBERED_LABEL.search(label) for code, label in labels.items()}
    indices = {code: int(match[1]) for code, match in label_matches.items() if match}
    indices = indices or selection.lookup_indices
    index_by_value = {}
    for value, key in zip(distinct, normalize_keys(distinct), strict=True):
        if match := NUMBERED_LABEL.search(value):
            index_by_value[value] = int(match[1])
        elif key in indices:
            index_by_value[value] = indices[key]
        elif key.isdecimal() and not indices:
            index_by_value[value] = int(key)
    for index, name in selection.lookup.items():
        codes = [
            value for value, value_index in index_by_value.items() if value_index == int(index)
        ]
        is_match = table[values.name].is_in(codes) & values.is_not_null()
        values = table[name].zip_with(is_match.fill_null(False), values).alias(values.name)
    return values


def nullify_missing_codes(
    column: pl.Series, layout: TableMetadata, kept_codes: Sequence[str] = ()
) -> pl.Series:
    """Return `column` with nulls for SPSS and Stata missing codes, except `kept_codes`."""
    missing_codes: list[str | Range] = [
        code if isinstance(code, str) else Range(min=code[0], max=code[1])
        for code in layout.missing_codes.get(column.name, [])
    ]
    if layout.has_missing_letters:
        missing_codes += MISSING_TAGS
    if not missing_codes:
        return column
    is_kept = has_code(column, kept_codes, layout.value_labels.get(column.name))
    return nullify_where(column, has_code(column, missing_codes) & ~is_kept)


def nullify_where(column: pl.Series, mask: pl.Series) -> pl.Series:
    """Return `column` with nulls where `mask` is true."""
    return column.clear(1).zip_with(mask, column) if mask.any() else column


def _normalize_texts(texts: list[str]) -> list[str]:
    return normalize_keys(pl.Series(texts, dtype=pl.String)).to_list()
