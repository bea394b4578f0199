"""Stabilised weights (Pfeffermann and Sverchkov 1999).

The part of a weight that the model's terms predict corrects nothing that the model doesn't, and
would discard the information in oversampled areas and groups. So each weight is divided by it.
"""

from dataclasses import replace

import numpy as np

from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.engines.fast.approximation import fit_approximation
from mrp_warehouse.inference.likelihoods import Gaussian
from mrp_warehouse.inference.problem import Cells
from mrp_warehouse.inference.settings import Priors
from mrp_warehouse.inference.survey_data import SurveyData

MIN_RESPONDENTS = 30
FLOOR_QUANTILE = 0.1
# Any function of the terms is a valid divisor, so the regression needn't be exact.
TOLERANCE_FACTOR = 10


def compute_stabilised_counts(cells: Cells, rows: SurveyData) -> np.ndarray:
    """Return each row's effective number of respondents under the stabilised weights."""
    # Group terms in `shrink()` would double the time, and explain little more of the weights.
    is_pooled = [bool(block.pool and block.is_grouped) for block in cells.design.blocks]
    used_blocks = cells.design.blocks
    if any(is_pooled) and not all(is_pooled):
        used_blocks = [
            block
            for block, is_dropped in zip(used_blocks, is_pooled, strict=True)
            if not is_dropped
        ]
        cells = replace(cells, matrix=cells.matrix[:, ~cells.design.repeat_per_column(is_pooled)])
    blocks = [
        block.model_copy(update={"is_offset": False}).apply_priors(Priors())
        for block in used_blocks
    ]
    cells = replace(cells, design=Design(formula="", blocks=blocks))
    expected = np.ones(len(rows.polls))
    for poll in range(rows.polls.max() + 1):
        poll_rows = np.flatnonzero(rows.polls == poll)
        weights = Gaussian(rows.respondents, rows.weights, rows.squared_weights).select_rows(
            poll_rows
        )
        expected[poll_rows] = _predict_weights(
            replace(cells, cell_of_row=cells.cell_of_row[poll_rows]), weights
        )
    return rows.compute_effective_counts(expected)


def _predict_weights(cells: Cells, weights: Gaussian) -> np.ndarray | float:
    """Regress one poll's weights on the terms. In logs, tiny weights would dominate the fit."""
    standardised, mean, sd = weights.standardise_answers(centred=cells.design.has_intercept)
    if weights.trials.sum() < MIN_RESPONDENTS or weights.is_constant:
        return 1.0
    fitted = fit_approximation(cells.build_problem(standardised), TOLERANCE_FACTOR)
    expected = mean + sd * (cells.matrix @ fitted.effects)[cells.cell_of_row]

    # A linear prediction can fall below zero, but only by about its residual sd.
    means = weights.sums / weights.trials
    low_quantile = np.quantile(means, FLOOR_QUANTILE, weights=weights.trials, method="inverted_cdf")
    floor = np.clip(sd * np.exp(fitted.log_scales[-1]), means.min(), low_quantile)
    return np.maximum(expected, max(floor, 1e-9 * means.max()))
