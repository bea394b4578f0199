"""Mark the rows of frames and results that are totals of other rows.

Each function returns a description of every such row, and null for the others. The quality gate
rejects those that would be counted together with their parts.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
import polars as pl

from mrp_warehouse.inference.grouping import encode_levels
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.planning.sums import find_totals
from mrp_warehouse.readers.numbers import parse_numbers
from mrp_warehouse.readers.tables import ROW_NUMBER
from mrp_warehouse.utils.normalization import normalize_keys

# A frame's cells are summed into this many categories, which preserves every sum.
CATEGORY_COUNT = 7
# The mean error of rounding a cell, which is not 0 where many cells end in .5.
ROUNDING_BIAS = 0.1
MAX_COUNT = 1e12
MAX_PREFIX_LENGTH = 12
MAX_GROUPING_COLUMNS = 20
# A column identifies a reporting unit if most rows share its value with another party's row.
MIN_SHARED_FRACTION = 0.6
MAX_UNUSUAL_FRACTION = 0.02


def describe_frame_totals(
    input_spec: Input, table: pl.DataFrame, amounts: Sequence[pl.Series]
) -> pl.Series | None:
    """Describe the rows of a frame or margin whose area or level is a total of others.

    Args:
        input_spec: The frame or margin.
        table: Its columns, including those that the study doesn't name.
        amounts: Its column of counts, or one column for each level.
    """
    area_columns = input_spec.roles["area"].columns
    counts = np.column_stack([_parse_counts(column) for column in amounts])
    keys = _join_columns(table, area_columns)
    areas = _encode_values(keys)
    other_columns = table.drop(ROW_NUMBER, *area_columns, *(column.name for column in amounts))
    attributes = []
    dimensions = []
    for column in other_columns:
        codes = _encode_values(column)
        if (codes == codes[_get_first_rows(areas)][areas]).all():
            attributes.append(codes)
        elif 2 * (codes.max() + 1) <= len(codes):
            dimensions.append((column, codes))

    descriptions = []
    if not input_spec.units:
        field_columns = {name for field in input_spec.fields for name in field.selection.columns}
        cells = _combine_codes(
            [codes for column, codes in dimensions if column.name in field_columns], len(keys)
        )
        is_total = _find_total_levels(keys, areas, cells, counts, attributes)
        if is_total.any():
            descriptions.append(_describe_rows(keys, is_total))
    for column, codes in dimensions:
        is_total = _find_total_levels(column, codes, areas, counts, [])
        if is_total.any():
            descriptions.append(_describe_rows(column, is_total))
    return pl.select(pl.coalesce(descriptions)).to_series() if descriptions else None


def describe_vote_totals(
    input_spec: Input, table: pl.DataFrame, amounts: Sequence[pl.Series]
) -> pl.Series | None:
    """Describe the rows of a results file whose reporting unit is a total of other units.

    Args:
        input_spec: The results.
        table: All its columns.
        amounts: Its column of votes if it has a row for each candidate, else one for each party.
    """
    selections = [field.selection for field in input_spec.fields if field.role == "key"]
    selections += [input_spec.roles["area"]] if "area" in input_spec.roles else []
    area_columns = [*dict.fromkeys(name for selection in selections for name in selection.columns)]
    if not area_columns:
        return None
    areas = _encode_values(_join_columns(table, area_columns))
    counts = np.column_stack([_parse_counts(column) for column in amounts])
    excluded = {ROW_NUMBER, *area_columns, *(column.name for column in amounts)}
    columns = {name: _encode_values(table[name]) for name in table.columns if name not in excluded}
    units = np.arange(table.height)
    if input_spec.parties:
        units, columns = _identify_units(input_spec, areas, columns)
        counts = counts * _get_party_indicators(input_spec, table)

    first_rows = _get_first_rows(units)
    by_file_order = np.argsort(first_rows)
    first_rows = first_rows[by_file_order]
    unit_counts = np.column_stack([np.bincount(units, party) for party in counts.T])[by_file_order]
    unit_columns = {name: codes[first_rows] for name, codes in columns.items()}
    groupings = _build_groupings(areas[first_rows], [*unit_columns.values()])
    is_suspect = _mark_unusual_labels(table[first_rows], [*unit_columns])
    is_total = find_totals(unit_counts, groupings=groupings, is_suspect=is_suspect)
    if not is_total.any():
        return None
    name = _find_marker_column(unit_columns, is_total) or area_columns[-1]
    return _describe_rows(table[name], is_total[np.argsort(by_file_order)][units])


def describe_total_levels(
    cells: pl.DataFrame, counts: np.ndarray, groups: np.ndarray
) -> Iterator[str]:
    """Describe the levels that are totals of others, in a frame with no declared area column.

    Args:
        cells: The frame's categorical columns.
        counts: Each row's population.
        groups: Integer codes of the groups within which rows are added up.
    """
    columns = {column.name: _encode_values(column) for column in cells}
    first_rows = {name: _get_first_rows(codes)[codes] for name, codes in columns.items()}
    first_rows_of_groups = _get_first_rows(groups)[groups]

    @cache
    def determines(name: str, other: str) -> bool:
        return np.array_equal(columns[other], columns[other][first_rows[name]])

    for name, codes in columns.items():
        if codes.max() < 2 or np.array_equal(codes, codes[first_rows_of_groups]):
            continue
        others = [other for other in columns if other != name]
        attributes = [columns[other] for other in others if determines(name, other)]
        # A total has the same levels as its parts in the columns that are crossed with this one.
        categories = np.zeros(len(codes), dtype=np.int64)
        for other in others:
            if not (determines(name, other) or determines(other, name)):
                categories = 3 * categories + columns[other]
        labels = cells[name].cast(pl.String)
        is_total = _find_total_levels(labels, codes, categories, counts[:, None], attributes)
        if is_total.any():
            yield from _describe_rows(labels, is_total).drop_nulls().unique(maintain_order=True)


def _mark_unusual_labels(units: pl.DataFrame, names: list[str]) -> np.ndarray:
    """Return whether a unit's label is blank, or has no digit, where few others are so."""
    is_unusual = np.zeros(units.height, dtype=bool)
    for column in units.select(names).cast(pl.String):
        for mask in (column.is_null(), ~column.str.contains(r"\d").fill_null(False)):
            if mask.sum() <= max(MAX_UNUSUAL_FRACTION * units.height, 1):
                is_unusual |= mask.to_numpy()
    return is_unusual


