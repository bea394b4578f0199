"""Exact MCMC in the coordinates where the approximation is white noise.

The state is the scales' normal scores and z, with effects = mean(scales) + inverse(L') z. The only
non-Gaussian part of the target is the remainder: the true log likelihood minus the surrogate's. z
is updated by split Hamiltonian Monte Carlo (Shahbaba and others 2014), which integrates the
Gaussian part exactly, and the scores by autoregressive Metropolis proposals with z fixed.

For a rare answer, a surrogate built at one area scale is poor at another, and the scale could then
move only in tiny steps. So the scores are binned, with one surrogate per bin. The target
distribution is the same with any surrogate.
"""

import math
from dataclasses import dataclass

import numpy as np

from mrp_warehouse.errors import FitError
from mrp_warehouse.inference.convergence import compute_mixing_diagnostics, has_mixed, thin_draws
from mrp_warehouse.inference.engines.fast.approximation import Approximation, build_surrogate_at
from mrp_warehouse.inference.engines.fast.precision import CholeskyFactor
from mrp_warehouse.inference.engines.fast.scales import LOG_SCALE_RANGE, ScaleSample, is_in_range
from mrp_warehouse.inference.engines.fast.surrogates import Surrogate

CHAINS = 2
WARM_UP_ITERATIONS = 150
MAX_DOUBLINGS = 4
MAX_LEAPFROG_STEPS = 40
SCALE_BLOCK_SIZE = 3
PROPOSAL_DF = 4
PROPOSAL_INFLATION = 1.1
PROPOSAL_EXTRA_VARIANCE = 0.1
TARGET_ESS_PER_DRAW = 0.2
MIN_CHAIN_LENGTH = 500
INITIAL_STEP_SIZE = 0.5
MAX_STEP_SIZE = 0.9
TARGET_HMC_ACCEPTANCE = 0.85
TARGET_METROPOLIS_ACCEPTANCE = 0.35
# In normal scores. The width is multiplied by the number of binned scales.
BIN_WIDTH = 0.25
MAX_BINNED_SCALES = 2
MAX_BINNED_SCORE = 4


@dataclass(frozen=True)
class _ScaleState:
    scores: np.ndarray
    log_scales: np.ndarray
    surrogate: Surrogate
    factor: CholeskyFactor
    log_density: float


@dataclass(frozen=True)
class _State:
    scales: _ScaleState
    z: np.ndarray
    effects: np.ndarray
    eta: np.ndarray
    remainder: float


class _SurrogateCache:
    """One surrogate per bin of the scales with most levels, built on first use."""

    def __init__(self, approximation: Approximation, sample: ScaleSample | None) -> None:
        self.approximation = approximation
        self.sample = sample
        counts = approximation.surrogate.level_counts
        largest = np.argsort(-counts, kind="stable")[:MAX_BINNED_SCALES]
        self._binned_scales = largest[2 * counts[largest] > counts.max(initial=0)]
        self._by_bin: dict[bytes, Surrogate] = {}

    def get_or_build(self, scores: np.ndarray) -> Surrogate:
        """Return the surrogate of the bin that contains the normal scores `scores`."""
        assert self.sample is not None
        binned = self._binned_scales
        width = BIN_WIDTH * len(binned)
        clipped = np.clip(scores, -MAX_BINNED_SCORE, MAX_BINNED_SCORE)
        midpoints = (np.floor(clipped / width) + 0.5) * width
        key = midpoints[binned].tobytes()
        if key not in self._by_bin:
            log_scales = self.approximation.log_scales.copy()
            log_scales[binned] = self.sample.score_map.to_log_scales(midpoints)[0][binned]
            self._by_bin[key] = build_surrogate_at(
                self.approximation, log_scales.clip(*LOG_SCALE_RANGE)
            )
        return self._by_bin[key]


