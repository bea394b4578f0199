"""Add to a frame a variable that only the survey has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.api.fitting import build_regression
from mrp_warehouse.api.inputs import as_list, get_numbers, report_issues, select_columns
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.inference.grouping import Grouper, format_levels
from mrp_warehouse.poststratification import design_check
from mrp_warehouse.poststratification.calibration import Targets, VoteCounts
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.misreporting import build_recall_table
from mrp_warehouse.poststratification.sequences import (
    build_stage_outcomes,
    compute_known_stages,
    count_split_draws,
    count_stages_before,
    get_too_young_mask,
    order_levels,
)
from mrp_warehouse.poststratification.splitting import calibrate_split, compute_level_populations
from mrp_warehouse.poststratification.stages import Split, Units
from mrp_warehouse.poststratification.turnout import describe_excess_votes, find_impossible_counts
from mrp_warehouse.utils.normalization import normalize_keys
from mrp_warehouse.utils.summaries import build_draws_column, summarise

# Avoids division by zero in an area with no population.
MIN_AREA_POPULATION = 1e-30
SHARE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class SplitFrame:
    """A frame with modelled variables, for `poststratify` or for another `split_frame`."""

    cells: pl.DataFrame
    splits: list[Split]
    shares: pl.DataFrame
    """The last variable's share of each area, by level, with its draws."""
    recall_gaps: pl.DataFrame
    """Its recalled and known share of the whole, by level."""


def split_frame(
    frame: Any,
    formula: str,
    data: Any,
    variable: str,
    *,
    area: str,
    votes: Any = (),
    shares: Any = (),
    within: str | None = None,
    non_voters: str | None = None,
    undisclosed: str | None = None,
    too_young: Mapping[str, Sequence[str]] | None = None,
    reported_exactly: bool = False,
    count: str = "count",
    weight: str | None = None,
    poll: str | None = None,
    private: bool = True,
    neighbours: Any = None,
    draws: int = 1000,
    **settings: Any,
) -> SplitFrame:
    """Model a survey variable, such as past vote, and split each cell of a frame by it.

    Args:
        frame: A row for each population cell, or what an earlier call returned.
        formula: The variable's own model.
        data: The survey, with a row for each respondent.
        variable: The survey's column to model.
        area: The frame's column of areas.
        votes: One table of results or several. Each has one of the frame's columns as its key, and
            a column of counts for two or more levels. Any area may be left out. With `non_voters`,
            the counts set turnout too.
        shares: The same, with some levels' shares of everyone.
        within: The frame's column of parent groups, within which areas with results are compared.
        non_voters: The level of those who didn't vote.
        undisclosed: The survey's level for voters who won't say.
        too_young: A column and its levels that couldn't vote.
        reported_exactly: Whether `variable` is free of false recall, which intervals otherwise
            allow for.
        draws: Those of the fits that will be poststratified on it.
        count, weight, poll, private, neighbours, settings: As for `fit` and `poststratify`.
    """
    cells, earlier_splits = (
        (frame.cells, frame.splits) if isinstance(frame, SplitFrame) else (frame, [])
    )
    young_by_variable = {name: as_list(levels) for name, levels in (too_young or {}).items()}
    modelled = [split.variable for split in earlier_splits]
    if young_by_variable and not non_voters:
        raise InputError("`too_young` needs `non_voters`, the level that they take.")
    cells = select_columns(
        cells, list(getattr(cells, "columns", [])), "The frame", allow_nulls=True
    )
    if variable in [*cells.columns, *modelled]:
        raise InputError(f"The frame has '{variable}' already.")
    column_names = [
        *parse_formula(formula).variables,
        variable,
        *young_by_variable,
        *filter(None, [weight, poll]),
    ]
    survey = select_columns(data, column_names, "The survey")
    settings["draws"] = count_split_draws(draws)
    regression, is_used = build_regression(
        formula, survey, np.ones(survey.height), weight, poll, private, neighbours, settings
    )
    answers = format_levels(survey[variable]).filter(is_used)
    is_eligible = np.ones(is_used.sum(), dtype=bool)
    for name, young_levels in young_by_variable.items():
        is_eligible &= ~get_too_young_mask(
            format_levels(survey[name]).filter(is_used), young_levels
        ).to_numpy()

    levels = sorted({*answers} - {undisclosed})
    limits.check_limit(limits.MAX_MODELLED_LEVELS, len(levels), f"Levels of '{variable}'")
    known = [
        _KnownResults(table, is_votes, levels, [*cells.columns, *modelled])
        for tables, is_votes in [(votes, True), (shares, False)]
        for table in ([tables] if hasattr(tables, "columns") else tables)
    ]
    share_levels = [results.levels for results in known if not results.is_votes]
    if non_voters:
        share_levels.append([non_voters])
    order = order_levels(
        levels,
        share_levels,
        [results.levels for results in known if results.is_votes],
    )
    stages = build_stage_outcomes(answers, order, non_voters, undisclosed, is_eligible)
    fits = [regression.fit(outcome, name) for name, outcome in stages.items()]
    split = Split(variable, order, fits, {}, is_reported_exactly=reported_exactly)

    design = regression.design
    keys = [results.key for results in known]
    required_columns = [area, *design.variables, *young_by_variable, *keys, *filter(None, [within])]
    required_columns += [
        name for earlier_split in earlier_splits for name in earlier_split.variables
    ]
    table = select_columns(
        cells, [*(name for name in required_columns if name not in modelled), count], "The frame"
    )
    get_numbers(table, count)
    table = design_check.align_levels(design, table)
    population_frame = Frame.from_cells(table, [area], count)
    for earlier_split in earlier_splits:
        population_frame = population_frame.expand_by_levels(
            earlier_split.variable, earlier_split.levels
        )
    report_issues(design_check.check_frame(design, population_frame, {}, split.fits[0].draw_count))
    if within and within not in population_frame.areas.columns:
        raise InputError(f"The frame's '{within}' varies within areas, so it can't be `within`.")
    group_codes = Grouper(population_frame.areas).get_codes([within] if within else [])
    targets = [results.build_targets(population_frame, area, order) for results in known]
    split = calibrate_split(
        split,
        population_frame,
        earlier_splits,
        targets,
        young_by_variable,
        group_codes,
        bool(non_voters),
    )
    splits = [*earlier_splits, split]

    level_populations = compute_level_populations(
        population_frame.expand_by_levels(variable, order), splits
    )
    area_totals = np.maximum(level_populations.sum(axis=1, keepdims=True), MIN_AREA_POPULATION)
    share_draws = (level_populations / area_totals).reshape(-1, level_populations.shape[2])
    labels = population_frame.areas[[area]].join(
        pl.DataFrame({variable: order}), how="cross", maintain_order="left_right"
    )
    sizes = pl.Series("population", level_populations.mean(axis=2).ravel())
    summary = pl.DataFrame(
        [*labels, *summarise(share_draws), sizes, build_draws_column(share_draws)]
    )
    return SplitFrame(
        cells.with_columns(table), splits, summary, build_recall_table(split, non_voters)
    )


