"""Correct posterior vote shares, add nonsampling error, and recalibrate them to known results."""

from dataclasses import dataclass

import numpy as np

from mrp_warehouse.config.elections import Errors
from mrp_warehouse.elections.correction import Correction, assign_folds
from mrp_warehouse.elections.nonsampling_error import MIN_KNOWN_COUNT, ErrorSizes, Noise
from mrp_warehouse.inference.grouping import factorize_keys
from mrp_warehouse.inference.likelihoods import inverse_logit
from mrp_warehouse.poststratification.calibration import build_sum_matrix, solve_shifts


@dataclass(frozen=True)
class Stage:
    """One stage of the choice among parties; with two parties, the only one."""

    logits: np.ndarray
    """Areas by posterior draws."""
    reaching: np.ndarray
    """The voters who reach this stage, by areas, and by draws or the same in all."""
    group: np.ndarray
    """Each area's parent group."""
    unit: np.ndarray
    """Each area's calibration unit."""
    targets: np.ndarray
    """Each calibration unit's known share, or NaN."""


def forecast_stage(
    stage: Stage,
    noise: Noise,
    defaults: ErrorSizes,
    overrides: Errors,
    correction: Correction | None,
) -> tuple[np.ndarray, ErrorSizes]:
    """Return shares (areas by draws) and the error sizes of a typical area with no known result.

    The error sizes are `defaults`, or estimated from the residuals of `correction`. The study's
    `overrides` take precedence over both.
    """
    all_areas = np.arange(len(stage.logits))
    if correction is None:
        sizes = defaults.apply_overrides(overrides)
        logits = noise.add_to_logits(stage.logits, sizes, all_areas)
        return _recalibrate(stage, logits, all_areas), sizes

    folds = assign_folds(~np.isnan(correction.results), stage.group)
    patterns = sorted(correction.iter_missingness_patterns(), key=lambda pattern: pattern[0].sum())
    deviations = stage.logits - correction.estimates[:, None].astype(np.float32)
    variances = deviations.var(axis=1)
    shares = np.empty_like(stage.logits)
    for fold in np.unique(folds)[::-1]:
        is_in_fold = folds == fold
        is_training = (folds != fold) | (folds < 0)
        # Recalibration couples the areas of a unit, so all are recomputed without this fold.
        is_coupled = np.isin(stage.unit, stage.unit[is_in_fold]) & ~np.isnan(
            stage.targets[stage.unit]
        )
        area_indices = np.flatnonzero(is_in_fold | is_coupled)
        logits = np.empty((len(area_indices), stage.logits.shape[1]), dtype=np.float32)
        for has_pattern, predictors in patterns:
            pattern_areas = area_indices[has_pattern[area_indices]]
            slopes = correction.fit_coefficients(predictors, is_training)
            # The estimate's net coefficient, which scales its posterior deviations.
            net_slope = (
                1 + slopes[1] - slopes[2 : len(slopes) - correction.covariates.shape[1]].sum()
            )
            residuals = correction.compute_held_out_residuals(predictors, folds, is_training)
            sizes = defaults
            has_residual = ~np.isnan(residuals)
            if has_residual.sum() >= MIN_KNOWN_COUNT / 2:
                sizes = defaults.estimate_from_residuals(
                    residuals[has_residual],
                    stage.group[has_residual],
                    net_slope**2 * variances[has_residual],
                )
            sizes = sizes.apply_overrides(overrides)
            means = correction.estimates[pattern_areas] + predictors[pattern_areas] @ slopes
            corrected = (
                means[:, None].astype(np.float32)
                + np.float32(net_slope) * deviations[pattern_areas]
            )
            logits[has_pattern[area_indices]] = noise.add_to_logits(corrected, sizes, pattern_areas)
        shares[is_in_fold] = _recalibrate(stage, logits, area_indices)[is_in_fold[area_indices]]
    return shares, sizes


def _recalibrate(stage: Stage, logits: np.ndarray, area_indices: np.ndarray) -> np.ndarray:
    """Return the shares of `area_indices`, with each draw shifted to its unit's known result."""
    units, unit_indices = factorize_keys(stage.unit[area_indices])
    sum_matrix = build_sum_matrix(unit_indices, np.ones(len(area_indices)))
    reaching = stage.reaching[area_indices]

    def compute_shares(shifts: np.ndarray) -> np.ndarray:
        return inverse_logit(logits + shifts[unit_indices].astype(np.float32))

    totals = sum_matrix @ reaching
    shifts = solve_shifts(
        lambda trial: sum_matrix @ (compute_shares(trial) * reaching) / totals,
        stage.targets[units],
        logits.shape[1],
    )
    return compute_shares(shifts)
