"""The posterior of real change, given a survey that measures change plus its standing error.

Every coefficient of a logistic regression is the sum of two independent normal parts: change, and
the survey's standing error. The data identify only the sum, and the priors divide it. Standing
errors have fixed scales. The scales of change differ between elections and are learned, so a
coefficient far beyond the usual standing error is attributed mostly to change.

The likelihood is linearised once. Area effects are integrated out with a sparse factorisation,
and the scales of the other terms by importance sampling.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.sparse.linalg import splu
from scipy.special import expit, ndtri, softmax

SCALE_SAMPLE_COUNT = 256
MAX_ITERATIONS = 30
MAX_STEP = 2.0
STEP_TOLERANCE = 1e-3
# The likelihood is linearised at the mode under priors that are this many times as wide.
LINEARISATION_WIDENING = 3.0
MIN_CHANGE_SD = 1e-6


@dataclass(frozen=True)
class Observations:
    """Cells of respondents."""

    means: np.ndarray
    """The adjusted share who chose the party, which may lie outside 0 to 1."""
    sizes: np.ndarray
    offsets: np.ndarray
    """The logit of the share if nothing changed and the survey had no error."""


@dataclass(frozen=True)
class SharedTerms:
    """The columns of the model matrix other than the areas', with their priors."""

    matrix: sparse.csr_array
    structure: np.ndarray
    """The prior precision matrix at unit scales: the identity, except for random walks."""
    standing_sds: np.ndarray
    change_sds: np.ndarray
    """Prior medians."""
    scale_indices: np.ndarray
    """The learned multiplier of each column's `change_sds`."""
    log_scale_sds: np.ndarray
    """The prior sd of each multiplier's logarithm; 0 fixes it."""

    def build_precision(self, sds: np.ndarray) -> np.ndarray:
        """Return the prior precision matrix, given each column's sd."""
        return self.structure / np.outer(sds, sds)


@dataclass(frozen=True)
class AreaTerm:
    """Each area's own effect. Its change has the sd `relative_sds` times one scale."""

    matrix: sparse.csr_array
    standing_sd: float
    relative_sds: np.ndarray
    scales: np.ndarray
    """The candidate values of the scale."""
    log_prior: np.ndarray
    """Of each candidate."""


@dataclass(frozen=True)
class ChangeDraws:
    """Posterior draws of the change in each coefficient."""

    shared: np.ndarray
    """Columns by draws."""
    shared_sds: np.ndarray
    """The sd of each column's change, by draws."""
    area: np.ndarray
    """Areas by draws, in units of each area's sd."""
    area_scale: float


