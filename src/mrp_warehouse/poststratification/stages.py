"""Evaluate a sequence of fits on a frame, with the logit shifts from calibration.

Each stage is a probability conditional on passing the stage before: turning out and then voting for
a party, or giving a later answer than this one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.kernel import Odds
from mrp_warehouse.poststratification.predictor import build_linear_predictors

# Two factors of at most exp(43) have a product that float32 can hold.
MAX_LOGIT = 43.0
# Respondents who lack a modelled variable have a level of their own, which nobody in the frame has.
UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class Units:
    """Calibration units: the subpopulations with known results, defined by one variable."""

    variable: str
    keys: pl.Series
    unit: np.ndarray
    """Each key's unit, or -1 for none."""
    names: list[str]

    def get_indices(self, values: pl.Series) -> np.ndarray:
        """Return the unit index of each of `values`, or -1 for none."""
        unit_indices = format_levels(values).replace_strict(
            format_levels(self.keys), self.unit, default=-1
        )
        return unit_indices.fill_null(-1).to_numpy()


@dataclass(frozen=True)
class Shift:
    """Logits that are added to one stage, by calibration unit."""

    stage: int
    units: Units
    logits: np.ndarray
    """Units by draws."""

    def to_row(self) -> dict[str, Any]:
        """Return the shift as a table row, for storage."""
        return {
            "stage": self.stage,
            "logits": self.logits.tobytes(),
            "rows": len(self.logits),
            "variable": self.units.variable,
            "keys": format_levels(self.units.keys).to_list(),
            "unit": self.units.unit.tolist(),
            # The extra element gives an empty list the type of a list of strings.
            "names": [*self.units.names, ""],
        }

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Shift":
        """Return the shift that `to_row` serialised."""
        keys = pl.Series(row["keys"])
        unit_indices = np.array(row["unit"])
        logits = np.frombuffer(row["logits"], np.float32).reshape(row["rows"], -1)
        return cls(
            row["stage"], Units(row["variable"], keys, unit_indices, row["names"][:-1]), logits
        )


@dataclass(frozen=True)
class RecallGap:
    """The share that passes one stage of a modelled variable, among all who reach it."""

    stage: int
    recalled: float
    """From the survey alone, poststratified to the frame."""
    known: float
    """After calibration to the known results."""


@dataclass(frozen=True)
class Split:
    """A modelled variable: how each cell's population divides among its levels, in each draw."""

    variable: str
    levels: list[str]
    """In the order of the continuation-ratio stages."""
    fits: list[Fit]
    at: Mapping[str, str]
    shifts: tuple[Shift, ...] = ()
    recall_gaps: tuple[RecallGap, ...] = ()
    """One for each stage that has a known result."""
    is_reported_exactly: bool = False

    @property
    def variables(self) -> list[str]:
        """The frame variables that the split needs, including its own."""
        shifted = [shift.units.variable for shift in self.shifts]
        return [self.variable, *self.fits[0].design.variables, *shifted]


class Stages:
    """The linear predictors of a sequence of fits on a frame. See `build_linear_predictors`."""

    def __init__(
        self,
        fits: Sequence[Fit],
        frame: Frame,
        at: Sequence[Mapping[str, str]],
        shifted_by: Collection[str],
    ) -> None:
        self._tables, self._rows = build_linear_predictors(fits, frame, at, shifted_by)

    @classmethod
    def from_splits(cls, splits: Sequence[Split], frame: Frame) -> tuple["Stages", list[Shift]]:
        """Return the stages of all `splits` in sequence, and their shifts renumbered to match."""
        shifts: list[Shift] = []
        fits: list[Fit] = []
        for split in splits:
            shifts += [replace(shift, stage=shift.stage + len(fits)) for shift in split.shifts]
            fits += split.fits
        at = [split.at for split in splits for _ in split.fits]
        return cls(fits, frame, at, {shift.units.variable for shift in shifts}), shifts

    def count_rows(self) -> int:
        """Return the total number of rows in the logit tables."""
        return sum(table.rows.height for side in self._tables for table in side)

    def compute_odds(
        self, draws: slice, shifts: Sequence[Shift], stage_count: int | None = None
    ) -> Odds:
        """Return the odds of the first `stage_count` stages in `draws`, with `shifts` applied."""
        factors_by_side = [
            [np.zeros((0, draws.stop - draws.start), dtype=np.float32)] for _ in self._tables
        ]
        for stage, tables in enumerate(list(zip(*self._tables, strict=True))[:stage_count]):
            logits = [table.compute_logits(draws) for table in tables]
            for shift in shifts:
                if shift.stage != stage:
                    continue
                side = int(shift.units.variable not in tables[0].rows.columns)
                unit_indices = shift.units.get_indices(tables[side].rows[shift.units.variable])
                logits[side] += shift.logits[unit_indices, draws] * (unit_indices >= 0)[:, None]
            for factors, table, side_logits in zip(factors_by_side, tables, logits, strict=True):
                factors.append(
                    side_logits if table.is_linear else _convert_to_odds_against(side_logits)
                )
        by_area, by_profile = (
            factors[1] if len(factors) == 2 else np.vstack(factors) for factors in factors_by_side
        )
        return Odds(self._rows[0], self._rows[1], by_area, by_profile)


def code_stage_outcomes(splits: Sequence[Split], frame: Frame) -> np.ndarray:
    """Return stages by cells: 1 if the cell's level passes the stage, -1 if it stops, else 0."""
    outcomes = [np.zeros((0, frame.counts.nnz), dtype=np.int8)]
    for split in splits:
        column, row_of_cell = frame.get_values(split.variable)
        position = format_levels(column).cast(pl.Enum(split.levels)).to_physical().to_numpy()
        stage = np.arange(len(split.fits))[:, None]
        outcomes.append(
            ((position > stage) * 1 - (position == stage)).astype(np.int8)[:, row_of_cell]
        )
    return np.ascontiguousarray(np.vstack(outcomes))


def _convert_to_odds_against(logits: np.ndarray) -> np.ndarray:
    """Return exp(-logits), overwriting `logits`."""
    np.clip(logits, -MAX_LOGIT, MAX_LOGIT, out=logits)
    return np.exp(np.negative(logits, out=logits), out=logits)
