"""Replace each cell's likelihood by a Gaussian one in its linear predictor.

The slope and curvature are expectations over the predictor's posterior, the fixed point of
Gaussian variational inference (Opper and Archambeau 2009), which removes the bias of Laplace's
method in sparse cells. Between updates the log scales take a Newton step.
"""

from dataclasses import dataclass

import numpy as np

from mrp_warehouse.inference.engines.fast.precision import Sparsity
from mrp_warehouse.inference.engines.fast.surrogates import ExactGaussian, Surrogate
from mrp_warehouse.inference.problem import Problem

MAX_ITERATIONS = 80
UNDAMPED_ITERATIONS = 10
DAMPING = 0.4
HELD_ITERATIONS = 8
HELD_DAMPING = 0.7
MAX_PREDICTOR_STEP = 2
MAX_LOG_SCALE_STEP = 0.8
INITIAL_SCALE_FRACTION = 0.3
MIN_CAVITY_PRECISION_FRACTION = 0.05
PREDICTOR_TOLERANCE = 0.03
SCALE_TOLERANCE = 0.15


@dataclass(frozen=True)
class Approximation:
    """A Gaussian surrogate at its fixed point, with the posterior moments under it."""

    surrogate: Surrogate
    log_scales: np.ndarray
    """At their posterior mode."""
    scale_information: np.ndarray
    effect_means: np.ndarray
    eta_variances: np.ndarray
    has_converged: bool

    @property
    def effects(self) -> np.ndarray:
        """`effect_means` in the design's order."""
        return self.effect_means[np.argsort(self.surrogate.sparsity.order)]

    def compute_cavities(self) -> tuple[np.ndarray, float]:
        """Return each cell's centred cavity mean, and the average cavity variance.

        A cavity distribution is the posterior of a cell's predictor without that cell's data.
        """
        surrogate = self.surrogate
        eta = surrogate.sparsity.matrix @ self.effect_means
        fractions = 1 - surrogate.weight * self.eta_variances
        variances = self.eta_variances / np.maximum(fractions, MIN_CAVITY_PRECISION_FRACTION)
        means = eta - variances * (surrogate.linear_term - surrogate.weight * eta)
        trials = surrogate.problem.likelihood.trials
        centred_means = means - np.average(means, weights=trials)
        return centred_means, float(np.average(variances, weights=trials))


def fit_approximation(
    problem: Problem, tolerance_factor: float = 1.0, start: Approximation | None = None
) -> Approximation:
    """Return the Gaussian approximation of `problem`, at the posterior mode of its log scales.

    Args:
        tolerance_factor: Multiplies the convergence tolerances, where a rough mode is enough.
        start: An approximation of the same data under other priors, with at least the learned
            scales of `problem`.
    """
    sparsity = Sparsity(problem.design, problem.matrix)
    trials = problem.likelihood.trials
    eta = problem.likelihood.guess_predictor()
    eta_variances = np.zeros(len(trials))
    log_scales = np.log(INITIAL_SCALE_FRACTION * np.minimum(problem.scale_priors, 1))
    if start:
        eta = start.surrogate.sparsity.matrix @ start.effect_means
        eta_variances = start.eta_variances
        by_name = dict(zip(start.surrogate.problem.design.scales, start.log_scales, strict=False))
        residual = start.log_scales[len(by_name) :]
        log_scales = np.append([by_name[name] for name in problem.design.scales], residual)
    for iteration in range(MAX_ITERATIONS):
        surrogate = _build_surrogate(problem, sparsity, eta, eta_variances)
        factor = surrogate.factorize(log_scales)
        means = factor.compute_mean()
        variances, new_variances = sparsity.compute_variances(factor)
        gradient, information = surrogate.compute_scale_derivatives(
            factor, log_scales, means, variances
        )
        step = np.linalg.solve(information, gradient)
        eta_step = sparsity.matrix @ means - eta
        distance = np.sqrt(np.average(eta_step**2 / (new_variances + 1e-12), weights=trials))
        has_converged = (
            distance < tolerance_factor * PREDICTOR_TOLERANCE
            and step @ gradient < (tolerance_factor * SCALE_TOLERANCE) ** 2
        )
        if has_converged or iteration == MAX_ITERATIONS - 1:
            break
        damping = 1.0 if iteration < UNDAMPED_ITERATIONS else DAMPING
        eta = eta + damping * np.clip(eta_step, -MAX_PREDICTOR_STEP, MAX_PREDICTOR_STEP)
        eta_variances = eta_variances + damping * (new_variances - eta_variances)
        log_scales = log_scales + damping * np.clip(step, -MAX_LOG_SCALE_STEP, MAX_LOG_SCALE_STEP)
    return Approximation(
        surrogate, log_scales, information, means, new_variances, bool(has_converged)
    )


def build_surrogate_at(approximation: Approximation, log_scales: np.ndarray) -> Surrogate:
    """Return the surrogate at the fixed point for `log_scales`, starting from `approximation`."""
    surrogate = approximation.surrogate
    problem, sparsity = surrogate.problem, surrogate.sparsity
    eta, variances = sparsity.matrix @ approximation.effect_means, approximation.eta_variances
    for _ in range(HELD_ITERATIONS):
        factor = surrogate.factorize(log_scales)
        eta_step = sparsity.matrix @ factor.compute_mean() - eta
        new_variances = sparsity.compute_variances(factor)[1]
        eta = eta + HELD_DAMPING * np.clip(eta_step, -MAX_PREDICTOR_STEP, MAX_PREDICTOR_STEP)
        variances = variances + HELD_DAMPING * (new_variances - variances)
        surrogate = _build_surrogate(problem, sparsity, eta, variances)
    return surrogate


def _build_surrogate(
    problem: Problem, sparsity: Sparsity, eta: np.ndarray, variances: np.ndarray
) -> Surrogate:
    slope, weight = problem.likelihood.compute_expected_derivatives(eta, variances)
    surrogate_class = ExactGaussian if problem.has_residual else Surrogate
    return surrogate_class(problem, sparsity, weight, slope + weight * eta)
