"""The `nuts` engine: the exact posterior, by PyMC and nutpie.

Two changes of variables remove the funnels that make multilevel models diverge. Neither changes
the posterior.

- The data can't tell a group term's mean from the intercept. So only the sum is sampled, beside
  each term's contrasts, and the means are drawn afterwards from their exact conditional.
- Each contrast is centred as far as the data pin it down: it is its approximate conditional mean
  plus its approximate conditional sd times a standard normal.
"""

import math
import warnings
from typing import Any

import numpy as np

from mrp_warehouse import limits
from mrp_warehouse.errors import FitError
from mrp_warehouse.formula.parser import INTERCEPT
from mrp_warehouse.inference.convergence import (
    compute_mixing_diagnostics,
    has_mixed,
    import_arviz,
    thin_draws,
)
from mrp_warehouse.inference.design import Block
from mrp_warehouse.inference.engines.fast.approximation import fit_approximation
from mrp_warehouse.inference.problem import Diagnostics, Posterior, Problem
from mrp_warehouse.inference.settings import Settings

CHAINS = 2
MIN_CHAIN_LENGTH = 500
APPROXIMATION_DRAWS = 2000
MAX_DIVERGENT_FRACTION = 0.005
# Target acceptance, warm-up iterations, and how many iterations make one kept draw.
ATTEMPTS = ((0.9, 500, 1), (0.98, 1500, 4))
CentredTerms = dict[str, tuple[int, int]]
"""Group terms that add one whole effect to every cell: their scale's index and level count."""


def sample_nuts(problem: Problem, settings: Settings) -> Posterior:
    """Return posterior draws for `problem` by NUTS.

    Raises:
        FitError: If the chains fail their diagnostics in every one of `ATTEMPTS`.
    """
    import_arviz()
    import nutpie

    rng = np.random.default_rng(settings.seed)
    centred = _find_centred_terms(problem)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = nutpie.compile_pymc_model(_build_model(problem, centred, rng))
    for acceptance, warm_up, thinning in ATTEMPTS:
        trace = nutpie.sample(
            compiled,
            draws=thinning * max(MIN_CHAIN_LENGTH, math.ceil(settings.draws / CHAINS)),
            tune=warm_up,
            chains=CHAINS,
            seed=int(rng.integers(2**31)),
            target_accept=acceptance,
            save_warmup=False,
            progress_bar=False,
        )
        effects = np.concatenate(trace.posterior["effects"].values).T
        scales = np.zeros((0, effects.shape[1]))
        if len(problem.scale_priors):
            scales = np.concatenate(trace.posterior["scales"].values).T
        r_hat, ess = compute_mixing_diagnostics(effects, np.log(scales), CHAINS)
        divergences = int(trace.sample_stats["diverging"].values.sum())
        if has_mixed(r_hat, ess) and divergences <= MAX_DIVERGENT_FRACTION * effects.shape[1]:
            break
    else:
        raise FitError(
            f"NUTS did not converge: R-hat {r_hat:.2f}, effective sample size {ess:.0f}, "
            f"{divergences} divergences. Drop terms that repeat each other, or tighten the priors"
        )
    effects, scales = thin_draws(effects, settings.draws), thin_draws(scales, settings.draws)
    _restore_means(problem, centred, effects, scales, rng)
    diagnostics = Diagnostics(
        engine="nuts",
        method="nuts",
        max_r_hat=r_hat,
        min_ess=ess,
        divergences=divergences,
        chains=CHAINS,
    )
    return Posterior(effects, scales, diagnostics)


def _find_centred_terms(problem: Problem) -> CentredTerms:
    """Return the group terms whose mean is confounded with the intercept."""
    design = problem.design
    if not design.has_intercept:
        return {}
    return {
        block.name: ([*design.scales].index(str(block.scale)), len(block.levels))
        for block in design.grouped_blocks
        if len(block.levels) > 1
        and block.scale
        and not block.structure
        and np.allclose(
            problem.matrix[:, design.get_column_slice(block.name)].sum(axis=1), 1, atol=1e-9
        )
    }


def _compute_householder_vector(size: int) -> np.ndarray:
    """Return v such that I - v v' swaps the first axis with the direction of a term's mean."""
    direction = np.full(size, size**-0.5)
    direction[0] -= 1
    return direction * np.sqrt(2 / (direction @ direction))


