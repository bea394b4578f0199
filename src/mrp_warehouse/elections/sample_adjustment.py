"""Poststratify a forecast's respondents to their areas' voters, by regression estimation.

Each respondent's answer loses the part that is predicted by the difference between their own
levels and their area's composition. That removes the bias of an unrepresentative sample, and the
sampling error that those levels explain.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.inference.survey_data import SurveyData

# In respondents: the ridge penalty on a level's coefficient, and the weight of a dispersion of 1.
RIDGE_PENALTY = 2.0
DISPERSION_PRIOR_SIZE = 30
# Turnout can explain a weighted poll's imbalance on a variable up to the first coefficient of
# variation, and the poll is poststratified fully from the second. Both grow by WEIGHTING_ALLOWANCE
# times the change that the weights make, which shows that the pollster chose this composition.
TURNOUT_IMBALANCE = (0.25, 0.4)
WEIGHTING_ALLOWANCE = 3.0
MIN_WEIGHTED_DESIGN_EFFECT = 1.01
# The most false recall that is allowed for: towards the winner, as a share, and towards today's
# choice, as a fraction of the swing from the recalled vote.
MAX_WINNER_BIAS = 0.01
MAX_SWITCHER_BIAS = 0.5
# The part of a gap that is attributed to switchers, where nonresponse could equally explain it.
SWITCHER_SHARE = 0.5


@dataclass(frozen=True)
class Controls:
    """Rows by levels: each level's indicator less its share of the row's area."""

    observed: np.ndarray
    """Used to estimate the coefficients."""
    applied: np.ndarray
    """The part of `observed` that the answers are adjusted for."""

    @classmethod
    def concatenate(cls, parts: list["Controls"], row_count: int) -> "Controls":
        """Return the columns of all `parts`, each of which has `row_count` rows."""
        empty = np.zeros((row_count, 0))
        observed = np.hstack([empty, *(part.observed for part in parts)])
        return cls(observed, np.hstack([empty, *(part.applied for part in parts)]))


@dataclass(frozen=True)
class Adjustment:
    """The regression adjustment of one party's answers."""

    values: np.ndarray
    """The amount to subtract from each row's answer."""
    dispersion: float
    """The variance of the adjusted answers, as a multiple of the binomial variance."""
    false_recall: float
    """The part of the mean adjustment for recalled vote that was not made, in shares."""


def compute_group_means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each row of `values`, the weighted column means of the row's group."""
    indicators = sparse.csr_array((weights, (groups, np.arange(len(groups)))))
    return (indicators @ values)[groups] / indicators.sum(axis=1)[groups, None]


