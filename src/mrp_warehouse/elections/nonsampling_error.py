"""Nonsampling error: errors of surveys and frames that the posterior omits, in logits.

docs/elections.md gives the source of each default.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from mrp_warehouse.config.elections import EarlierForecast, Errors
from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.known_results import compute_known_shares
from mrp_warehouse.estimation.tables.areas import AreaTables

NATIONAL_SD = 0.10
GROUP_SD = 0.15
# The sd of the factor that scales all areas' deviations from their group's mean.
SPREAD_SD = 0.30
# AREA_SD applies at REFERENCE_POPULATION. Smaller areas deviate more from their predictions.
AREA_SD = 0.13
REFERENCE_POPULATION = 500_000
POPULATION_EXPONENT = -0.35
MAX_AREA_SD = 0.5
AREA_DEGREES_OF_FREEDOM = 5
MIN_INFORMATIVE_SHARE = 0.05
MIN_GROUP_COUNT = 4
MIN_KNOWN_COUNT = 10
# An estimated area variance is at least this fraction of the residual variance.
MIN_AREA_VARIANCE_FRACTION = 0.05


@dataclass(frozen=True)
class ErrorSizes:
    """The sd of each error component, in logits. `area` has one value for each area."""

    national: float
    group: float
    spread: float
    area: np.ndarray
    stretch: float = 0.0
    """The known fraction by which deviations from a group's mean must be enlarged."""
    included_national: float = 0.0
    """The part of `national` that the draws already hold."""
    includes_area: bool = False
    """Whether the draws already hold `area`."""

    @classmethod
    def from_populations(cls, populations: np.ndarray) -> "ErrorSizes":
        """Return the default sizes for areas with these `populations`."""
        sds = AREA_SD * (populations / REFERENCE_POPULATION) ** POPULATION_EXPONENT
        return cls(NATIONAL_SD, GROUP_SD, SPREAD_SD, np.minimum(sds, MAX_AREA_SD))

    def apply_stretch(self, stretch: float) -> "ErrorSizes":
        """Return a copy with a known `stretch`, which halves the `spread` error unless it is 0."""
        return replace(self, stretch=stretch, spread=self.spread / 2) if stretch else self

    def condition_on_respondents(self, respondents: np.ndarray) -> "ErrorSizes":
        """Return a copy with each area's sd reduced by the information in its `respondents`.

        One respondent contributes a Fisher information of at most 1/4.
        """
        return replace(self, area=self.area / np.sqrt(1 + self.area**2 * respondents / 4))

    def estimate_from_forecast(
        self, residuals: np.ndarray, group_indices: np.ndarray
    ) -> "ErrorSizes":
        """Return sizes estimated from an earlier forecast's `residuals` (parties by areas).

        The national variance is the average of the squared mean residual and the current national
        variance, so each counts as one observation.
        """
        masked_residuals = np.ma.masked_invalid(residuals)
        means = masked_residuals.mean(axis=1, keepdims=True)
        party_indices, area_indices = np.nonzero(~np.isnan(residuals))
        has_groups = len(np.unique(group_indices)) >= MIN_GROUP_COUNT
        party_groups = party_indices * (group_indices.max() + 2) + group_indices[area_indices]
        if not has_groups:
            party_groups = np.zeros_like(party_groups)
        sizes = self.estimate_from_residuals(
            (masked_residuals - means).compressed(), party_groups, np.zeros(1)
        )
        national = np.sqrt((self.national**2 + (means**2).mean()) / 2)
        return replace(sizes, national=float(national))

    def estimate_from_residuals(
        self, residuals: np.ndarray, group_indices: np.ndarray, posterior_variances: np.ndarray
    ) -> "ErrorSizes":
        """Return sizes estimated from held-out `residuals`, less the `posterior_variances`.

        One election does not identify the national error, so that is unchanged. With too few
        groups, the group error is unchanged too, and all residual variance is attributed to areas.
        """
        _, group_indices, group_sizes = np.unique(
            group_indices, return_inverse=True, return_counts=True
        )
        total_variance = np.mean(residuals**2)
        within_variance = total_variance
        between_variance = self.group**2
        if len(group_sizes) >= MIN_GROUP_COUNT and len(residuals) > len(group_sizes):
            means = np.bincount(group_indices, residuals) / group_sizes
            within_variance = ((residuals - means[group_indices]) ** 2).sum() / (
                len(residuals) - len(group_sizes)
            )
            between_variance = max(total_variance - within_variance, 0)
        area_sd = np.sqrt(
            max(
                within_variance - posterior_variances.mean(),
                MIN_AREA_VARIANCE_FRACTION * within_variance,
            )
        )
        return ErrorSizes(
            self.national, float(np.sqrt(between_variance)), 0.0, np.full(len(self.area), area_sd)
        )

    def apply_overrides(self, overrides: Errors) -> "ErrorSizes":
        """Return a copy with the sizes that the study sets in `overrides`."""
        return replace(
            self,
            national=self.national if overrides.national is None else overrides.national,
            group=self.group if overrides.group is None else overrides.group,
            spread=self.spread if overrides.spread is None else overrides.spread,
            area=self.area if overrides.area is None else np.full(len(self.area), overrides.area),
        )


