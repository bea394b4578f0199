"""Models with a Gaussian likelihood in each cell's linear predictor, which are solved exactly."""

import numpy as np

from mrp_warehouse.inference.engines.fast.precision import (
    CholeskyFactor,
    CrossProducts,
    SchurComplement,
    Sparsity,
)
from mrp_warehouse.inference.likelihoods import NODE_WEIGHTS, NODES
from mrp_warehouse.inference.problem import Problem


class Surrogate:
    """The model whose log likelihood is `linear_term * eta - weight * eta**2 / 2` in each cell.

    `eta` is the linear predictor. The remainder is the true log likelihood minus this one.
    """

    def __init__(
        self, problem: Problem, sparsity: Sparsity, weight: np.ndarray, linear_term: np.ndarray
    ):
        self.problem = problem
        self.sparsity = sparsity
        self.weight = weight
        self.linear_term = linear_term
        columns = sparsity.column_of_prior_row
        scale_count = len(problem.design.scales)
        self._scale_of_row = problem.scale_of_column[columns]
        self.level_counts = (
            np.bincount(problem.scale_of_column + 1, minlength=scale_count + 1)[1:] * 1.0
        )
        self._fixed_precisions = problem.prior_sds[columns] ** -2.0
        self._prior_means = problem.prior_means[sparsity.order]
        self._prior_rhs = (problem.prior_means * problem.prior_sds**-2.0)[sparsity.order]
        self._cached_complement: tuple[bytes, SchurComplement] | None = None
        self._data_rhs = sparsity.transposed @ linear_term
        self._products = sparsity.compute_cross_products(weight, self._data_rhs + self._prior_rhs)
        leading = self._scale_of_row[: sparsity.leading_rows]
        self.leading_scales = np.unique(leading[leading >= 0])
        self._cache_key_scales = self.leading_scales

    def factorize(self, log_scales: np.ndarray) -> CholeskyFactor:
        """Return the Cholesky factor of the effects' posterior precision at `log_scales`.

        Consecutive calls with the same leading scales reuse the leading Schur complement.
        """
        precisions = self._compute_prior_precisions(log_scales)
        key = log_scales[self._cache_key_scales].tobytes()
        if self._cached_complement is None or self._cached_complement[0] != key:
            self._cached_complement = (
                key,
                SchurComplement(self.sparsity, self._get_cross_products(log_scales), precisions),
            )
        return CholeskyFactor(self.sparsity, self._cached_complement[1], precisions)

    def compute_log_density(
        self, log_scales: np.ndarray, factor: CholeskyFactor | None = None
    ) -> float:
        """Return the unnormalised log posterior of `log_scales`, with effects integrated out.

        `factor` is the Cholesky factor at `log_scales`, if the caller already has it.
        """
        factor = factor or self.factorize(log_scales)
        log_evidence = 0.5 * factor.whitened_mean @ factor.whitened_mean - factor.log_determinant
        log_prior = log_scales - 0.5 * (np.exp(log_scales) / self.problem.scale_priors) ** 2
        return float(log_evidence - self.level_counts @ log_scales + log_prior.sum())

    def compute_scale_derivatives(
        self,
        factor: CholeskyFactor,
        log_scales: np.ndarray,
        means: np.ndarray,
        variances: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log density, and its curvature near the mode.

        The curvature is the average information of Gilmour, Thompson and Cullis (1995).

        Args:
            means: The posterior means of the effects.
            variances: The posterior variances of the rows of the prior's root.
        """
        squares, traces, directions = self._compute_scale_terms(log_scales, means, variances)
        prior_gradient = 1 - (np.exp(log_scales) / self.problem.scale_priors) ** 2
        whitened = factor.solve_lower(directions)
        information = 2 * (np.diag(squares + 1) - whitened.T @ whitened)
        return squares + traces - self.level_counts + prior_gradient, information

    def compute_remainders(self, eta: np.ndarray) -> np.ndarray:
        """Return each cell's true log likelihood minus this model's. Cells are the last axis."""
        return (
            self.problem.likelihood.compute_log_likelihood(eta)
            - (self.linear_term - 0.5 * self.weight * eta) * eta
        )

    def compute_remainder_gradient(self, eta: np.ndarray) -> np.ndarray:
        """Return the remainder's gradient in the effects, for each column of `eta`."""
        slopes = (
            self.problem.likelihood.compute_slopes(eta.T) - self.linear_term + self.weight * eta.T
        )
        return self.sparsity.transposed @ slopes.T

    def compute_remainder_evidence(self, factor: CholeskyFactor) -> float:
        """Return the error of the log density, as expectation propagation estimates it per cell."""
        eta = self.sparsity.matrix @ factor.compute_mean()
        sds = np.sqrt(self.sparsity.compute_variances(factor)[1])
        remainder = self.compute_remainders(eta + NODES[:, None] * sds)
        maxima = remainder.max(axis=0)
        return float((maxima + np.log(NODE_WEIGHTS @ np.exp(remainder - maxima))).sum())

    def _get_cross_products(self, log_scales: np.ndarray) -> CrossProducts:
        return self._products

    def _compute_prior_precisions(self, log_scales: np.ndarray) -> np.ndarray:
        """Return the precision of each row of the prior's root."""
        learned = np.append(np.exp(-2 * log_scales), 0)[self._scale_of_row]
        return np.where(self._scale_of_row >= 0, learned, self._fixed_precisions)

    def _compute_scale_terms(
        self, log_scales: np.ndarray, means: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each scale's sum of squared means, sum of variances and direction.

        Each is weighted by the prior precision. The direction is that precision times `means`.
        """
        root = self.sparsity.prior_root
        has_scale = self._scale_of_row[:, None] == np.arange(len(log_scales))
        weighted = has_scale * np.exp(-2 * log_scales)
        rows = root @ means
        return rows**2 @ weighted, variances @ weighted, root.T @ (weighted * rows[:, None])


class ExactGaussian(Surrogate):
    """The exact model of numeric answers, whose last scale is the residual sd."""

    def __init__(
        self, problem: Problem, sparsity: Sparsity, weight: np.ndarray, linear_term: np.ndarray
    ):
        super().__init__(problem, sparsity, weight, linear_term)
        self.level_counts = np.append(self.level_counts, weight.sum())
        self._cache_key_scales = np.append(self.leading_scales, len(self.level_counts) - 1)
        self._log_likelihood_at_zero = problem.likelihood.compute_log_likelihood(
            np.zeros(len(weight))
        ).sum()

    def compute_log_density(
        self, log_scales: np.ndarray, factor: CholeskyFactor | None = None
    ) -> float:
        return super().compute_log_density(
            log_scales, factor
        ) + self._log_likelihood_at_zero * np.exp(-2 * log_scales[-1])

    def compute_remainder_evidence(self, factor: CholeskyFactor) -> float:
        return 0.0

    def _get_cross_products(self, log_scales: np.ndarray) -> CrossProducts:
        precision = np.exp(-2 * log_scales[-1])
        scaled = CrossProducts(
            self._products.sparse_block * precision,
            self._products.off_diagonal_block * precision,
            self._products.dense_block * precision,
        )
        scaled.set_rhs(self._data_rhs * precision + self._prior_rhs)
        return scaled

    def _compute_scale_terms(
        self, log_scales: np.ndarray, means: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        squares, traces, directions = super()._compute_scale_terms(log_scales, means, variances)
        prior_precisions = self._compute_prior_precisions(log_scales)
        root = self.sparsity.prior_root
        residual_squares = (
            -2 * self.problem.likelihood.compute_log_likelihood(self.sparsity.matrix @ means).sum()
        )
        squares[-1] = residual_squares * np.exp(-2 * log_scales[-1])
        traces[-1] = len(means) - prior_precisions @ variances
        directions[:, -1] = root.T @ (-prior_precisions * (root @ (means - self._prior_means)))
        return squares, traces, directions
