"""Gaussian Markov random field priors for neighbouring areas, periods and spline coefficients.

Each is a graph whose differences along links are independent normals. Every connected component is
scaled to a typical variance of 1 (Sørbye and Rue 2014), so that the term's scale means what a group
term's does. One central level in it, the anchor, is a standard normal, which identifies the
component's mean.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.utils.normalization import normalize_keys

SCALING_DRAWS = 64
SPLINE_PIECES, SPLINE_DEGREE = 9, 3
MIN_YEAR = 1800
PERIODS_PER_YEAR = (4, 12, 53)
MAX_GAP_MONTHS = 7
NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Structure(BaseModel):
    """The graph of one term's prior."""

    kind: Literal["spatial", "rw", "s"]
    links: list[tuple[int, int, float]]
    """Two levels' indices, and the precision of their difference."""
    anchors: list[int]
    knots: list[float] = []
    """A spline's knots, in units of its standardised covariate."""
    order: list[str] = []
    """The order of a walk's levels, if it can't be parsed from their labels."""
    pace: float = 1.0
    """A walk's variance for each unit of distance."""

    def build_prior_root(self, size: int) -> sparse.csr_array:
        """Return D for `size` levels: D @ effects is independent normal with the term's scale."""
        first, second, precisions = np.array(self.links).reshape(-1, 3).T
        return _build_prior_root(
            size, first.astype(int), second.astype(int), precisions, np.array(self.anchors)
        )

    def redraw_effects(
        self, effects: np.ndarray, hidden: np.ndarray, scales: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw the effects at the indices `hidden` from their prior, conditional on the others.

        `effects` is levels by draws, and `scales` holds the term's scale in each draw.
        """
        root = self.build_prior_root(len(effects))
        visible = np.setdiff1d(np.arange(len(effects)), hidden)
        hidden_root = root[:, hidden]
        affected_rows = np.flatnonzero(np.diff(hidden_root.indptr))
        hidden_root = hidden_root[affected_rows]
        noise = rng.standard_normal((len(affected_rows), effects.shape[1]))
        rhs = hidden_root.T @ (scales * noise - root[affected_rows][:, visible] @ effects[visible])
        return splu((hidden_root.T @ hidden_root).tocsc()).solve(rhs)

    def evaluate_basis(self, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the B-spline entries for `values`. Beyond the knots the curve is constant."""
        knots = np.pad(self.knots, SPLINE_DEGREE, mode="edge")
        matrix = BSpline.design_matrix(values.clip(knots[0], knots[-1]), knots, SPLINE_DEGREE)
        columns, weights = (
            array.reshape(len(values), -1).T for array in (matrix.indices, matrix.data)
        )
        return list(zip(columns, weights, strict=True))

    def interpolate_walk(
        self,
        fitted_levels: Sequence[str],
        effects: np.ndarray,
        new_levels: Sequence[str],
        steps: np.ndarray,
    ) -> np.ndarray:
        """Draw one walk at `new_levels`: a Brownian bridge, or a continuation past either end.

        Args:
            effects: The draws at `fitted_levels`, a row for each.
            steps: Normal draws with the term's scale, a row for each new level.
        """
        positions = parse_level_positions([*fitted_levels, *new_levels], self.order)
        path = sorted(zip(positions, effects, strict=False), key=lambda point: point[0])
        drawn = np.empty_like(steps)
        for row in np.argsort(positions[len(fitted_levels) :]):
            position = positions[len(fitted_levels) + row]
            index = bisect(path, position, key=lambda point: point[0])
            neighbours = [
                (1 / max(abs(position - known_position), 1e-12), effect)
                for known_position, effect in path[max(index - 1, 0) : index + 1]
            ]
            precision = sum(weight for weight, _ in neighbours)
            drawn[row] = sum(weight / precision * effect for weight, effect in neighbours)
            drawn[row] += steps[row] * (np.sqrt(self.pace / precision) if neighbours else 1)
            path.insert(index, (position, drawn[row]))
        return drawn


def build_spatial_structure(size: int, first: np.ndarray, second: np.ndarray) -> Structure:
    """Return an intrinsic autoregression on `size` areas, linking `first[i]` and `second[i]`.

    An island is a standard normal (Freni-Sterrantino 2018).
    """
    pairs = np.unique(np.sort([first, second], axis=0)[:, first != second], axis=1)
    return _build_scaled_structure("spatial", size, pairs[0], pairs[1], np.ones(pairs.shape[1]))


def build_walk_structure(positions: np.ndarray, walk_count: int, order: list[str]) -> Structure:
    """Return `walk_count` independent walks over the same sorted `positions`, concatenated."""
    size, gaps = len(positions), np.diff(positions)
    walk = _build_scaled_structure(
        "rw", size, np.arange(size - 1), np.arange(1, size), gaps.mean() / gaps
    )
    starts = range(0, walk_count * size, size)
    return Structure(
        kind="rw",
        links=[
            (first + offset, second + offset, precision)
            for offset in starts
            for first, second, precision in walk.links
        ],
        anchors=[walk.anchors[0] + offset for offset in starts],
        order=order,
        pace=1 / (walk.links[0][2] * gaps[0]),
    )


def build_spline_structure(values: np.ndarray, weights: np.ndarray) -> Structure:
    """Return a cubic spline with knots at weighted quantiles, whose coefficients are a walk."""
    quantiles = np.linspace(0, 1, SPLINE_PIECES + 1)
    knots = np.unique(np.quantile(values, quantiles, weights=weights, method="inverted_cdf"))
    size = len(knots) + SPLINE_DEGREE - 1
    walk = _build_scaled_structure(
        "s", size, np.arange(size - 1), np.arange(1, size), np.ones(size - 1)
    )
    return walk.model_copy(update={"knots": knots.tolist()})


def parse_level_positions(levels: Sequence[str], order: Sequence[str]) -> np.ndarray:
    """Return each level's numeric position along a walk.

    It is the index in `order`, if that is not empty. Otherwise the levels are parsed as numbers,
    dates, or labels such as `wave 2`, `18-29` and `Q1 2024`.
    """
    texts = pl.Series(levels, dtype=pl.String)
    if order:
        keys = normalize_keys(pl.Series(order, dtype=pl.String))
        indices = normalize_keys(texts).replace_strict(keys, range(len(keys)), default=None)
        if indices.has_nulls():
            raise InputError(f"its `order` lacks {format_values(texts.filter(indices.is_null()))}.")
        return indices.cast(pl.Float64).to_numpy()
    days = texts.str.extract(r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)").str.replace_all("[/.]", "-")
    dates = days.str.to_date("%Y-%m-%d", strict=False)
    candidates = [
        texts.cast(pl.Float64, strict=False),
        dates.cast(pl.Float64),
        _parse_numbered_labels(texts),
    ]
    for positions in candidates:
        if (
            positions.is_finite().fill_null(False).all()
            and positions.n_unique() == texts.n_unique()
        ):
            return positions.to_numpy()
    raise InputError(
        f"the order of {format_values(dict.fromkeys(levels))} isn't clear. "
        "Use numbers or dates such as "
        "2024-10-31, or list the levels under `order`."
    )


def _parse_numbered_labels(texts: pl.Series) -> pl.Series:
    """Parse labels of one form with a number, a range, or a year and period; or return a null."""
    numbers = [[*map(float, NUMBER.findall(text))] for text in texts]
    unclear = pl.Series([None], dtype=pl.Float64)
    is_one_form = texts.str.to_lowercase().str.replace_all(r"\PL", "").n_unique() == 1
    if not (is_one_form and all(0 < len(values) < 3 for values in numbers)):
        return unclear
    parts, years = np.array([[min(values), max(values)] for values in numbers]).T
    if (years >= MIN_YEAR).all() and parts.max() <= PERIODS_PER_YEAR[-1]:
        return pl.Series(years * min(n for n in PERIODS_PER_YEAR if n >= parts.max()) + parts)
    # In `28/9` the day or the month could come first.
    ends = [values[1] for values in sorted(numbers) if len(values) > 1]
    are_ranges = ends == sorted(ends) and all(values == sorted(values) for values in numbers)
    # `12-30` and `1-5` could be days on either side of New Year.
    starts = np.unique([values[0] for values in numbers])
    spans_new_year = starts[-1] <= 12 and (np.diff(starts) > MAX_GAP_MONTHS).any()
    is_clear = are_ranges and not (ends and (spans_new_year or texts.str.contains("/").any()))
    return pl.Series([values[0] for values in numbers]) if is_clear else unclear


def _build_prior_root(
    size: int, first: np.ndarray, second: np.ndarray, precisions: np.ndarray, anchors: np.ndarray
) -> sparse.csr_array:
    links, weights = np.arange(len(first)), np.sqrt(precisions)
    rows = np.concatenate([links, links, len(first) + np.arange(len(anchors))])
    values = np.concatenate([weights, -weights, np.ones(len(anchors))])
    columns = np.concatenate([first, second, anchors])
    return sparse.csr_array((values, (rows, columns)), (len(first) + len(anchors), size))


def _build_scaled_structure(
    kind: Literal["spatial", "rw", "s"],
    size: int,
    first: np.ndarray,
    second: np.ndarray,
    precisions: np.ndarray,
) -> Structure:
    """Return the structure with each connected component scaled to a typical variance of 1.

    The variances about a component's mean are simulated, since they only set a prior's unit.
    """
    graph = sparse.csr_array((precisions, (first, second)), (size, size))
    component = connected_components(graph, directed=False)[1]
    sizes, first_levels = np.bincount(component), np.unique(component, return_index=True)[1]
    root = _build_prior_root(size, first, second, precisions, first_levels)
    noise = np.random.default_rng(0).standard_normal((root.shape[0], SCALING_DRAWS))
    draws = splu((root.T @ root).tocsc(), "MMD_AT_PLUS_A", 0).solve(root.T @ noise)
    means = sparse.csr_array((1 / sizes[component], (component, np.arange(size)))) @ draws
    variances = ((draws - means[component]) ** 2).mean(axis=1) + 1e-300
    typical_variances = np.exp(np.bincount(component, np.log(variances)) / sizes)
    by_component = np.lexsort([variances, component])
    links = zip(
        first.tolist(),
        second.tolist(),
        (precisions * typical_variances[component[first]]).tolist(),
        strict=True,
    )
    anchors = by_component[np.cumsum(sizes) - sizes].tolist()
    return Structure(kind=kind, links=list(links), anchors=anchors)
