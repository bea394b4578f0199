"""Poststratify a fit on a data frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.api.inputs import as_list, get_numbers, report_issues, validate_no_totals
from mrp_warehouse.api.splitting import SplitFrame
from mrp_warehouse.api.study_context import StudyContext, StudyFit
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.grouping import Grouper, find_representative_rows, format_levels
from mrp_warehouse.poststratification import design_check
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.misreporting import compute_misreporting_shifts
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.utils.normalization import normalize_keys
from mrp_warehouse.utils.summaries import build_draws_column, summarise

GROUP = "`group"


def poststratify(
    fit: Fit,
    frame: Any,
    by: str | Sequence[str] = (),
    *,
    count: str = "count",
    at: Mapping[str, object] | None = None,
    average_over: Sequence[str] = (),
    extrapolate: Sequence[str] = (),
    only: Mapping[str, str | Sequence[str]] | None = None,
) -> pl.DataFrame:
    """Estimate the share in each group of a population, with its draws.

    Args:
        fit: What `fit` or `study_fit` returned.
        frame: A polars or pandas frame: a row for each population cell, with the formula's
            variables. Or what `split_frame` returned.
        by: The columns that name a group. With none, the whole population is one group.
        count: The column of population counts.
        at: A level for each variable that the frame lacks, such as the survey year.
        average_over: Variables that the frame lacks, to be averaged over their fitted levels.
        extrapolate: Variables whose values or levels may lie far from the survey's.
        only: Estimate only for the people with these levels, such as one party's voters.
    """
    groups, averaged_variables, extrapolated = map(as_list, (by, average_over, extrapolate))
    frame, splits = (frame.cells, frame.splits) if isinstance(frame, SplitFrame) else (frame, [])
    design = fit.design.model_copy(update={"extrapolate": fit.design.extrapolate + extrapolated})
    context = fit.context if isinstance(fit, StudyFit) else StudyContext()
    specified = [*getattr(frame, "columns", []), *groups, *averaged_variables, *(at or {})]
    defaults = [name for name in context.survey_variables if name not in specified]
    averaged_variables += [name for name in defaults if name not in context.at]
    default_levels = {name: level for name, level in context.at.items() if name in defaults}
    fixed_levels = design_check.resolve_fixed_levels(design, {**default_levels, **(at or {})})
    if conflicts := set(groups) & {*fixed_levels, *averaged_variables}:
        raise InputError(
            f"{format_values(sorted(conflicts))} can't be both in `by` and held or averaged."
        )
    required_variables = [
        name for name in design.variables if name not in [*fixed_levels, *averaged_variables]
    ]
    required_variables += [name for split in splits for name in split.variables]
    modelled = {split.variable: split.levels for split in splits}
    input_columns = [
        name
        for name in [*groups, *required_variables, *(only or {}), count]
        if name not in modelled
    ]
    advice = " If only the survey has it, name it in `at` or `average_over`, or use `split_frame`."
    table = context.select_columns(frame, input_columns, advice)
    get_numbers(table, count)
    # `only` may exclude a total row.
    unchecked = [*design.extrapolate, *(only or {})]
    validate_no_totals(
        frame, table, count, [name for name in groups if name in input_columns], unchecked
    )
    if modelled:
        group_codes = Grouper(table).get_codes([name for name in groups if name not in modelled])
        _validate_no_proportions(design, table, group_codes, count)
    for name, levels in modelled.items():
        limits.check_limit(
            limits.MAX_SPLIT_CELLS, table.height * len(levels), f"Cells split by '{name}'"
        )
        column = pl.DataFrame({name: levels})
        table = table.with_columns(pl.col(count) / len(levels)).join(column, how="cross")
    for name, kept_levels in (only or {}).items():
        table = _filter_levels(table, name, as_list(kept_levels))

    group = Grouper(table).get_codes(groups)
    labels = [table[name][find_representative_rows(group)] for name in groups]
    group_names = (
        pl.Series([":".join(map(str, row)) for row in zip(*labels, strict=True)])
        if groups
        else None
    )
    cells = design_check.align_levels(
        design, table[list(dict.fromkeys([*groups, *required_variables, count]))]
    )
    if not modelled:
        _validate_no_proportions(design, cells, group, count)
    population_frame = Frame.from_cells(cells.with_columns(pl.Series(GROUP, group)), [GROUP], count)
    is_empty = population_frame.populations == 0
    if is_empty.any():
        location = (
            "" if group_names is None else f" in {format_values(group_names.filter(is_empty))}"
        )
        raise InputError(f"The frame has no population{location}.")
    # A frame of a single area may be of one that has no respondents.
    constant_groups = [name for name in groups if table[name].n_unique() == 1]
    report_issues(
        design_check.check_frame(
            design, population_frame, fixed_levels, fit.draw_count, group_names, constant_groups
        )
    )
    limits.check_limit(
        limits.MAX_ESTIMATE_DRAWS, len(is_empty) * fit.draw_count, "Groups times draws"
    )

    poststratifier = Poststratifier([fit], population_frame, [fixed_levels], splits=splits)
    if poststratifier.draw_count < fit.draw_count:
        raise InputError(
            f"The fit has more draws than the frame: split it with draws={fit.draw_count}."
        )
    poststratifier = poststratifier.add_shifts(compute_misreporting_shifts(poststratifier, splits))
    shares, populations = poststratifier.compute_means()[0], poststratifier.get_populations()
    summary = summarise(shares).with_columns(pl.Series("population", populations))
    if reserved_names := set(groups) & {*summary.columns, "draws"}:
        raise InputError(
            f"The result has its own {format_values(sorted(reserved_names))}. Rename that in `by`."
        )
    return pl.DataFrame([*labels, *summary, build_draws_column(shares)]).filter(populations > 0)


def _filter_levels(table: pl.DataFrame, name: str, levels: list[str]) -> pl.DataFrame:
    """Return the rows whose column `name` is one of `levels`, all of which must occur."""
    row_keys = normalize_keys(format_levels(table[name]))
    level_keys = normalize_keys(format_levels(pl.Series(levels)))
    missing = level_keys.filter(~level_keys.is_in(row_keys.unique().implode()))
    if len(missing):
        raise InputError(f"`only`: the frame's '{name}' lacks {format_values(missing)}.")
    return table.filter(row_keys.is_in(level_keys.implode()))


def _validate_no_proportions(
    design: Design, cells: pl.DataFrame, group_codes: np.ndarray, count: str
) -> None:
    """Raise an error if `count` holds proportions within levels that a group would pool."""
    counts = cells[count].cast(pl.Float64).to_numpy()
    if (counts == counts.round()).all():
        return
    for name in (variable for variable in design.variables if variable in cells.columns):
        level_codes = Grouper(cells).get_codes([name])
        is_pooled = (
            level_codes != level_codes[find_representative_rows(group_codes)][group_codes]
        ).any()
        if is_pooled and design_check.are_proportions(np.bincount(level_codes, counts), True):
            raise InputError(
                f"The frame's '{count}' holds proportions within each '{name}', so they can't be "
                f"combined. Multiply them by populations, or put '{name}' in `by`."
            )