class _KnownResults:
    """A table of known votes or shares, with one key column and a column for each level."""

    def __init__(self, table: Any, is_votes: bool, levels: list[str], variables: list[str]) -> None:
        columns = list(getattr(table, "columns", []))
        self.is_votes = is_votes
        self.levels = [name for name in columns if name in levels]
        keys = [name for name in columns if name not in levels]
        min_level_count = 2 if is_votes else 1
        if len(keys) != 1 or keys[0] not in variables or len(self.levels) < min_level_count:
            raise InputError(
                f"A table of results needs one of the frame's columns, and otherwise only levels "
                f"among {format_values(levels)}. This one has {format_values(columns)}."
            )
        self.key = keys[0]
        self._table = select_columns(table, columns, "A table of results")

    def build_targets(self, frame: Frame, area: str, order: list[str]) -> Targets:
        """Return the calibration targets on `frame`, for the levels in stage `order`."""
        amounts = {level: get_numbers(self._table, level) for level in self.levels}
        remainder = 1 - np.sum([*amounts.values()], axis=0)
        if min(map(np.min, amounts.values())) < 0 or (
            not self.is_votes and remainder.min() < -SHARE_TOLERANCE
        ):
            raise InputError(
                f"Results by '{self.key}': shares run from 0 to 1, and votes from 0 up."
            )
        is_area_level = self.key in frame.areas.columns
        values = frame.areas[self.key] if is_area_level else frame.get_levels(self.key)
        result_keys = normalize_keys(format_levels(self._table[self.key]))
        frame_keys = normalize_keys(format_levels(values))
        is_invalid = ~result_keys.is_in(frame_keys.implode()) | result_keys.is_duplicated()
        if is_invalid.any():
            invalid = format_values(self._table[self.key].filter(is_invalid).unique().sort())
            raise InputError(
                f"Results by '{self.key}': {invalid} is repeated, or is not in the frame."
            )
        names = frame_keys.unique().sort()
        row_indices = names.replace_strict(
            result_keys, range(len(result_keys)), default=-1
        ).to_numpy()
        stages = compute_known_stages(amounts, order, None if self.is_votes else remainder.clip(0))
        variable, keys = (area, frame.areas[area]) if is_area_level else (self.key, values)
        units = Units(
            variable, keys, names.search_sorted(frame_keys).to_numpy().astype(int), names.to_list()
        )
        counts = None
        has_fractions = bool((frame.counts.data % 1).any())
        if self.is_votes and not design_check.are_proportions(frame.populations, has_fractions):
            votes = np.sum([*amounts.values()], axis=0)
            counts = VoteCounts(votes, count_stages_before(amounts, order))
        targets = Targets(units, stages, counts).select_columns(row_indices)
        if targets.counts and is_area_level:
            populations = np.bincount(units.unit, frame.populations)
            is_impossible = find_impossible_counts(targets.counts.votes, populations)
            if is_impossible.any():
                description = describe_excess_votes(
                    names, targets.counts.votes, populations, is_impossible
                )
                raise InputError(
                    f"Results by '{self.key}': {description}. Check both tables' counts."
                )
        return targets