def _find_total_levels(
    labels: pl.Series,
    levels: np.ndarray,
    categories: np.ndarray,
    counts: np.ndarray,
    attributes: list[np.ndarray],
) -> np.ndarray:
    """Return whether each row's level is a total, comparing levels' `counts` by `categories`."""
    level_count = levels.max() + 1
    first_rows = _get_first_rows(levels)
    sums = np.zeros(level_count * CATEGORY_COUNT)
    for index, column in enumerate(counts.T):
        slots = levels * CATEGORY_COUNT + (categories + index) % CATEGORY_COUNT
        sums += np.bincount(slots, column, len(sums))
    by_file_order = np.argsort(first_rows)
    first_rows = first_rows[by_file_order]

    # Hierarchical codes, such as 01, 011 and 012, share a prefix or a length.
    keys = labels.gather(first_rows).fill_null("")
    lengths = keys.str.len_chars().to_numpy()
    prefixes = (keys.str.head(n) for n in range(1, min(lengths.max(), MAX_PREFIX_LENGTH + 1)))
    groupings = [
        lengths,
        *map(_encode_values, prefixes),
        *(codes[first_rows] for codes in attributes),
    ]
    cell_count = counts.size / level_count
    is_total = find_totals(
        sums.reshape(-1, CATEGORY_COUNT)[by_file_order],
        orders=[by_file_order],
        groupings=_drop_redundant(groupings),
        rounding_error=np.sqrt(cell_count) + ROUNDING_BIAS * cell_count,
    )
    return is_total[np.argsort(by_file_order)][levels]


