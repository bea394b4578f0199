"""Average several formulas' fits by stacking (Yao, Vehtari, Simpson and Gelman 2018).

The weights are those that best predict each respondent from all the others. A cell's predictor is
close to normal, so leaving one respondent out needs only its mean and variance, and no refit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_expit, softmax

from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.likelihoods import Binomial, Gaussian
from mrp_warehouse.inference.problem import Cells

MOMENT_DRAWS = 200
ROWS_PER_BLOCK = 20_000
MAX_LEVERAGE = 0.95
# Stacking is noisy where formulas predict alike. This pseudocount for each regularises it.
PRIOR_PSEUDOCOUNT = 0.1
GOLDEN_RATIO = (1 + 5**0.5) / 2


def assign_stacking_weights(
    fits: Sequence[Fit], cells: Sequence[Cells], answers: Binomial | Gaussian
) -> list[Fit]:
    """Return `fits` with their stacking weights set.

    Args:
        cells: The cells of each fit.
        answers: The answers of each survey row, multiplied by its effective count.
    """
    if len(fits) == 1:
        return list(fits)
    from scipy.optimize import minimize

    counts = answers.trials
    if isinstance(answers, Binomial):
        counts = np.concatenate([answers.successes, counts - answers.successes])
    log_densities = np.column_stack(
        [
            _compute_loo_log_densities(fit, fit_cells, answers)
            for fit, fit_cells in zip(fits, cells, strict=True)
        ]
    )
    densities = softmax(log_densities[counts > 0], axis=1)
    counts = counts[counts > 0]

    def compute_loss_and_gradient(logits: np.ndarray) -> tuple[float, np.ndarray]:
        weights = softmax(logits)
        mixture_densities = densities @ weights
        expected_counts = weights * (counts / mixture_densities @ densities) + PRIOR_PSEUDOCOUNT
        score = counts @ np.log(mixture_densities) + PRIOR_PSEUDOCOUNT * np.log(weights).sum()
        return -score, weights * expected_counts.sum() - expected_counts

    weights = softmax(
        minimize(compute_loss_and_gradient, np.zeros(len(fits)), jac=True, method="BFGS").x
    )
    return [replace(fit, weight=float(weight)) for fit, weight in zip(fits, weights, strict=True)]


def _compute_loo_log_densities(fit: Fit, cells: Cells, answers: Binomial | Gaussian) -> np.ndarray:
    """Return each row's leave-one-out log density: if binary, of every yes and then every no."""
    effects = fit.effects[:, :MOMENT_DRAWS]
    moments = []
    for start in range(0, cells.matrix.shape[0], ROWS_PER_BLOCK):
        moments.append((cells.matrix[start : start + ROWS_PER_BLOCK] @ effects).var(axis=1))
    means = (cells.matrix @ fit.effects.mean(axis=1, dtype=float))[cells.cell_of_row]
    variances = np.concatenate(moments)[cells.cell_of_row]
    if isinstance(answers, Binomial):
        return log_expit(np.concatenate([means - variances / 2, -means - variances / 2]))
    residual_variance = float(np.mean(fit.scales[-1] ** 2))
    one_minus_leverage = 1 - np.minimum(variances / residual_variance, MAX_LEVERAGE)
    values = answers.sums / np.maximum(answers.trials, 1e-300)
    return -0.5 * (
        (values - means) ** 2 / (residual_variance * one_minus_leverage)
        + np.log(residual_variance / one_minus_leverage)
    )


def build_mixture_fit(fits: Sequence[Fit]) -> Fit:
    """Return one fit with the terms of all `fits`. In each draw, those of all but one are zero."""
    if len(fits) == 1:
        return fits[0]
    # With a low-discrepancy sequence, any prefix of the draws matches the weights too.
    positions = (np.arange(fits[0].draw_count) * GOLDEN_RATIO + 0.5) % 1
    fit_of_draw = np.searchsorted(np.cumsum([fit.weight for fit in fits[:-1]]), positions)
    blocks, effects, scales = [], [], {}
    for index, fit in enumerate(fits):
        effects.append(fit.effects * (fit_of_draw == index))
        for block in fit.design.blocks:
            pool = block.scale and f"{index}: {block.scale}"
            blocks.append(block.model_copy(update={"name": f"{index}: {block.name}", "pool": pool}))
            if pool:
                scales[pool] = fit.get_scale_draws(block) * (fit_of_draw == index)
    design = Design(blocks=blocks, **fits[0].design.model_dump(exclude={"blocks"}))
    scale_draws = np.array([scales[name] for name in design.scales]).reshape(-1, len(fit_of_draw))
    return replace(
        fits[0], design=design, effects=np.vstack(effects), scales=scale_draws, weight=1.0
    )
