"""Compare a column about areas with the raw means of a fit's answers in those areas.

No real covariate can predict the sampling error of a mean. So a column that leaves residuals well
below that error was computed from the same answers, whatever its name, unit or rounding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import fdtr, stdtr

from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.planning.plan import FitPlan

PERIOD = "period"
MAX_P_VALUE = 1e-3
MAX_RESIDUAL_RATIO = 0.6
MIN_EFFECTIVE_SIZE = 1.5
MAX_COMBINED_POLLS = 4
MAX_SINGLE_POLLS = 60
MAX_COMBINED_ANSWERS = 5
# The variance of true area means, as a fraction of that of single answers, for weighting areas.
INTRACLASS_CORRELATION = 0.02


@dataclass(frozen=True)
class RawMeans:
    """One outcome's means, in the units that have enough respondents to estimate a variance."""

    units: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    """The sampling variance of each mean."""
    sizes: np.ndarray
    """Effective respondents."""


class AreaMeans:
    """Tests of area-level columns against the raw means of one fit's answers."""

    def __init__(
        self,
        fit: FitPlan,
        cells: pl.DataFrame,
        shares: sparse.csr_array,
        known_shares: sparse.csr_array,
    ) -> None:
        """Both `shares` are cells by areas. `known_shares` omits those placed only in a parent.

        If `cells` have the column `PERIOD`, the means of single periods are compared too.
        """
        self._cells = cells
        self._shares = shares
        self._known_shares = known_shares
        self._outcomes = _build_outcomes(fit, cells["answer"])
        self._cache: dict[bytes, list[RawMeans]] = {}

    def is_leaked(self, values: np.ndarray, unit_of_area: np.ndarray) -> bool:
        """Return whether `values`, one for each area, were computed from the answers.

        `unit_of_area` numbers the areas themselves, or groups in which `values` are constant.
        """
        by_unit = _get_unit_values(values, unit_of_area)
        candidates = self._get_raw_means(unit_of_area)
        forms = [by_unit, pl.Series(by_unit, nan_to_null=True).rank().to_numpy()]
        for raw in candidates:
            # Divided by the sample size, a count of positive answers is their share.
            for column in [*(form[raw.units] for form in forms), by_unit[raw.units] / raw.sizes]:
                if _test_underdispersion(raw, column) < MAX_P_VALUE / len(candidates):
                    return True
        return False

    def is_predictive(
        self, values: np.ndarray, unit_of_area: np.ndarray, parent_of_area: np.ndarray
    ) -> bool:
        """Return whether `values` clearly predict the units' means within parent groups."""
        by_unit = _get_unit_values(values, unit_of_area)
        parent_of_unit = _get_unit_values(parent_of_area, unit_of_area)
        for raw in self._get_raw_means(unit_of_area)[: len(self._outcomes)]:
            weights = raw.sizes / (1 + INTRACLASS_CORRELATION * raw.sizes)
            parents, parent = np.unique(parent_of_unit[raw.units], return_inverse=True)
            x, y = (_demean(column, weights, parent) for column in (by_unit[raw.units], raw.means))
            degrees = len(x) - len(parents) - 1
            squared_r = (weights @ (x * y)) ** 2 / max((weights @ x**2) * (weights @ y**2), 1e-300)
            t = np.sqrt(max(degrees, 0) * squared_r / max(1 - squared_r, 1e-12))
            if degrees > 0 and stdtr(degrees, -t) < MAX_P_VALUE / len(self._outcomes):
                return True
        return False

    def _get_raw_means(self, unit_of_area: np.ndarray) -> list[RawMeans]:
        """Return the means of each outcome for each weighting, the fit's own weighting first."""
        key = unit_of_area.tobytes()
        if key not in self._cache:
            area_count = len(unit_of_area)
            is_by_area = unit_of_area.max() + 1 == area_count
            positions = (np.arange(area_count), unit_of_area)
            grouping = sparse.csr_array((np.ones(area_count), positions))
            shares = (self._known_shares if is_by_area else self._shares) @ grouping
            self._cache[key] = [
                raw
                for rows, weights, squares in self._list_weightings()
                for raw in _compute_means(shares[rows], weights, squares, self._outcomes[:, rows])
            ]
        return self._cache[key]

    def _list_weightings(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield the rows, weights and squared weights of all polls, and then of subsets of them."""
        cells = self._cells
        respondents = cells["respondents"].to_numpy()
        weightings = [(cells["trials"].to_numpy(), cells["squared_weights"].to_numpy())]
        if not np.allclose(weightings[0][0], respondents):
            weightings.append((respondents, respondents))
        subsets = {b"": np.arange(cells.height)}
        periods = [[PERIOD]] if PERIOD in cells.columns else []
        for columns in (["input_id"], ["input_id", "poll"], *periods):
            codes = Grouper(cells).get_codes(columns)
            count = codes.max() + 1
            max_size = count - 1 if count <= MAX_COMBINED_POLLS else int(count <= MAX_SINGLE_POLLS)
            for size in range(1, max_size + 1):
                for subset in combinations(range(count), size):
                    rows = np.flatnonzero(np.isin(codes, subset))
                    subsets[rows.tobytes()] = rows
        for rows in subsets.values():
            for weights, squares in weightings:
                yield rows, weights[rows], squares[rows]


def _build_outcomes(fit: FitPlan, answers: pl.Series) -> np.ndarray:
    """Return outcomes by cells: a number, a scale's score, or indicators of sets of answers."""
    if fit.kind == "numeric":
        return answers.cast(pl.Float64).to_numpy()[None]
    if fit.kind == "binary":
        return (answers == "positive").to_numpy()[None].astype(float)
    if fit.kind == "scale":
        items = answers.str.split(" ").cast(pl.List(pl.Int32), strict=False)
        numbers = range(1, len(fit.items) + 1)
        signs = [
            items.list.contains(n).cast(int) - items.list.contains(-n).cast(int) for n in numbers
        ]
        return np.array([*signs, sum(signs)], dtype=float)
    count = len(fit.answers)
    indices = answers.replace_strict(fit.answers, range(count), default=-1).to_numpy()
    subsets: list[tuple[int, ...]] = [(index,) for index in range(count)]
    if count <= MAX_COMBINED_ANSWERS and count > 3:
        subsets += combinations(range(count), 2)
    elif fit.is_ordered:
        subsets += [tuple(range(end)) for end in range(2, count - 1)]
    return np.array([*(np.isin(indices, subset) for subset in subsets), indices], dtype=float)


def _compute_means(
    shares: sparse.csr_array, weights: np.ndarray, squares: np.ndarray, outcomes: np.ndarray
) -> Iterator[RawMeans]:
    squared_shares = shares.power(2)
    totals = weights @ shares
    total_squares = squares @ squared_shares
    sizes = totals**2 / np.maximum(total_squares, 1e-300)
    units = np.flatnonzero(sizes >= MIN_EFFECTIVE_SIZE)
    sizes, totals, total_squares = sizes[units], totals[units], total_squares[units]
    for outcome in outcomes:
        means = ((weights * outcome) @ shares)[units] / totals
        first, second = (((squares * outcome**n) @ squared_shares)[units] for n in (1, 2))
        deviations = np.maximum(second - 2 * means * first + means**2 * total_squares, 0)
        yield RawMeans(units, means, deviations / totals**2 * sizes / (sizes - 1), sizes)


def _test_underdispersion(raw: RawMeans, values: np.ndarray) -> float:
    """Return the p-value of residuals as small as those of `raw.means` regressed on `values`."""
    is_finite = np.isfinite(values)
    degrees = int(is_finite.sum()) - 2
    if degrees < 1:
        return 1.0
    weights = raw.sizes[is_finite]
    x, y = (
        column - weights @ column / weights.sum()
        for column in (values[is_finite], raw.means[is_finite])
    )
    total = weights @ y**2
    residual = max(total - (weights @ (x * y)) ** 2 / max(weights @ x**2, 1e-300), 0)
    expected = weights @ raw.variances[is_finite] * degrees / len(weights)
    if residual >= MAX_RESIDUAL_RATIO * min(total, expected):
        return 1.0
    return float(fdtr(degrees, (weights - 1).sum(), residual / expected))


def _get_unit_values(values: np.ndarray, unit_of_area: np.ndarray) -> np.ndarray:
    by_unit = np.empty(unit_of_area.max() + 1)
    by_unit[unit_of_area] = values
    return by_unit


def _demean(values: np.ndarray, weights: np.ndarray, group: np.ndarray) -> np.ndarray:
    return values - (np.bincount(group, weights * values) / np.bincount(group, weights))[group]
