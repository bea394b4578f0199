"""Integrate over the group scales by adaptive importance sampling.

The scale of a factor with few levels is far from normal, even in logs. So each log scale is first
profiled along its own axis and mapped to a normal score. In those scores the posterior is close to
a multivariate normal, and a few hundred points are worth a hundred or more exact draws.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtri, softmax

from mrp_warehouse.inference.engines.fast.approximation import Approximation

SCORE_KNOTS = np.linspace(-3.0, 3.0, 25)
MAX_LOG_DENSITY_DROP = 8.0
LOG_SCALE_RANGE = (-16.0, 9.0)
SMALL_GROUP_SIZE = 60
PROPOSAL_INFLATION = 1.1
MAX_BATCHES = 8
# The largest term's scale is rounded to a grid with this step in sds, so that points share the
# leading Schur complement.
LEADING_GRID_STEP = 0.3


class _Profile:
    """One log scale's log density, with the other scales at their mode.

    A Gaussian likelihood identifies a variance even from groups of one, and a binomial one doesn't.
    So where groups are small the surrogate is overconfident about their scale, and is corrected.
    """

    def __init__(self, approximation: Approximation, scale_index: int) -> None:
        surrogate, mode = approximation.surrogate, approximation.log_scales
        group_size = surrogate.problem.likelihood.trials.sum() / max(
            surrogate.level_counts[scale_index], 1
        )

        def evaluate_profile(log_scale: float) -> tuple[float, float, float]:
            point = np.where(np.arange(len(mode)) == scale_index, log_scale, mode)
            factor = surrogate.factorize(point)
            remainder = (
                surrogate.compute_remainder_evidence(factor)
                if group_size < SMALL_GROUP_SIZE
                else 0.0
            )
            return log_scale, surrogate.compute_log_density(point, factor) + remainder, remainder

        evaluated = [evaluate_profile(mode[scale_index])]
        for direction in (-1, 1):
            position, log_density, _ = peak = evaluated[0]
            step = 1.2 / np.sqrt(approximation.scale_information[scale_index, scale_index])
            while log_density > peak[1] - MAX_LOG_DENSITY_DROP and is_in_range(np.array(position)):
                evaluated.append(evaluate_profile(position + direction * step))
                position, log_density, _ = evaluated[-1]
                # The prior cuts off the right tail; the left tail is long and linear.
                step *= 1.6 if direction < 0 else 1.0
        self._positions, self._log_densities, self._remainders = np.array(sorted(evaluated)).T

    def compute_quantiles(self) -> np.ndarray:
        """Return the log scale's quantiles at the normal scores `SCORE_KNOTS`."""
        positions, log_densities = self._positions, self._log_densities
        # The signed root of the drop is nearly linear, so a spline through it can't overshoot.
        roots = np.sign(positions - positions[log_densities.argmax()]) * np.sqrt(
            log_densities.max() - log_densities
        )
        grid = np.linspace(positions[0], positions[-1], 400)
        density = np.exp(-np.minimum(CubicSpline(positions, roots)(grid) ** 2, 25))
        cumulative = (np.cumsum(density) - density / 2) / density.sum()
        return np.interp(SCORE_KNOTS, ndtri(cumulative), grid) + 1e-6 * SCORE_KNOTS

    def compute_correction(self, log_scales: np.ndarray) -> np.ndarray:
        """Return the interpolated correction to the surrogate's log density at `log_scales`."""
        if not self._remainders.any():
            return np.zeros(len(log_scales))
        # The correction is close to quadratic in the variance.
        curve = CubicSpline(np.exp(2 * self._positions), self._remainders - self._remainders[0])
        return curve(np.exp(2 * np.clip(log_scales, self._positions[0], self._positions[-1])))