class _Chain:
    def __init__(self, surrogates: _SurrogateCache, rng: np.random.Generator) -> None:
        approximation, sample = surrogates.approximation, surrogates.sample
        self._surrogates = surrogates
        self._sample = sample
        self._rng = rng
        self._step_size = INITIAL_STEP_SIZE
        scores = np.zeros(0)
        self._blocks: list[np.ndarray] = []
        if sample:
            scores = rng.choice(sample.scores, p=sample.weights)
            self._proposal_mean = sample.weights @ sample.scores
            variances = sample.weights @ (sample.scores - self._proposal_mean) ** 2
            self._proposal_sd = PROPOSAL_INFLATION * np.sqrt(variances + PROPOSAL_EXTRA_VARIANCE)
            # The remainder mostly affects the term with most levels, so its scale is updated alone.
            by_size = np.argsort(-approximation.surrogate.level_counts, kind="stable")
            self._blocks = np.split(by_size, range(1, len(by_size), SCALE_BLOCK_SIZE))
        self._proposal_scales = np.ones(len(self._blocks))
        start = self._build_scale_state(scores)
        assert start is not None
        self._state = self._build_state(start, rng.standard_normal(len(approximation.effect_means)))

    def run(self, iterations: int, keep_every: int = 1, tune: bool = False) -> np.ndarray:
        """Advance the chain, and return a row per kept draw: the effects, then the log scales.

        Args:
            keep_every: The thinning interval.
            tune: Whether to adapt the step size and the proposal scales.
        """
        kept = []
        for iteration in range(1, iterations + 1):
            adaptation_rate = (iteration + 5) ** -0.5 if tune else 0.0
            acceptance = self._update_effects()
            step_size = self._step_size * np.exp(
                adaptation_rate * (acceptance - TARGET_HMC_ACCEPTANCE)
            )
            self._step_size = np.clip(step_size, np.pi / 2 / MAX_LEAPFROG_STEPS, MAX_STEP_SIZE)
            for index, block in enumerate(self._blocks):
                proposal_scale = self._proposal_scales[index]
                acceptance = self._update_scales(block, proposal_scale)
                proposal_scale *= np.exp(
                    adaptation_rate * (acceptance - TARGET_METROPOLIS_ACCEPTANCE)
                )
                self._proposal_scales[index] = min(proposal_scale, 1.0)
            if iteration % keep_every == 0:
                draw = [self._state.effects, self._state.scales.log_scales]
                kept.append(np.concatenate(draw, dtype=np.float32))
        return np.array(kept)

    def _update_effects(self) -> float:
        """Run one split HMC transition of z, and return its acceptance probability."""
        state = self._state
        surrogate, factor = state.scales.surrogate, state.scales.factor
        step_count = int(np.ceil(np.pi / 2 / self._step_size))
        angle = self._rng.uniform(0.8, 1.3) * np.pi / 2 / step_count
        momentum = self._rng.standard_normal(len(state.z))
        initial_log_density = state.remainder - 0.5 * (state.z @ state.z + momentum @ momentum)
        # Each leapfrog step is a half rotation, a momentum update and a half rotation, so no
        # gradient is needed at either end of the trajectory.
        half_rotation = np.exp(-0.5j * angle)
        phase = state.z + 1j * momentum
        for _ in range(step_count):
            phase *= half_rotation
            effects = factor.solve_upper((factor.whitened_mean + phase.real)[:, None])
            gradient = surrogate.compute_remainder_gradient(surrogate.sparsity.matrix @ effects)
            phase = (phase + 1j * angle * factor.solve_lower(gradient)[:, 0]) * half_rotation
        proposal = self._build_state(state.scales, phase.real)
        return self._accept_or_reject(
            proposal, proposal.remainder - 0.5 * np.vdot(phase, phase).real - initial_log_density
        )

    def _update_scales(self, block: np.ndarray, proposal_scale: float) -> float:
        """Run one Metropolis update of the scales in `block`; return its acceptance probability."""
        state = self._state
        scores = self._state.scales.scores.copy()
        current = (scores[block] - self._proposal_mean[block]) / self._proposal_sd[block]
        # This proposal leaves Student's t invariant. With normal tails, the chain would stick in
        # the heavier tails of the scales.
        shape = (PROPOSAL_DF + len(block)) / 2
        mixing_sd = np.sqrt((PROPOSAL_DF + current @ current) / (2 * self._rng.gamma(shape)))
        noise = self._rng.standard_normal(len(block))
        proposed = np.sqrt(1 - proposal_scale**2) * current + proposal_scale * mixing_sd * noise
        scores[block] = self._proposal_mean[block] + self._proposal_sd[block] * proposed
        scales = self._build_scale_state(scores)
        if scales is None:
            return 0.0
        proposal = self._build_state(scales, state.z)
        log_target_ratio = (
            scales.log_density + proposal.remainder - state.scales.log_density - state.remainder
        )
        proposal_ratio = (PROPOSAL_DF + proposed @ proposed) / (PROPOSAL_DF + current @ current)
        return self._accept_or_reject(proposal, log_target_ratio + shape * np.log(proposal_ratio))

    def _accept_or_reject(self, proposal: _State, log_ratio: float) -> float:
        probability = float(np.exp(min(log_ratio, 0))) if np.isfinite(log_ratio) else 0.0
        if self._rng.random() < probability:
            self._state = proposal
        return probability

    def _build_scale_state(self, scores: np.ndarray) -> _ScaleState | None:
        """Return the state at the normal scores `scores`, or None if a scale is out of range."""
        if self._sample is None:
            surrogate = self._surrogates.approximation.surrogate
            return _ScaleState(scores, scores, surrogate, surrogate.factorize(scores), 0.0)
        log_scales, log_jacobian = self._sample.score_map.to_log_scales(scores)
        if not is_in_range(log_scales):
            return None
        surrogate = self._surrogates.get_or_build(scores)
        factor = surrogate.factorize(log_scales)
        log_density = surrogate.compute_log_density(log_scales, factor) + float(log_jacobian)
        return _ScaleState(scores, log_scales, surrogate, factor, log_density)

    def _build_state(self, scales: _ScaleState, z: np.ndarray) -> _State:
        effects = scales.factor.solve_upper((scales.factor.whitened_mean + z)[:, None])[:, 0]
        eta = scales.surrogate.sparsity.matrix @ effects
        return _State(scales, z, effects, eta, scales.surrogate.compute_remainders(eta).sum())


