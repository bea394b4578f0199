"""The terms that let each published contrast vary. Without one, its interval is too narrow."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.formula.parser import Term
from mrp_warehouse.inference.calendar_order import validate_numeric_order
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.inference.structured_priors import parse_level_positions
from mrp_warehouse.planning.plan import Contrasts, FitPlan


def list_contrast_terms(
    fit: FitPlan, contrasts: Contrasts | None, table: pl.DataFrame, areas: AreaTables
) -> list[list[Term]]:
    """Return the terms that `contrasts` need, in pools that each share one learned scale.

    A pool has the terms of one subgroup or of the period. In a pool with unrelated terms, a real
    contrast would be shrunk towards the others' zeros.
    """
    if contrasts is None:
        return []
    area = [contrasts.area] if len(areas.get_ids(fit.geography)) > 1 else []
    groupings = _filter_groupings(fit, contrasts.groupings, areas)
    subgroups = [
        names for names in contrasts.subgroups if all(table[name].n_unique() > 1 for name in names)
    ]
    pools = []
    for names in subgroups:
        pools.append([Term(groups=(*names,))])
        pools += [[Term(groups=(*names, unit)) for unit in units] for units in (groupings, area)]
    period = fit.model.period
    if period and table[period].n_unique() > 1:
        is_ordered = count_ordered_levels(table[period], fit.model.settings.order) > 0

        def cross_with_period(*names: str) -> Term:
            groups = tuple(dict.fromkeys([period, *names]))
            return Term(groups=groups, kind="rw" if is_ordered else None)

        pools += [[cross_with_period(unit) for unit in units] for units in (groupings, area)]
        pools += [[cross_with_period(*names)] for names in subgroups]
        # The first of these is the parent group or, without one, the area.
        for unit in [*groupings, *area][:1]:
            pools.append([cross_with_period(*names, unit) for names in subgroups])
    return [pool for pool in pools if pool]


def add_contrast_terms(text: str, pools: Sequence[Sequence[Term]], table: pl.DataFrame) -> str:
    """Return the formula `text` with each term of `pools` whose variables it doesn't cross yet."""
    numbers = {column.name for column in table if column.dtype.is_numeric()}
    crossed = [
        term.variables
        for term in parse_formula(text).terms
        if not any(p.variable in numbers and p.function != "factor" for p in term.predictors)
    ]
    for pool in pools:
        missing = [term for term in pool if term.variables not in crossed]
        crossed += [term.variables for term in missing]
        if missing:
            terms = " + ".join(term.text for term in missing)
            is_main_effect = len(missing[0].groups) == 1
            text = f"{text.strip()} + " + (terms if is_main_effect else f"shrink({terms})")
    return text


def count_ordered_levels(column: pl.Series, orders: dict[str, list[str]]) -> int:
    """Return the number of levels in `column` if a walk can run along them, or else 0."""
    levels = format_levels(column).unique().to_list()
    order = orders.get(column.name, [])
    try:
        if not order:
            validate_numeric_order(column.name, sorted(levels))
        return len(parse_level_positions(levels, order))
    except InputError:
        return 0


def _filter_groupings(fit: FitPlan, names: list[str], areas: AreaTables) -> list[str]:
    """Return one name for each complete partition that is neither the areas nor the whole."""
    area_count = len(areas.get_ids(fit.geography))
    partitions: dict[bytes, str] = {}
    for name in names:
        codes, levels = areas.get_groups(fit.geography, name)
        if codes.min() >= 0 and 1 < len(levels) < area_count:
            first_areas = np.unique(codes, return_index=True)[1][codes]
            partitions.setdefault(first_areas.tobytes(), name)
    return list(partitions.values())