class ScoreMap:
    """A piecewise linear map from normal scores to log scales, one for each scale."""

    def __init__(self, approximation: Approximation) -> None:
        count = len(approximation.log_scales)
        self._profiles = [_Profile(approximation, scale) for scale in range(count)]
        self._knots = np.array([profile.compute_quantiles() for profile in self._profiles])
        self._slopes = np.diff(self._knots) / np.diff(SCORE_KNOTS)

    def to_log_scales(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log scales for `scores` (scales in the last axis), and the log Jacobian."""
        segments = np.searchsorted(SCORE_KNOTS[1:-1], scores)
        scale_indices = np.arange(scores.shape[-1])
        slopes = self._slopes[scale_indices, segments]
        log_scales = self._knots[scale_indices, segments] + slopes * (
            scores - SCORE_KNOTS[segments]
        )
        return log_scales, np.log(slopes).sum(axis=-1)

    def compute_corrections(self, points: np.ndarray) -> np.ndarray:
        """Return the correction to the surrogate's log density at each row of log scales."""
        pairs = zip(self._profiles, points.T, strict=True)
        return np.sum([profile.compute_correction(values) for profile, values in pairs], axis=0)


@dataclass(frozen=True)
class ScaleSample:
    """An importance sample of the scales: normal scores (points by scales) and their weights."""

    score_map: ScoreMap
    scores: np.ndarray
    weights: np.ndarray

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def resample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return how often each point is selected in `count` draws of systematic resampling."""
        positions = (rng.random() + np.arange(count)) / count
        indices = np.searchsorted(np.cumsum(self.weights)[:-1], positions)
        return np.bincount(indices, minlength=len(self.weights))


def is_in_range(log_scales: np.ndarray) -> bool:
    """Return whether all `log_scales` lie strictly within `LOG_SCALE_RANGE`."""
    return bool(LOG_SCALE_RANGE[0] < log_scales.min() and log_scales.max() < LOG_SCALE_RANGE[1])


def sample_scales(
    approximation: Approximation, target_ess: int, rng: np.random.Generator
) -> ScaleSample:
    """Return an importance sample of the scales, of effective size `target_ess` if possible.

    Each batch comes from a proposal fitted to all earlier ones (Cornuet and others 2012).
    """
    surrogate = approximation.surrogate
    score_map = ScoreMap(approximation)
    root_information = np.sqrt(approximation.scale_information.diagonal())
    proposal_mean = np.zeros(len(root_information))
    covariance = np.linalg.inv(
        approximation.scale_information / np.outer(root_information, root_information)
    )
    proposals = []
    scores = np.zeros((0, len(root_information)))
    log_targets = np.zeros(0)
    for _ in range(MAX_BATCHES):
        cholesky_factor = PROPOSAL_INFLATION * np.linalg.cholesky(covariance)
        proposals.append((proposal_mean, cholesky_factor))
        batch = (
            proposal_mean
            + _draw_stratified_normals(3 * target_ess // 2, len(root_information), rng)
            @ cholesky_factor.T
        )
        for leading in surrogate.leading_scales:
            step = (
                LEADING_GRID_STEP
                * len(surrogate.leading_scales)
                * np.sqrt(covariance[leading, leading])
            )
            batch[:, leading] = proposal_mean[leading] + step * np.round(
                (batch[:, leading] - proposal_mean[leading]) / step
            )
            batch = batch[batch[:, leading].argsort(kind="stable")]
        points, log_jacobians = score_map.to_log_scales(batch)
        densities = [
            surrogate.compute_log_density(point) if is_in_range(point) else -np.inf
            for point in points
        ]
        scores = np.vstack([scores, batch])
        log_targets = np.concatenate(
            [log_targets, log_jacobians + score_map.compute_corrections(points) + densities]
        )
        log_proposal = np.logaddexp.reduce(
            [_compute_normal_log_density(scores, *proposal) for proposal in proposals]
        )
        sample = ScaleSample(score_map, scores, softmax(log_targets - log_proposal))
        if sample.effective_size >= target_ess:
            break
        # Few effective points say little about the shape, so move only part of the way.
        adaptation_rate = sample.effective_size / (
            sample.effective_size + 2 * len(root_information)
        )
        sample_mean = sample.weights @ scores
        sample_covariance = (sample.weights * (scores - sample_mean).T) @ (scores - sample_mean)
        proposal_mean = proposal_mean + adaptation_rate * (sample_mean - proposal_mean)
        covariance = covariance + adaptation_rate * (sample_covariance - covariance)
    return sample


def _draw_stratified_normals(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    strata = rng.random((count, dimensions)).argsort(axis=0)
    return ndtri((strata + rng.uniform(1e-9, 1 - 1e-9, strata.shape)) / count)


def _compute_normal_log_density(
    points: np.ndarray, mean: np.ndarray, cholesky_factor: np.ndarray
) -> np.ndarray:
    whitened = np.linalg.solve(cholesky_factor, (points - mean).T)
    return -0.5 * (whitened**2).sum(axis=0) - np.log(cholesky_factor.diagonal()).sum()