def _build_model(problem: Problem, centred: CentredTerms, rng: np.random.Generator) -> Any:
    """Return the PyMC model, reparameterised with the help of the Gaussian approximation."""
    import pymc as pm
    import pytensor.tensor as pt

    design = problem.design
    approximation = fit_approximation(problem)
    factor = approximation.surrogate.factorize(approximation.log_scales)
    in_design_order = np.argsort(approximation.surrogate.sparsity.order)
    means = approximation.effects
    noise = rng.standard_normal((len(means), APPROXIMATION_DRAWS))
    deviations = factor.solve_upper(noise)[in_design_order]
    mode = np.exp(approximation.log_scales)

    with pm.Model() as model:
        scales: Any = (
            pm.HalfNormal("scales", problem.scale_priors) if len(problem.scale_priors) else None
        )
        parts = []
        for block_index, block in enumerate(design.blocks):
            columns, size = design.get_column_slice(block.name), len(block.levels)
            if not size:
                continue
            if not block.scale:
                parts.append(_add_fixed_effects(f"b{block_index}", block, centred, scales))
                continue
            scale_index = problem.scale_of_column[columns.start]
            summary = np.column_stack([means[columns], deviations[columns]])
            if block.name in centred:
                axis = _compute_householder_vector(size)
                summary = (summary - np.outer(axis, axis @ summary))[1:]
            if block.structure:
                roots, axes = _decompose_prior_precision(block)
                summary = roots[:, None] * (axes.T @ summary)
            effects = _add_partially_centred_effects(
                f"z{block_index}", scales[scale_index], mode[scale_index], summary
            )
            if block.structure:
                effects = pt.dot(axes / roots, effects)
            if block.name in centred:
                padded = pt.concatenate([[0.0], effects])
                effects = padded - axis * (axis * padded).sum()
            parts.append(effects)
        eta = _multiply_by_model_matrix(problem, pm.Deterministic("effects", pt.concatenate(parts)))
        log_likelihood = problem.likelihood.compute_log_likelihood(eta, pt).sum()
        if problem.has_residual:
            residual_sd = scales[-1]
            trial_count = problem.likelihood.trials.sum()
            log_likelihood = log_likelihood / residual_sd**2 - trial_count * pt.log(residual_sd)
        pm.Potential("answers", log_likelihood)
    return model


def _add_fixed_effects(name: str, block: Block, centred: CentredTerms, scales: Any) -> Any:
    """Add the effects of a `block` with no learned scale to the current model, and return them."""
    import pymc as pm

    if block.is_offset:
        return block.prior_mean + block.prior_sd * pm.Normal(name, shape=1)
    variance = block.prior_sd**2
    if block.name == INTERCEPT:
        # The sampled intercept includes the means of the centred terms.
        for scale_index, level_count in centred.values():
            variance += scales[scale_index] ** 2 / level_count
    return pm.Normal(name, block.prior_mean, variance**0.5, shape=len(block.levels))


def _decompose_prior_precision(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Return the square roots of the prior precision's eigenvalues, and its eigenvectors."""
    description = f"Levels of '{block.name}', for NUTS"
    limits.check_limit(limits.MAX_LINKED_EFFECTS_IN_NUTS, len(block.levels), description)
    root = block.build_prior_root()
    eigenvalues, eigenvectors = np.linalg.eigh((root.T @ root).toarray())
    return np.sqrt(eigenvalues), eigenvectors


def _add_partially_centred_effects(
    name: str, scale: Any, modal_scale: float, summary: np.ndarray
) -> Any:
    """Add Normal(0, scale) effects to the current model, partially centred, and return them.

    Args:
        modal_scale: The posterior mode of `scale`.
        summary: A row per effect: its approximate posterior mean, then draws of its deviation.
    """
    import pymc as pm

    variance = np.minimum((summary[:, 1:] ** 2).mean(axis=1), modal_scale**2)
    information = 1 / variance - modal_scale**-2
    linear_term = summary[:, 0] / variance
    sd = (information + scale**-2) ** -0.5
    mean = linear_term * sd**2
    return mean + sd * pm.Normal(name, -mean / sd, scale / sd, initval=np.zeros(len(linear_term)))


def _multiply_by_model_matrix(problem: Problem, effects: Any) -> Any:
    import pytensor.tensor as pt

    entries = problem.matrix.tocoo()
    return pt.zeros(entries.shape[0])[entries.row].inc(effects[entries.col] * entries.data)


def _restore_means(
    problem: Problem,
    centred: CentredTerms,
    effects: np.ndarray,
    scales: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Split the sampled sum into the intercept and the centred terms' means, in place."""
    if not centred:
        return
    design = problem.design
    intercept = design.get_column_slice(INTERCEPT).start
    sds = np.array(
        [np.full(effects.shape[1], problem.prior_sds[intercept])]
        + [
            scales[scale_index] / np.sqrt(level_count)
            for scale_index, level_count in centred.values()
        ]
    )
    means = sds * rng.standard_normal(sds.shape)
    residual = effects[intercept] - problem.prior_means[intercept] - means.sum(axis=0)
    means += residual * sds**2 / (sds**2).sum(axis=0)
    for name, mean in zip(centred, means[1:], strict=True):
        effects[design.get_column_slice(name)] += mean
        effects[intercept] -= mean
