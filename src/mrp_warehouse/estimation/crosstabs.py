"""Aggregate area draws into roll-ups, and compute the changes between periods."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.estimation.tables.areas import EVERYONE, AreaTables
from mrp_warehouse.planning.plan import AREA
from mrp_warehouse.poststratification.calibration import build_sum_matrix
from mrp_warehouse.utils.summaries import BLOCK_VALUES, build_draws_column, summarise
from mrp_warehouse.utils.tables import add_constant_columns, build_schema

SCHEMA = build_schema(
    text="question answer period geography group_by group_id variable_name level_name from_period",
    number="estimate sd lower_90 upper_90 rise_probability population",
    integer="area_count",
    draws="draws",
)


@dataclass(frozen=True)
class GroupDraws:
    """Draws for areas or roll-ups, optionally by the levels of a variable.

    `keys`, `draws` and `populations` have one row for each group and level. A population may be 0.
    """

    keys: pl.DataFrame
    draws: np.ndarray
    populations: np.ndarray

    @classmethod
    def from_areas(
        cls, ids: pl.Series, levels: pl.Series | None, draws: np.ndarray, populations: np.ndarray
    ) -> "GroupDraws":
        """Return one group for each area in `ids`, crossed with `levels` if there are any."""
        return cls(_build_keys(AREA, ids, levels), draws, populations)

    def iter_roll_ups(self, geography: Geography, areas: AreaTables) -> Iterator["GroupDraws"]:
        """Yield population-weighted means for the whole geography, then for each grouping.

        Yields nothing if the frame has only proportions.
        """
        name = geography.name
        if not areas.has_populations(name):
            return
        level_count = len(self.populations) // len(areas.get_ids(name))
        levels = self.keys["level_name"][:level_count].rename(self.keys["variable_name"][0] or "")
        groupings = [
            grouping
            for grouping in [geography.within, *geography.roll_ups]
            if areas.has_attribute(name, grouping)
        ]
        for grouping in [None, *dict.fromkeys(groupings)]:
            group, ids = areas.get_groups(name, grouping)
            row = (group[:, None] * level_count + np.arange(level_count)).ravel()
            is_counted = (self.populations > 0) & (row >= 0)
            sum_matrix = build_sum_matrix(
                np.where(is_counted, row, -1), self.populations, len(ids) * level_count
            )
            populations = sum_matrix.sum(axis=1)
            blocks = np.array_split(self.draws, 1 + self.draws.size // BLOCK_VALUES, axis=1)
            means = (
                np.hstack([sum_matrix @ block for block in blocks])
                / np.maximum(populations, 1e-300)[:, None]
            )
            keys = _build_keys(
                grouping or EVERYONE, pl.Series(ids), levels if levels.name else None
            )
            yield GroupDraws(
                keys.with_columns(area_count=np.diff(sum_matrix.indptr)), means, populations
            )

    def to_table(self, labels: dict[str, str], has_draws: bool) -> pl.DataFrame:
        """Return the summary of each populated row, with `labels` as constant columns."""
        rows = self.populations > 0
        draws = self.draws[rows]
        populations = pl.Series("population", self.populations[rows])
        columns = [*self.keys.filter(rows), *summarise(draws), populations]
        return add_constant_columns(
            labels, [*columns, build_draws_column(draws)] if has_draws else columns
        )

    def summarise_change(self, earlier: "GroupDraws", labels: dict[str, str]) -> pl.DataFrame:
        """Return the summary of the change since `earlier`, for rows populated in both periods."""
        rows = (self.populations > 0) & (earlier.populations > 0)
        changes = self.draws[rows] - earlier.draws[rows]
        rise_probabilities = pl.Series("rise_probability", (changes > 0).mean(axis=1))
        return add_constant_columns(
            labels, [*self.keys.filter(rows), *summarise(changes), rise_probabilities]
        )


def build_crosstabs(
    parts: Iterable[tuple[dict[str, str], GroupDraws]],
    geography: Geography,
    areas: AreaTables,
    periods: list[str],
) -> Iterator[pl.DataFrame]:
    """Yield the tables of roll-ups and of changes, and of areas if they are by a variable.

    Each period is compared with the previous one, and the last also with the first.

    Args:
        parts: The labels and area draws of one question, for each answer and period.
        geography: Defines the groupings.
        areas: The geographies' areas.
        periods: The periods of `parts` in chronological order.
    """
    groups_by_answer_period: dict[tuple[str, str], list[GroupDraws]] = {}
    for labels, area_groups in parts:
        answer, period = labels["answer"], labels["period"]
        groups = [area_groups, *area_groups.iter_roll_ups(geography, areas)]
        if area_groups.keys["variable_name"][0]:
            yield area_groups.to_table(labels, geography.subgroup_draws)
        yield from (roll_up.to_table(labels, has_draws=True) for roll_up in groups[1:])
        if period not in periods:
            continue
        earlier_periods = periods[: periods.index(period)]
        start_periods = earlier_periods[-1:]
        if period == periods[-1]:
            start_periods += earlier_periods[:1]
        for start in dict.fromkeys(start_periods):
            for current, earlier in zip(
                groups, groups_by_answer_period[answer, start], strict=True
            ):
                yield current.summarise_change(earlier, labels | {"from_period": start})
        groups_by_answer_period[answer, period] = groups
        if len(earlier_periods) > 1:
            del groups_by_answer_period[answer, earlier_periods[-1]]


def _build_keys(group_by: str, ids: pl.Series, levels: pl.Series | None) -> pl.DataFrame:
    names = pl.Series("level_name", [None], pl.String) if levels is None else levels
    group, level = np.divmod(np.arange(len(ids) * len(names)), len(names))
    return pl.DataFrame({"group_id": ids[group], "level_name": names[level]}).with_columns(
        group_by=pl.lit(group_by),
        variable_name=pl.lit(None if levels is None else levels.name, pl.String),
    )