def compute_forecast_residuals(
    areas: AreaTables, geography: str, earlier: EarlierForecast, parties: list[str]
) -> np.ndarray:
    """Return the `earlier` results less their forecast, in logits, as parties by areas.

    A residual is NaN where a share is within MIN_INFORMATIVE_SHARE of 0 or 1.
    """
    shares = np.array(
        [compute_known_shares(areas, geography, source, parties) for _, source in earlier]
    )
    shares = np.where(abs(shares - 0.5) < 0.5 - MIN_INFORMATIVE_SHARE, shares, np.nan)
    forecast, results = logit(shares[:, : len(parties) if len(parties) > 2 else 1])
    area_count = (~np.isnan(results - forecast)).any(axis=0).sum()
    if area_count < MIN_KNOWN_COUNT:
        raise InputError(
            f"{earlier.forecast.location} and {earlier.results.location} have {area_count} "
            f"contested areas of '{geography}' in common; learning needs {MIN_KNOWN_COUNT}."
        )
    return results - forecast


class Noise:
    """Standardised errors, drawn once, so that all areas of a draw share its national error."""

    def __init__(
        self,
        logits: np.ndarray,
        group_indices: np.ndarray,
        is_contested: np.ndarray,
        election_rng: np.random.Generator,
        geography_rng: np.random.Generator,
        group_rngs: Sequence[np.random.Generator] = (),
    ) -> None:
        """Draw the errors.

        Args:
            logits: Areas by posterior draws.
            group_indices: Each area's parent group, or -1.
            is_contested: Whether each area counts towards its group's mean logit.
            election_rng: The source of the national and spread errors.
            geography_rng: The source of the area errors and, by default, of the group errors.
            group_rngs: One for each group, so that two plans have the same error in a group.
        """
        draw_count = logits.shape[1]
        mean_logits = logits.mean(axis=1)
        group_indices = group_indices + 1
        group_means = np.bincount(group_indices, mean_logits * is_contested) / np.maximum(
            np.bincount(group_indices, is_contested), 1
        )
        self._deviations = (is_contested * (mean_logits - group_means[group_indices])).astype(
            np.float32
        )[:, None]

        def add_antithetic_draws(half: np.ndarray) -> np.ndarray:
            return np.hstack([half, -half])[:, :draw_count].astype(np.float32)

        pair_count = (draw_count + 1) // 2
        self._national, self._spread = add_antithetic_draws(
            election_rng.standard_normal((2, pair_count))
        )
        group_draws = geography_rng.standard_normal((group_indices.max() + 1, pair_count))
        for index, rng in enumerate(group_rngs, 1):
            group_draws[index] = rng.standard_normal(pair_count)
        self._group = add_antithetic_draws(group_draws)[group_indices]
        t_draws = geography_rng.standard_t(
            AREA_DEGREES_OF_FREEDOM, (len(group_indices), pair_count)
        )
        self._area = add_antithetic_draws(t_draws * np.sqrt(1 - 2 / AREA_DEGREES_OF_FREEDOM))

    def add_to_logits(
        self, logits: np.ndarray, sizes: ErrorSizes, area_indices: np.ndarray
    ) -> np.ndarray:
        """Return the `logits` of `area_indices` (areas by draws) with errors of `sizes` added.

        Noise shrinks a mean share towards 0.5, so the logits are scaled up to preserve it.
        """
        area_sds = sizes.area[area_indices, None].astype(np.float32)
        if sizes.includes_area:
            area_sds = np.zeros_like(area_sds)
        national_sd = max(sizes.national**2 - sizes.included_national**2, 0) ** 0.5
        spread_sds = sizes.spread * self._deviations[area_indices]
        variance = national_sd**2 + sizes.group**2 + spread_sds**2 + area_sds**2
        noise = national_sd * self._national + sizes.group * self._group[area_indices]
        noise += spread_sds * self._spread + area_sds * self._area[area_indices]
        logits = logits + np.float32(sizes.stretch) * self._deviations[area_indices]
        return logits * np.sqrt(1 + np.float32(np.pi / 8) * variance) + noise
