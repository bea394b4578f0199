"""Likelihoods of answers given a cell's linear predictor `eta`. Cells are the last array axis.

Each likelihood holds sums over respondents, so rows collapse to cells by adding them up.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.polynomial import polynomial
from numpy.polynomial.hermite_e import hermegauss

NODES, NODE_WEIGHTS = hermegauss(5)
NODE_WEIGHTS /= NODE_WEIGHTS.sum()
# Initial predictors are shrunk towards the overall rate by this many pseudo-observations.
INITIAL_PSEUDOCOUNT = 20
MIN_CURVATURE = 1e-10


def inverse_logit(logits: np.ndarray) -> np.ndarray:
    """Return the probabilities for `logits`."""
    # NumPy's vectorised exp is several times as fast as scipy.special.expit.
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


# Terms may predict a number exactly, and a residual variance of 0 has no mode to find.
MIN_RESIDUAL_VARIANCE = 1e-4


@dataclass(frozen=True)
class Likelihood(ABC):
    """The sufficient statistics of each cell's answers."""

    trials: np.ndarray
    """Each cell's respondents, or their weights."""

    @property
    def arrays(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]

    def sum_by_cell(self, cell_of_row: np.ndarray) -> Self:
        """Return the likelihood with its rows summed into the cells `cell_of_row`."""
        sums = (
            np.apply_along_axis(lambda row: np.bincount(cell_of_row, row), -1, array)
            for array in self.arrays
        )
        return type(self)(*sums)

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the likelihood of only the rows at the indices `rows`."""
        return type(self)(*(array[..., rows] for array in self.arrays))

    def scale_by_counts(self, counts: np.ndarray) -> Self:
        """Return the likelihood with each row's statistics multiplied by `counts`."""
        return type(self)(*(array * counts for array in self.arrays))

    def guess_predictor(self) -> np.ndarray:
        """Return an initial value for each cell's linear predictor."""
        return np.zeros(len(self.trials))

    def compute_expected_derivatives(
        self, eta: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the slope and negative curvature, averaged over Normal(eta, variances)."""
        slopes, curvatures = self.compute_derivatives(eta + NODES[:, None] * np.sqrt(variances))
        return NODE_WEIGHTS @ slopes, np.maximum(
            NODE_WEIGHTS @ curvatures, MIN_CURVATURE * self.trials
        )

    def compute_slopes(self, eta: np.ndarray) -> np.ndarray:
        """Return the first derivative of each cell's log likelihood."""
        return self.compute_derivatives(eta)[0]

    @abstractmethod
    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and the negated second derivative of each cell's log likelihood."""

    @abstractmethod
    def compute_log_likelihood(self, eta: Any, backend: Any = np) -> Any:
        """Return each cell's log likelihood. `backend` is NumPy, or PyTensor for NUTS."""


@dataclass(frozen=True)
class Binomial(Likelihood):
    """Binary answers with a logit link."""

    successes: np.ndarray

    def guess_predictor(self) -> np.ndarray:
        overall = (self.successes.sum() + 0.5) / (self.trials.sum() + 1)
        shrunk = (self.successes + INITIAL_PSEUDOCOUNT * overall) / (
            self.trials + INITIAL_PSEUDOCOUNT
        )
        return np.log(shrunk / (1 - shrunk))

    def compute_slopes(self, eta: np.ndarray) -> np.ndarray:
        return self.successes - self.trials * inverse_logit(eta)

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = inverse_logit(eta)
        expected = self.trials * probability
        return self.successes - expected, expected * (1 - probability)

    def compute_log_likelihood(self, eta: Any, backend: Any = np) -> Any:
        if backend is np:
            softplus = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))
        else:
            softplus = backend.softplus(eta)
        return self.successes * eta - self.trials * softplus


@dataclass(frozen=True)
class Gaussian(Likelihood):
    """Numeric answers, at a residual sd of 1. The engines treat that sd as one more scale."""

    sums: np.ndarray
    squares: np.ndarray

    @property
    def is_constant(self) -> bool:
        return self.standardise_answers(True)[2] <= 1e-6 * abs(self.sums.sum() / self.trials.sum())

    def standardise_answers(self, centred: bool) -> tuple["Gaussian", float, float]:
        """Return the likelihood of `(answer - shift) / sd`, with `shift` and `sd`.

        `shift` is the mean answer if `centred`, and otherwise 0.
        """
        mean = self.sums.sum() / self.trials.sum()
        sd = np.sqrt(max(self.squares.sum() / self.trials.sum() - mean**2, 0))
        shift = mean if centred else 0.0
        squares = self.squares - 2 * shift * self.sums + shift**2 * self.trials
        with np.errstate(all="ignore"):
            sums = (self.sums - shift * self.trials) / sd
            squares = squares / sd**2 + MIN_RESIDUAL_VARIANCE * self.trials
        return Gaussian(self.trials, sums, squares), float(shift), float(sd)

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.sums - self.trials * eta, np.broadcast_to(self.trials, eta.shape)

    def compute_log_likelihood(self, eta: Any, backend: Any = np) -> Any:
        return (self.sums - 0.5 * self.trials * eta) * eta - 0.5 * self.squares


@dataclass(frozen=True)
class Polynomial(Likelihood):
    """Any smooth log likelihood, as a polynomial within REACH and a straight line beyond."""

    REACH = 5.0
    coefficients: np.ndarray
    """Powers of `eta / REACH`, from the constant up, by cells."""

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clipped = np.clip(eta / self.REACH, -1, 1)
        return self._evaluate_derivative(1, clipped), -self._evaluate_derivative(2, clipped)

    def compute_slopes(self, eta: np.ndarray) -> np.ndarray:
        return self._evaluate_derivative(1, np.clip(eta / self.REACH, -1, 1))

    def compute_log_likelihood(self, eta: Any, backend: Any = np) -> Any:
        clipped = backend.clip(eta / self.REACH, -1, 1)
        return self._evaluate_derivative(0, clipped) + self._evaluate_derivative(1, clipped) * (
            eta - self.REACH * clipped
        )

    def _evaluate_derivative(self, order: int, clipped: Any) -> Any:
        total = 0.0
        for coefficient in polynomial.polyder(self.coefficients, order, 1 / self.REACH)[::-1]:
            total = clipped * total + coefficient
        return total