class _ReducedModel:
    """The linearised model with the area effects integrated out, at one scale of their change."""

    def __init__(
        self,
        shared: SharedTerms,
        area: AreaTerm,
        weights: np.ndarray,
        responses: np.ndarray,
        area_scale: float,
    ) -> None:
        self.area_change_sds = np.maximum(area_scale * area.relative_sds, MIN_CHANGE_SD)
        area_sds = np.hypot(self.area_change_sds, area.standing_sd)
        weighted_areas = area.matrix.T * weights
        weighted_shared = shared.matrix.T * weights
        precision = weighted_areas @ area.matrix + sparse.diags_array(area_sds**-2)
        self._factor = splu(precision.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        cross_block = (weighted_areas @ shared.matrix).toarray()
        area_score = weighted_areas @ responses
        self._area_slopes = self._factor.solve(cross_block)
        self._area_means = self._factor.solve(area_score)
        self._shared = shared
        self._information = (weighted_shared @ shared.matrix).toarray()
        self._information -= cross_block.T @ self._area_slopes
        self._score = weighted_shared @ responses - cross_block.T @ self._area_means
        log_determinant = np.log(self._factor.U.diagonal() * area_sds**2).sum()
        self._log_constant = (area_score @ self._area_means - log_determinant) / 2

    def factorise(self, change_sds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the posterior precision's Cholesky factor, the whitened posterior mean of the
        shared coefficients, and the log marginal likelihood."""
        sds = np.hypot(change_sds, self._shared.standing_sds)
        lower = np.linalg.cholesky(self._information + self._shared.build_precision(sds))
        whitened = solve_triangular(lower, self._score, lower=True, check_finite=False)
        log_likelihood = whitened @ whitened / 2 - np.log(lower.diagonal() * sds).sum()
        return lower, whitened, self._log_constant + log_likelihood

    def draw_area_effects(self, shared_effects: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Return draws of the areas' total effects, given draws of the `shared_effects`."""
        root = self._factor.L * np.sqrt(self._factor.U.diagonal())
        deviations = self._factor.solve((root @ noise)[self._factor.perm_r])
        return self._area_means[:, None] - self._area_slopes @ shared_effects + deviations


def draw_antithetic_noise(rng: np.random.Generator, row_count: int, draw_count: int) -> np.ndarray:
    """Return standard normal draws in adjacent pairs of opposite sign."""
    half = rng.standard_normal((row_count, (draw_count + 1) // 2))
    return np.stack([half, -half], axis=2).reshape(row_count, 2 * half.shape[1])[:, :draw_count]


def sample_change(
    observations: Observations, shared: SharedTerms, area: AreaTerm, draw_count: int, seed: int
) -> ChangeDraws:
    """Return `draw_count` posterior draws of the change in every coefficient."""
    rng = np.random.default_rng(seed)
    weights, responses = _linearise(observations, shared)
    log_posterior = area.log_prior + [
        _ReducedModel(shared, area, weights, responses, scale).factorise(shared.change_sds)[2]
        for scale in area.scales
    ]
    area_scale = float(np.sqrt(softmax(log_posterior) @ area.scales**2))
    model = _ReducedModel(shared, area, weights, responses, area_scale)

    # A Latin hypercube sample from the prior of the multipliers.
    quantiles = ndtri((np.arange(SCALE_SAMPLE_COUNT) + 0.5) / SCALE_SAMPLE_COUNT)
    scores = rng.permuted(np.tile(quantiles, (len(shared.log_scale_sds), 1)), axis=1)
    multipliers = np.exp(scores * shared.log_scale_sds[:, None])
    candidates = multipliers[shared.scale_indices] * shared.change_sds[:, None]
    candidates = np.maximum(candidates, MIN_CHANGE_SD)
    probabilities = softmax([model.factorise(sds)[2] for sds in candidates.T])
    pair_count = (draw_count + 1) // 2
    positions = (rng.permutation(pair_count) + 0.5) / pair_count
    selected = np.searchsorted(np.cumsum(probabilities[:-1]), positions).repeat(2)[:draw_count]

    totals = draw_antithetic_noise(rng, len(candidates), draw_count)
    for index in np.unique(selected):
        lower, whitened, _ = model.factorise(candidates[:, index])
        columns = selected == index
        totals[:, columns] = solve_triangular(
            lower.T, whitened[:, None] + totals[:, columns], check_finite=False
        )
    change_sds = candidates[:, selected]
    shared_change = _draw_change(totals, change_sds, shared.standing_sds[:, None], rng)

    area_sds = model.area_change_sds[:, None]
    area_noise = draw_antithetic_noise(rng, len(area_sds), draw_count)
    area_totals = model.draw_area_effects(totals, area_noise)
    area_change = _draw_change(area_totals, area_sds, area.standing_sd, rng)
    return ChangeDraws(shared_change, change_sds, area_change / area_sds, area_scale)


def _draw_change(
    totals: np.ndarray,
    change_sds: np.ndarray,
    standing_sds: np.ndarray | float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return draws of the change, given draws of the sum of change and standing error."""
    fractions = change_sds**2 / (change_sds**2 + standing_sds**2)
    noise = draw_antithetic_noise(rng, *totals.shape)
    return fractions * totals + np.sqrt(fractions) * standing_sds * noise


def _linearise(observations: Observations, shared: SharedTerms) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and working responses of iteratively reweighted least squares."""
    sds = LINEARISATION_WIDENING * np.hypot(shared.change_sds, shared.standing_sds)
    prior_precision = shared.build_precision(sds)
    predictor = np.zeros(len(observations.means))
    for _ in range(MAX_ITERATIONS):
        probabilities = expit(observations.offsets + predictor)
        variances = probabilities * (1 - probabilities)
        weights = observations.sizes * variances
        responses = predictor + (observations.means - probabilities) / variances
        weighted = shared.matrix.T * weights
        precision = (weighted @ shared.matrix).toarray() + prior_precision
        step = shared.matrix @ np.linalg.solve(precision, weighted @ responses) - predictor
        if (step_size := abs(step).max()) < STEP_TOLERANCE:
            break
        predictor += step * min(1, MAX_STEP / step_size)
    return weights, responses
