"""A two-parameter item response model, whose latent score has the multilevel model as its mean.

A respondent's score is Normal(eta, 1), and item j is answered yes with probability
invlogit(slope_j * score + intercept_j). Integrating the score out leaves a smooth likelihood in
eta, which the ordinary engines take. The items are estimated in turn with the regression, by
marginal maximum likelihood (Bock and Aitkin 1981) under weak normal priors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial
from pydantic import BaseModel
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

from mrp_warehouse.inference.grouping import factorize_keys
from mrp_warehouse.inference.likelihoods import Polynomial

SCORE_GRID = np.linspace(-9, 9, 73)
POLYNOMIAL_DEGREE = 12
PRIOR_SD = 2.5
BIN_WIDTH = 0.1
FINITE_DIFFERENCE_STEP = 1e-4


class Item(BaseModel):
    """One item's parameters, in units of the standardised score."""

    name: str
    discrimination: float
    discrimination_sd: float
    intercept: float
    intercept_sd: float


@dataclass(frozen=True)
class Responses:
    """The answers of a survey's rows to the items of a scale."""

    names: list[str]
    anchor: int
    """The item whose yes means a higher score."""
    patterns: np.ndarray
    """Distinct response patterns by items: 1 for yes, -1 for no, 0 for no answer."""
    pattern_of_row: np.ndarray


class ItemModel:
    """The current estimates of the items' slopes and intercepts."""

    def __init__(self, responses: Responses, weights: sparse.csr_array) -> None:
        """`weights` is cells by patterns."""
        self._responses = responses
        self._weights = weights
        self._yes = (responses.patterns == 1) * 1.0
        self._no = (responses.patterns == -1) * 1.0
        totals = weights.sum(axis=0)
        centred = responses.patterns - np.average(responses.patterns, axis=0, weights=totals)
        leading = np.linalg.eigh((centred.T * totals) @ centred)[1][:, -1]
        slopes = np.where(leading * leading[responses.anchor] < 0, -1.0, 1.0)
        self._parameters = np.concatenate([slopes, np.zeros(len(slopes))])
        self._covariance = np.eye(len(self._parameters))

    def update_parameters(self, means: np.ndarray, variance: float) -> None:
        """Refit the items, given the cavity `means` and `variance` of the cells' mean scores.

        The means get a free multiplier, without which the items and the regression would take many
        iterations to agree on the score's unit.
        """
        steps = np.round(means / BIN_WIDTH).astype(int)
        bins, bin_of_cell = factorize_keys(steps - steps.min())
        bin_midpoints = (bins + steps.min()) * BIN_WIDTH
        binning = sparse.csr_array((np.ones(len(means)), (bin_of_cell, np.arange(len(means)))))
        counts = (binning @ self._weights).tocoo()

        def compute_posterior_terms(
            parameters: np.ndarray,
        ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
            z_scores = (SCORE_GRID - parameters[-1] * bin_midpoints[:, None]) / np.sqrt(
                1 + variance
            )
            prior = softmax(-0.5 * z_scores**2, axis=1)
            likelihood = self._compute_pattern_likelihoods(parameters[:-1])
            marginal = (prior @ likelihood.T)[counts.row, counts.col] + 1e-300
            return (
                prior,
                likelihood,
                marginal,
                z_scores * bin_midpoints[:, None] / np.sqrt(1 + variance),
            )

        def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            prior, likelihood, marginal, multiplier_score = compute_posterior_terms(parameters)
            ratios = sparse.csr_array(
                (counts.data / marginal, (counts.row, counts.col)), counts.shape
            )
            expected = likelihood * (ratios.T @ prior)
            probability = expit(self._compute_logits(parameters[:-1]))
            residuals = (self._yes.T @ expected) * (1 - probability) - (
                self._no.T @ expected
            ) * probability
            multiplier_gradient = ((ratios @ likelihood) * prior * multiplier_score).sum()
            gradient = np.concatenate(
                [residuals @ SCORE_GRID, residuals.sum(axis=1), [multiplier_gradient]]
            )
            value = counts.data @ np.log(marginal) - 0.5 * parameters @ parameters / PRIOR_SD**2
            total = counts.data.sum()
            return -value / total, -(gradient - parameters / PRIOR_SD**2) / total

        options = {"gtol": 1e-6, "ftol": 1e-12}
        optimum = minimize(
            compute_loss_and_gradient,
            np.append(self._parameters, 1),
            jac=True,
            method="L-BFGS-B",
            options=options,
        ).x
        differences = [
            compute_loss_and_gradient(optimum + step)[1]
            - compute_loss_and_gradient(optimum - step)[1]
            for step in FINITE_DIFFERENCE_STEP * np.eye(len(optimum))
        ]
        hessian = np.array(differences) / (2 * FINITE_DIFFERENCE_STEP)
        self._covariance = np.linalg.inv(hessian * counts.data.sum())[:-1, :-1]
        self._parameters = optimum[:-1]
        item_count = len(self._responses.names)
        self._parameters[:item_count] *= np.sign(self._parameters[self._responses.anchor]) or 1

    def build_likelihood(self) -> Polynomial:
        """Return each cell's log likelihood as a polynomial in its mean score."""
        points = np.cos(np.linspace(0, np.pi, 4 * POLYNOMIAL_DEGREE))
        prior = softmax(-0.5 * (SCORE_GRID - Polynomial.REACH * points[:, None]) ** 2, axis=1)
        log_likelihoods = np.log(
            prior @ self._compute_pattern_likelihoods(self._parameters).T + 1e-300
        )
        by_pattern = polynomial.polyfit(points, log_likelihoods, POLYNOMIAL_DEGREE)
        return Polynomial(
            self._weights.sum(axis=1), np.ascontiguousarray((self._weights @ by_pattern.T).T)
        )

    def summarise_items(self, mean: float, sd: float) -> list[Item]:
        """Return the items' parameters for the standardised score `(score - mean) / sd`."""
        item_count = len(self._responses.names)
        transform = np.kron([[sd, 0], [mean, 1]], np.eye(item_count))
        values = transform @ self._parameters
        sds = np.sqrt(np.abs(np.diag(transform @ self._covariance @ transform.T)))
        return [
            Item(
                name=name,
                discrimination=values[j],
                discrimination_sd=sds[j],
                intercept=values[item_count + j],
                intercept_sd=sds[item_count + j],
            )
            for j, name in enumerate(self._responses.names)
        ]

    def _compute_logits(self, parameters: np.ndarray) -> np.ndarray:
        slopes, intercepts = parameters.reshape(2, -1, 1)
        return slopes * SCORE_GRID + intercepts

    def _compute_pattern_likelihoods(self, parameters: np.ndarray) -> np.ndarray:
        logits = self._compute_logits(parameters)
        return np.exp(self._yes @ log_expit(logits) + self._no @ log_expit(-logits))