def refine_by_mcmc(
    approximation: Approximation,
    sample: ScaleSample | None,
    draw_count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Return the effects and log scales, each with a column per draw, and the MCMC diagnostics.

    The chains double in length until they mix. `sample` is None if there are no learned scales.

    Raises:
        FitError: If the chains have not mixed after `MAX_DOUBLINGS` doublings.
    """
    surrogates = _SurrogateCache(approximation, sample)
    chains = [_Chain(surrogates, child) for child in rng.spawn(CHAINS)]
    for chain in chains:
        chain.run(WARM_UP_ITERATIONS, keep_every=WARM_UP_ITERATIONS, tune=True)
    length = max(MIN_CHAIN_LENGTH, math.ceil(draw_count / CHAINS))
    effect_count = len(approximation.effect_means)
    chain_draws = [chain.run(length) for chain in chains]
    for doubling in range(MAX_DOUBLINGS + 1):
        effects, log_scales = np.split(np.vstack(chain_draws).T, [effect_count])
        r_hat, ess = compute_mixing_diagnostics(effects, log_scales, CHAINS)
        has_converged = has_mixed(r_hat, ess) and ess >= TARGET_ESS_PER_DRAW * CHAINS * length
        if has_converged or doubling == MAX_DOUBLINGS:
            break
        chain_draws = [
            np.vstack([earlier[::2], chain.run(length << doubling, keep_every=2 << doubling)])
            for earlier, chain in zip(chain_draws, chains, strict=True)
        ]
    if not has_mixed(r_hat, ess):
        raise FitError(f"refinement did not mix (R-hat {r_hat:.2f}, ESS {ess:.0f})")
    diagnostics = {"max_r_hat": r_hat, "min_ess": ess, "chains": CHAINS}
    return thin_draws(effects, draw_count), thin_draws(log_scales, draw_count), diagnostics
