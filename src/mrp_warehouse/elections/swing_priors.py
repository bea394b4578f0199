"""The priors of a forecast, in logits for a party with half the vote.

docs/elections.md gives the argument for each value. benchmarks/backtest scores them with each
election left out.
"""

from dataclasses import dataclass

import numpy as np

REFERENCE_POPULATION = 100_000
POPULATION_BOUNDS = (10_000, 1_000_000)
POPULATION_EXPONENT = -0.125
AREA_SCALE_LOG_SD = 0.2
AREA_SCALE_GRID = np.exp(AREA_SCALE_LOG_SD * np.array([-2.5, -1.25, 0, 1.25, 2.5, 4]))


@dataclass(frozen=True)
class TermPrior:
    """The prior of one term's real change and standing error."""

    change_sd: float
    """The prior median of the sd of real change."""
    standing_sd: float
    """The sd of the survey's standing error."""
    log_scale_sd: float = 0.6
    """The prior sd of the logarithm of `change_sd`."""


@dataclass(frozen=True)
class SwingPriors:
    """The priors of all terms of a forecast."""

    level: TermPrior = TermPrior(0.09, 0.05, 0.8)
    group: TermPrior = TermPrior(0.04, 0.08)
    """Of all groupings of areas together."""
    past_slope: TermPrior = TermPrior(0.05, 0.2)
    """Per logit of the baseline."""
    past_selection: TermPrior = TermPrior(0.2, 0.0, 0.0)
    """The same slope, among the areas that were chosen for polls of their own."""
    past_contrast: TermPrior = TermPrior(0.15, 0.3, 0.0)
    """Per logit of one past election's difference from the baseline."""
    composition: TermPrior = TermPrior(0.4, 0.15)
    """Per unit of one demographic level's share of the voters."""
    covariates: TermPrior = TermPrior(0.03, 0.03)
    """Of all standardised area covariates together."""
    incumbency: TermPrior = TermPrior(0.05, 0.0, 0.0)
    incumbency_mean: float = 0.05
    poll: TermPrior = TermPrior(0.0, 0.05, 0.0)
    period: TermPrior = TermPrior(0.03, 0.0, 1.0)
    targeted_standing_factor: float = 0.4
    """Multiplies the standing errors of the level, groups and areas, for polls of a single area."""
    area_standing_sd: float = 0.07
    local_area_sd: float = 0.16
    """An area's own change at REFERENCE_POPULATION, if each area has its own candidates."""
    shared_area_sd: float = 0.05
    """The same, if all areas vote on the same candidates."""
    new_party_factor: float = 3.0
    """Multiplies the sd of change in the shared terms, for a party with no past result."""
    new_candidacy_factor: float = 2.0
    """Multiplies an area's own sd, where the party has no past result."""
    recall_weight: float = 0.7
    """The fraction of a gap between recalled and real vote that is attributed to the sample."""


def compute_size_factors(populations: np.ndarray) -> np.ndarray:
    """Return each area's sd relative to one of REFERENCE_POPULATION. Small areas vary more."""
    return (populations.clip(*POPULATION_BOUNDS) / REFERENCE_POPULATION) ** POPULATION_EXPONENT


def build_scale_prior(probabilities: dict[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of scales and their log prior, for a mixture of log-normal distributions.

    Args:
        probabilities: The probability of each component, by its median.
    """
    medians = [median for median, probability in probabilities.items() if probability > 0]
    log_density = -0.5 * (np.log(AREA_SCALE_GRID) / AREA_SCALE_LOG_SD) ** 2
    log_prior = [np.log(probabilities[median]) + log_density for median in medians]
    return np.outer(medians, AREA_SCALE_GRID).ravel(), np.concatenate(log_prior)
