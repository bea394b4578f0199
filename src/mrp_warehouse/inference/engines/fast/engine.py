"""Sample the approximation, estimate its error, and refine it by MCMC if the error is too large."""

import logging

import numpy as np

from mrp_warehouse.errors import FitError
from mrp_warehouse.inference.engines.fast.approximation import Approximation, fit_approximation
from mrp_warehouse.inference.engines.fast.refinement import refine_by_mcmc
from mrp_warehouse.inference.engines.fast.scales import ScaleSample, sample_scales
from mrp_warehouse.inference.problem import Diagnostics, Posterior, Problem
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.utils.summaries import BLOCK_VALUES

# Set on simulated data; docs/methods.md says how.
MAX_APPROXIMATION_ERROR = 0.1
MIN_SCALE_ESS = 50
CHECKED_DRAWS = 32
MIN_TARGET_SCALE_ESS = 100
DRAWS_PER_SCALE_POINT = 8


def sample_fast(
    problem: Problem, settings: Settings, start: Approximation | None = None
) -> Posterior:
    """Return posterior draws for `problem`. `start` is an approximation to iterate from.

    Raises:
        FitError: If neither the approximation nor its refinement passes its diagnostics.
    """
    rng = np.random.default_rng(settings.seed)
    try:
        approximation = fit_approximation(problem, start=start)
        scales = None
        if len(problem.scale_priors):
            target_ess = max(MIN_TARGET_SCALE_ESS, settings.draws // DRAWS_PER_SCALE_POINT)
            scales = sample_scales(approximation, target_ess, rng)
        effects, log_scales = _draw_effects(approximation, scales, settings.draws, rng)
        diagnostics = Diagnostics(
            engine="fast",
            method="approximation",
            approximation_error=_compute_approximation_error(
                approximation, effects[:, :CHECKED_DRAWS]
            ),
            scale_ess=scales.effective_size if scales else None,
        )
        if reason := _describe_failure(approximation, diagnostics):
            if not settings.fallback:
                raise FitError(reason)
            logging.getLogger(__name__).info("refining by MCMC, because %s", reason)
            effects, log_scales, mixing_diagnostics = refine_by_mcmc(
                approximation, scales, settings.draws, rng
            )
            update = {
                **mixing_diagnostics,
                "method": "refined",
                "note": f"refined because {reason}",
            }
            diagnostics = diagnostics.model_copy(update=update)
    except np.linalg.LinAlgError as error:
        raise FitError(f"the approximation broke down ({error})") from error
    in_design_order = np.argsort(approximation.surrogate.sparsity.order)
    return Posterior(effects[in_design_order], np.exp(log_scales), diagnostics)


def _draw_effects(
    approximation: Approximation,
    scales: ScaleSample | None,
    draw_count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the effects and the log scales, each with a column per draw.

    Draws are antithetic pairs, which removes nearly all Monte Carlo error from posterior means.
    """
    pair_count = (draw_count + 1) // 2
    points, counts = np.zeros((1, 0)), np.array([pair_count])
    if scales:
        points = scales.score_map.to_log_scales(scales.scores)[0]
        counts = scales.resample(pair_count, rng)
    effect_count = len(approximation.effect_means)
    effects = np.empty((2 * pair_count, effect_count), dtype=np.float32)
    slots = rng.permutation(2 * pair_count).reshape(2, pair_count)
    log_scales = np.empty((2 * pair_count, points.shape[1]))
    log_scales[slots] = np.repeat(points, counts, axis=0)
    ends = np.cumsum(counts)
    for point in np.flatnonzero(counts):
        factor = approximation.surrogate.factorize(points[point])
        noise = rng.standard_normal((effect_count, counts[point]))
        solved = factor.solve_upper(np.column_stack([factor.whitened_mean, noise])).T
        mean, deviations = solved[0], solved[1:]
        plus_slots, minus_slots = slots[:, ends[point] - counts[point] : ends[point]]
        effects[plus_slots] = mean + deviations
        effects[minus_slots] = mean - deviations
    return effects[:draw_count].T, log_scales[:draw_count].T


def _compute_approximation_error(approximation: Approximation, effects: np.ndarray) -> float:
    """Return how far a Newton step on the exact likelihood would move the draws' predictors.

    It is a root mean square in posterior standard deviations, and 0 for a Gaussian likelihood.
    Unlike importance weights on all the effects, it doesn't grow with the number of areas.
    """
    surrogate = approximation.surrogate
    matrix = surrogate.sparsity.matrix
    factor = surrogate.factorize(approximation.log_scales)
    squares = np.zeros(matrix.shape[0])
    chunk_size = max(1, BLOCK_VALUES // len(squares))
    for draws in np.split(effects, range(chunk_size, effects.shape[1], chunk_size), axis=1):
        gradient = surrogate.compute_remainder_gradient(
            matrix @ draws.astype(np.float64, order="C")
        )
        newton_steps = matrix @ factor.solve_upper(factor.solve_lower(gradient))
        squares += np.einsum("ij,ij->i", newton_steps, newton_steps)
    standardised_squares = squares / effects.shape[1] / (approximation.eta_variances + 1e-12)
    return float(
        np.sqrt(np.average(standardised_squares, weights=surrogate.problem.likelihood.trials))
    )


def _describe_failure(approximation: Approximation, diagnostics: Diagnostics) -> str | None:
    """Return why the approximation fails its diagnostics, or None if it passes."""
    error, scale_ess = diagnostics.approximation_error, diagnostics.scale_ess
    if not approximation.has_converged:
        return "the approximation did not converge"
    if error is None or not error <= MAX_APPROXIMATION_ERROR:
        return f"the approximation's error is {error:.2f} sd, above {MAX_APPROXIMATION_ERROR}"
    if scale_ess is not None and not scale_ess >= MIN_SCALE_ESS:
        return f"the scales' effective sample size is {scale_ess:.0f}, below {MIN_SCALE_ESS}"
    return None