def _identify_units(
    input_spec: Input, areas: np.ndarray, columns: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Group the rows of candidates into reporting units, such as precincts.

    Returns:
        Each row's unit, and those of `columns` that describe units and not candidates.
    """
    roles = [input_spec.roles[role] for role in ("party", "candidate") if role in input_spec.roles]
    names = [name for role in roles for name in role.columns if name in columns]
    candidates = _combine_codes([columns[name] for name in names], len(areas))

    def compute_shared_fraction(units: np.ndarray) -> float:
        differs = candidates != candidates[_get_first_rows(units)][units]
        return float((np.bincount(units, differs) > 0)[units].mean())

    units = areas
    unit_columns = {}
    min_fraction = MIN_SHARED_FRACTION * compute_shared_fraction(areas)
    for name, codes in columns.items():
        finer = _combine_codes([units, codes], len(areas))
        if name not in names and compute_shared_fraction(finer) >= min_fraction:
            units = finer
            unit_columns[name] = codes
    # Where no column tells units apart, a candidate's second row starts the second unit.
    lines = pl.lit(pl.Series(_combine_codes([units, candidates], len(areas))))
    occurrences = pl.select(line=lines).select(pl.int_range(pl.len()).over("line")).to_series()
    return _combine_codes([units, occurrences.to_numpy()], len(areas)), unit_columns


def _get_party_indicators(input_spec: Input, table: pl.DataFrame) -> np.ndarray:
    """Return a boolean matrix of the rows of `table` by the party labels that the study lists."""
    labels = [label for label, variable in input_spec.parties.items() if variable]
    keys = normalize_keys(table[input_spec.roles["party"].columns[0]].fill_null(""))
    return np.column_stack([(keys == key).to_numpy() for key in normalize_keys(pl.Series(labels))])


def _build_groupings(areas: np.ndarray, columns: list[np.ndarray]) -> list[np.ndarray]:
    """Group units by each column: alone, within areas, and with all earlier or all other ones."""
    size = len(areas)
    columns = _drop_redundant(columns)[:MAX_GROUPING_COLUMNS]
    within_areas = [_combine_codes([areas, codes], size) for codes in columns]
    nested = accumulate(
        columns, lambda outer, codes: _combine_codes([outer, codes], size), initial=areas
    )
    all_but_one = [
        _combine_codes([areas, *columns[:index], *columns[index + 1 :]], size)
        for index in range(len(columns))
    ]
    return _drop_redundant([*nested, *columns, *within_areas, *all_but_one])


def _drop_redundant(groupings: list[np.ndarray]) -> list[np.ndarray]:
    """Keep one of each set of equal partitions, and none with one group or only singletons."""
    distinct = {}
    for grouping in groupings:
        codes = _encode_values(pl.Series(grouping))
        if 0 < codes.max() < len(codes) - 1:
            distinct[_get_first_rows(codes)[codes].tobytes()] = codes
    return [*distinct.values()]


def _find_marker_column(columns: dict[str, np.ndarray], is_total: np.ndarray) -> str | None:
    """Return the column whose values best separate totals, preferring one with few values."""

    def compute_rank(name: str) -> tuple[int, int]:
        codes = columns[name]
        return np.isin(codes, codes[is_total]).sum(), len(np.unique(codes))

    return min(columns, key=compute_rank, default=None)


def _describe_rows(column: pl.Series, is_total: np.ndarray) -> pl.Series:
    text = "'" + pl.lit(column).fill_null("") + f"' in column '{column.name}'"
    return pl.select(pl.when(pl.Series(is_total)).then(text)).to_series()


def _parse_counts(column: pl.Series) -> np.ndarray:
    """Return `column` as numbers, with 0 for invalid counts, which the quality gate reports."""
    numbers = parse_numbers(column).to_numpy()
    return np.where((numbers > 0) & (numbers < MAX_COUNT), numbers, 0)


def _join_columns(table: pl.DataFrame, names: list[str]) -> pl.Series:
    joined = pl.concat_str(names, separator="-", ignore_nulls=True)
    return table.select(joined.alias(", ".join(names))).to_series()


def _encode_values(column: pl.Series) -> np.ndarray:
    """Return codes from 0 in the sort order of the values. Null is a value."""
    if column.dtype.is_integer() and not column.has_nulls():
        numbers = column.to_numpy()
        if numbers.min() >= 0 and numbers.max() < 4 * len(column):
            return (np.bincount(numbers) > 0).cumsum()[numbers] - 1
    if column.dtype == pl.String:
        levels = encode_levels(column).to_physical().cast(pl.Int64)
        return _encode_values((levels + 1).fill_null(0))
    values = column.unique().sort()
    return column.replace_strict(values, np.arange(len(values)), return_dtype=pl.Int64).to_numpy()


def _combine_codes(codes: Sequence[np.ndarray], size: int) -> np.ndarray:
    """Return a code from 0 for each distinct combination of `codes`."""
    combined = np.zeros(size, dtype=np.int64)
    for column in codes:
        combined = _encode_values(pl.Series(combined * (column.max() + 1) + column))
    return combined


def _get_first_rows(codes: np.ndarray) -> np.ndarray:
    """Return the index of the first row with each code."""
    first_rows = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    return first_rows
