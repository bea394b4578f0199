"""Regress the residuals of areas with known results on predictors, and correct the estimates.

Each area is corrected by a regression that excludes its own result: its whole state is held out or,
with too few states, its fold of areas.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mrp_warehouse.elections.nonsampling_error import MIN_GROUP_COUNT, MIN_KNOWN_COUNT, SPREAD_SD
from mrp_warehouse.poststratification.calibration import safe_logit

FOLD_COUNT = 10
# Shrinks the correction towards 0, as one more area with a residual of 0 would.
RIDGE_PENALTY = 1.0


def assign_folds(is_known: np.ndarray, group_indices: np.ndarray) -> np.ndarray:
    """Return each area's fold. Fold -1 has no known results, and is trained on all other folds."""
    known_groups = np.unique(group_indices[is_known])
    if len(known_groups) >= MIN_GROUP_COUNT:
        return np.where(np.isin(group_indices, known_groups), group_indices + 1, -1)
    return np.where(is_known, np.cumsum(is_known) % FOLD_COUNT, -1)


def estimate_stretch(estimates: np.ndarray, results: np.ndarray, voters: np.ndarray) -> float:
    """Return the slope of actual on estimated logits, less 1, shrunk by its standard error.

    Surveys understate the differences between areas, and the `results` of groups of areas measure
    by how much. All arguments are by group.
    """
    is_known = (results > 0) & (results < 1) & (voters > 0)
    if is_known.sum() < MIN_KNOWN_COUNT:
        return 0.0
    # A small group's estimate is also shrunk by its small sample, so it gets little weight.
    weights = (voters * results * (1 - results))[is_known]
    weights /= weights.sum()
    estimated_logits = safe_logit(estimates[is_known])
    residuals = safe_logit(results[is_known]) - estimated_logits
    residuals = residuals - weights @ residuals
    deviations = estimated_logits - weights @ estimated_logits
    logit_variance = weights @ deviations**2 + 1e-12
    slope = weights @ (deviations * residuals) / logit_variance
    slope_variance = (
        (weights * deviations * (residuals - slope * deviations)) ** 2
    ).sum() / logit_variance**2
    return float(
        np.clip(slope * SPREAD_SD**2 / (SPREAD_SD**2 + slope_variance), -SPREAD_SD, 2 * SPREAD_SD)
    )


@dataclass(frozen=True)
class Correction:
    """The data of the correction's regression, by area. Estimates and results are in logits."""

    estimates: np.ndarray
    results: np.ndarray
    """NaN where unknown."""
    covariates: np.ndarray
    """Areas by covariates."""
    past: np.ndarray
    """Areas by past results, with NaN where an area lacks one."""
    unit: np.ndarray
    """Predictors are centred in these groups: the calibration units, whose totals are known."""
    weights: np.ndarray
    is_applied: bool = True

    def iter_missingness_patterns(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a mask of the areas with each set of past results, and that set's predictors.

        Predictors are NaN in areas that lack some of the set. A set that too few known areas have
        is replaced by the empty one.
        """
        has_past = ~np.isnan(self.past)
        for pattern in np.unique(has_past, axis=0):
            has_pattern = (has_past == pattern).all(axis=1)
            is_usable = has_past[:, pattern].all(axis=1) & ~np.isnan(self.results)
            is_learnable = is_usable.sum() >= MIN_KNOWN_COUNT
            yield has_pattern, self._build_predictors(pattern & is_learnable)

    def fit_coefficients(self, predictors: np.ndarray, is_training: np.ndarray) -> np.ndarray:
        """Return the ridge coefficients of the residuals, or zeros unless `is_applied`."""
        is_used = is_training & ~np.isnan(self.results) & ~np.isnan(predictors).any(axis=1)
        if not self.is_applied:
            return np.zeros(predictors.shape[1])
        # Weight for accuracy in shares: near 0 or 1, a large logit residual is few points.
        weights = 1 / np.cosh(self.estimates[is_used] / 2) ** 2
        weighted = predictors[is_used].T * weights
        penalty = RIDGE_PENALTY * np.diag(np.append(1, np.nanvar(predictors[:, 1:], axis=0) + 1e-9))
        return np.linalg.solve(
            weighted @ predictors[is_used] + penalty,
            weighted @ (self.results - self.estimates)[is_used],
        )

    def compute_held_out_residuals(
        self, predictors: np.ndarray, folds: np.ndarray, is_training: np.ndarray
    ) -> np.ndarray:
        """Return each training area's residual with its own fold held out too, and NaN
        elsewhere."""
        residuals = np.full(len(folds), np.nan)
        for fold_index in np.unique(folds[is_training & (folds >= 0)]):
            is_in_fold = folds == fold_index
            corrected = self.estimates[is_in_fold] + predictors[is_in_fold] @ self.fit_coefficients(
                predictors, is_training & ~is_in_fold
            )
            residuals[is_in_fold] = self.results[is_in_fold] - corrected
        return residuals

    def _build_predictors(self, pattern: np.ndarray) -> np.ndarray:
        """Return an intercept, the estimate, the past results less it, and the covariates."""
        columns = np.column_stack(
            [self.estimates, self.past[:, pattern] - self.estimates[:, None], self.covariates]
        )
        has_all = ~np.isnan(columns).any(axis=1)
        weights = self.weights * has_all
        with np.errstate(invalid="ignore"):
            means = [
                np.bincount(self.unit, np.nan_to_num(column) * weights)
                / np.bincount(self.unit, weights)
                for column in columns.T
            ]
        return np.column_stack([np.ones(len(columns)), columns - np.array(means).T[self.unit]])
