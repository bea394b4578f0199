"""Draw a modelled variable's error in the areas that have no result of their own.

Surveys differ less between areas than elections do. The error is therefore a stretch of the
modelled logits about their parent group's mean, an error of that mean, and one of each area.
"""

import numpy as np

from mrp_warehouse.poststratification.calibration import safe_logit

MIN_KNOWN_AREAS = 20
MIN_KNOWN_GROUPS = 4
# Used where too few areas have results to learn from. The area's sd is in logits.
DEFAULT_STRETCH_SD = 0.3
DEFAULT_AREA_SD = 0.15
SLOPE_RIDGE_PENALTY = 0.1
# An estimated area variance is at least this fraction of the residual variance.
MIN_AREA_VARIANCE_FRACTION = 0.1


def draw_area_errors(
    logits: np.ndarray, known_shares: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the logits to add, as areas by draws.

    Args:
        logits: The model's uncalibrated logits, as areas by draws.
        known_shares: Each area's result, or NaN.
        groups: Each area's parent group, or -1.
        rng: The source of the errors.
    """
    is_contested = (known_shares > 0) & (known_shares < 1)
    modelled = logits.mean(axis=1, dtype=float)
    groups = groups + 1

    def average_by_group(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values * mask) / np.maximum(np.bincount(groups, mask), 1)

    def centre_known(values: np.ndarray) -> np.ndarray:
        return (values - average_by_group(values, is_contested)[groups])[is_contested]

    noise = rng.standard_normal((len(groups) + groups.max() + 1, logits.shape[1]))
    noise -= noise.mean(axis=1, keepdims=True)
    area_noise, group_noise = noise[: len(groups)], noise[len(groups) :]
    deviations = (modelled - average_by_group(modelled, np.ones(len(groups)))[groups])[:, None]
    if is_contested.sum() < MIN_KNOWN_AREAS:
        errors = DEFAULT_STRETCH_SD * group_noise[0] * deviations + DEFAULT_AREA_SD * area_noise
        return errors.astype(np.float32)

    residuals = np.where(is_contested, safe_logit(known_shares) - modelled, 0)
    predictor = centre_known(modelled)
    response = centre_known(residuals)
    slope = predictor @ response / (predictor @ predictor + SLOPE_RIDGE_PENALTY)
    counts = np.bincount(groups, is_contested)
    degrees_of_freedom = max(len(response) - (counts > 0).sum() - 1, 1)
    variance = ((response - slope * predictor) ** 2).sum() / degrees_of_freedom
    posterior_variance = logits[is_contested].var(axis=1).mean()
    area_variance = max(variance - posterior_variance, MIN_AREA_VARIANCE_FRACTION * variance)

    stretches = slope * deviations
    group_means = average_by_group(residuals - stretches[:, 0], is_contested)
    observed = group_means[counts > 0]
    group_variance = observed.var(ddof=1) if len(observed) >= MIN_KNOWN_GROUPS else variance
    weights = group_variance / (group_variance + variance / np.maximum(counts, 1e-12) + 1e-12)
    group_means = observed.mean() + weights * (group_means - observed.mean())
    group_sds = np.sqrt(group_variance * (1 - weights))
    group_errors = group_means[:, None] + group_sds[:, None] * group_noise
    errors = stretches + group_errors[groups] + np.sqrt(area_variance) * area_noise
    return errors.astype(np.float32)