def build_indicators(
    levels: pl.Series, composition: pl.DataFrame, membership: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's observed and expected indicators, both 0 for a level not in the frame.

    Args:
        levels: Each row's level of one variable.
        composition: Areas by levels: each level's share of the area's voters.
        membership: Rows by areas: each row's probability of living in the area.
    """
    indices = format_levels(levels).replace_strict(
        composition.columns, range(composition.width), default=-1
    )
    observed = indices.to_numpy()[:, None] == np.arange(composition.width)
    return observed, observed.any(axis=1, keepdims=True) * (membership @ composition.to_numpy())


def build_demographic_controls(
    rows: SurveyData,
    membership: sparse.csr_array,
    compositions: Mapping[str, pl.DataFrame],
    has_turnout: bool,
) -> Controls:
    """Return the controls for the variables in `compositions`.

    Unless `has_turnout`, the compositions describe all eligible people, whereas a weighted poll
    describes voters. Such a poll keeps its overall composition as far as turnout could explain it.
    """

    def sum_by_poll(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows.polls, values)[rows.polls]

    poll_sizes = sum_by_poll(rows.weights)
    design_effects = (
        sum_by_poll(rows.respondents) * sum_by_poll(rows.squared_weights) / poll_sizes**2
    )
    describes_voters = (design_effects > MIN_WEIGHTED_DESIGN_EFFECT) & (not has_turnout)

    parts = []
    for name, composition in compositions.items():
        observed, expected = build_indicators(rows.table[name], composition, membership)
        controls = observed - expected
        gaps = compute_group_means(controls, rows.polls, rows.weights)
        expected_shares = compute_group_means(expected, rows.polls, rows.weights)
        weighting_shifts = gaps - compute_group_means(controls, rows.polls, rows.respondents)
        scales = np.sqrt(expected_shares + 1 / poll_sizes[:, None])
        sampling_variance = (composition.width - 1) / poll_sizes
        imbalance = np.sqrt((((gaps / scales) ** 2).sum(axis=1) - sampling_variance).clip(0))
        imbalance -= WEIGHTING_ALLOWANCE * np.linalg.norm(weighting_shifts / scales, axis=1)
        kept_fraction = describes_voters * np.interp(imbalance, TURNOUT_IMBALANCE, (1, 0))
        parts.append(Controls(controls, controls - kept_fraction[:, None] * gaps))
    return Controls.concatenate(parts, len(rows.weights))


def build_recall_controls(
    levels: pl.Series,
    weights: np.ndarray,
    membership: sparse.csr_array,
    composition: pl.DataFrame,
    is_known_by_area: np.ndarray,
    parent_indices: np.ndarray,
) -> Controls:
    """Return the controls for a recalled vote.

    Where only a parent group's result is known, an area's composition comes from this same survey.
    Rows there are adjusted by their parent group's mean alone.
    """
    observed, expected = build_indicators(levels, composition, membership)
    controls = observed - expected
    known_fraction = (membership @ is_known_by_area)[:, None]
    row_parents = parent_indices[membership.argmax(axis=1)]
    parent_means = compute_group_means(controls, row_parents, weights)
    return Controls(controls, known_fraction * controls + (1 - known_fraction) * parent_means)


def _estimate_false_recall(recall_gap: float, recalled_swing: float, recall_weight: float) -> float:
    """Return the size of the part of `recall_gap` that is attributed to false recall.

    Switchers who recall today's choice hide part of the swing, so they can explain only a gap with
    the sign of `recalled_swing`. Recall of the winner can explain a small gap of either sign.
    """
    winner_bias = min((1 - recall_weight) * abs(recall_gap), MAX_WINNER_BIAS)
    if recall_gap * recalled_swing <= 0:
        return winner_bias
    unexplained_gap = abs(recall_gap) - winner_bias
    return winner_bias + min(
        SWITCHER_SHARE * unexplained_gap, MAX_SWITCHER_BIAS * abs(recalled_swing)
    )


def compute_adjustment(
    residuals: np.ndarray,
    weights: np.ndarray,
    demographics: Controls,
    recall: Controls,
    recall_weight: float,
) -> Adjustment:
    """Regress `residuals` (answers less baseline shares) on the controls.

    A gap between recalled and real vote is partly false recall, so the adjustment that includes
    `recall` has the weight `recall_weight`, or more if false recall could not explain the rest.
    """
    size = weights.sum()
    raw_swing = weights @ residuals / size
    residuals = residuals - raw_swing

    def regress(controls: Controls) -> tuple[np.ndarray, float]:
        """Return the adjustment, and the factor by which it inflates the variance of a mean."""
        centred = controls.observed - weights @ controls.observed / size
        gram = (centred.T * weights) @ centred + RIDGE_PENALTY * np.eye(centred.shape[1])
        gaps = weights @ controls.applied / size
        slopes, scaled_gaps = np.linalg.solve(
            gram, np.column_stack([centred.T @ (weights * residuals), gaps])
        ).T
        return controls.applied @ slopes, 1 + size * gaps @ scaled_gaps

    values, inflation = regress(demographics)
    with_recall, _ = regress(Controls.concatenate([demographics, recall], len(weights)))
    recall_gap = weights @ (with_recall - values) / size
    recalled_swing = raw_swing - weights @ with_recall / size
    false_recall = _estimate_false_recall(recall_gap, recalled_swing, recall_weight)
    values = with_recall + (values - with_recall) * false_recall / max(abs(recall_gap), 1e-30)
    adjusted_variance = np.cov(residuals - values, aweights=weights, ddof=0)
    ratio = adjusted_variance / max(weights @ residuals**2 / size, 1e-12)
    dispersion = (size * ratio + DISPERSION_PRIOR_SIZE) / (size + DISPERSION_PRIOR_SIZE)
    return Adjustment(values, float(dispersion * inflation), float(false_recall))
