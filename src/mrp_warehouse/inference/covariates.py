"""A formula's numeric predictors: their standardisation, and the range that the survey covers."""

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy.special import logit

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.formula.parser import Predictor

TRANSFORMS: dict[str | None, np.ufunc] = {
    None: np.positive,
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "logit": logit,
}
DOMAIN_HINTS: dict[str | None, str] = {
    "log": " log1p() allows zeros.",
    "logit": " logit() takes shares between 0 and 1, and not percentages.",
}
# Trimmed from each end of the surveyed range, so that an area that barely overlaps a respondent's
# ZIP code or state doesn't extend it.
TRIMMED_RESPONDENTS = 0.5


class Covariate(BaseModel):
    """A numeric predictor, standardised as `(value - centre) / spread`."""

    variable: str
    function: str | None
    centre: float
    spread: float
    at_mean: float = 0.0
    """The standardised value of the survey's mean, which is 0 if it is centred."""
    surveyed: tuple[float, float] | None = None
    """The lowest and highest values among respondents, before any function is applied."""
    scaling: tuple[float, float] | None = None
    """For `scale()`, the mean and the sd that are taken out before any power."""
    power: int = 1

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.variable, self.function, self.scaling is not None, self.power)

    def standardise_column(self, table: pl.DataFrame) -> np.ndarray:
        """Return each row's standardised value, or the survey mean's if the variable is absent."""
        if self.variable not in table.columns:
            return np.full(table.height, self.at_mean)
        values = _scale_and_raise(apply_transform(table, self.predictor), self.scaling, self.power)
        return (values - self.centre) / self.spread

    def remove_scaling(self) -> "Covariate":
        """Return a copy for an offset, which keeps its units and is valid at any value."""
        changes = {"spread": 1.0, "at_mean": self.at_mean * self.spread, "surveyed": None}
        return self.model_copy(update=changes)

    def remove_centring(self, has_groups: bool) -> "Covariate":
        """Return a copy that is not centred.

        With `has_groups`, a group's slope also sets the group's level, so the unit becomes the root
        mean square instead of the sd.
        """
        divisor = float(np.hypot(self.centre, self.spread)) if has_groups else self.spread
        return self.model_copy(
            update={"centre": 0.0, "spread": divisor, "at_mean": self.centre / divisor}
        )


def build_covariate(
    table: pl.DataFrame, predictor: Predictor, weights: np.ndarray, respondents: np.ndarray
) -> Covariate:
    """Return the standardisation and the surveyed range of `predictor` in `table`.

    Args:
        weights: Each row's weight in the mean and sd.
        respondents: Each row's number of respondents, for trimming the range.
    """
    values = apply_transform(table, predictor)
    scaling = _compute_mean_and_sd(values, weights, predictor) if predictor.is_scaled else None
    mean, sd = _compute_mean_and_sd(
        _scale_and_raise(values, scaling, predictor.power), weights, predictor
    )
    trimmed_count = min(TRIMMED_RESPONDENTS, respondents.sum() / 100)
    bound_rows = [
        _find_trimmed_minimum_row(trimmed_count, sign * values, respondents) for sign in (1, -1)
    ]
    return Covariate(
        variable=predictor.variable,
        function=predictor.function,
        centre=mean,
        spread=sd,
        surveyed=tuple(table[predictor.variable][bound_rows].cast(pl.Float64)),
        scaling=scaling,
        power=predictor.power,
    )


def _scale_and_raise(
    values: np.ndarray, scaling: tuple[float, float] | None, power: int
) -> np.ndarray:
    return (values if scaling is None else (values - scaling[0]) / scaling[1]) ** power


def _compute_mean_and_sd(
    values: np.ndarray, weights: np.ndarray, predictor: Predictor
) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    if sd <= 1e-12 * abs(mean):
        raise InputError(
            f"'{predictor.name}' is {mean:g} for every respondent, so its effect can't be "
            "estimated. Take it out of the formula.",
            predictor.variable,
        )
    return mean, sd


def _find_trimmed_minimum_row(
    trimmed_count: float, values: np.ndarray, respondents: np.ndarray
) -> int:
    """Return the row at which the respondents, by ascending value, add up to `trimmed_count`."""
    # Only rows below one that reaches it alone need sorting.
    rows = np.flatnonzero(values <= values.min(where=respondents >= trimmed_count, initial=np.inf))
    order = rows[np.argsort(values[rows])]
    return int(order[np.searchsorted(np.cumsum(respondents[order]), trimmed_count)])


def apply_transform(table: pl.DataFrame, predictor: Predictor) -> np.ndarray:
    """Return the predictor's column with its function applied, before any scaling or power.

    Raises:
        InputError: If a result is not finite.
    """
    column = table[predictor.variable]
    with np.errstate(all="ignore"):
        numbers = column.cast(pl.Float64, strict=False).to_numpy()
        values = TRANSFORMS[predictor.function](numbers)
    is_undefined = ~np.isfinite(values)
    if is_undefined.any():
        hint = DOMAIN_HINTS.get(predictor.function, "")
        raise InputError(
            f"'{predictor.name}' is not a finite number where '{predictor.variable}' is "
            f"{format_values(column.filter(is_undefined).unique().sort())}.{hint}",
            predictor.variable,
        )
    return values
