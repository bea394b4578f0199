"""The posterior of change, against dense Gaussian conditioning and numerical integration."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from scipy.stats import norm

from mrp_warehouse.elections.change_posterior import (
    AreaTerm,
    Observations,
    SharedTerms,
    sample_change,
)


def test_sample_change_matches_gaussian_conditioning_at_fixed_scales():
    rng = np.random.default_rng(1)
    area_count, cell_count = 12, 30
    membership = np.zeros((cell_count, area_count))
    for row in membership:
        row[rng.choice(area_count, 2, replace=False)] = [0.7, 0.3]
    covariates = np.column_stack([np.ones(cell_count), membership @ rng.normal(size=area_count)])
    responses = rng.normal(0.05, 0.05, cell_count)
    sizes = rng.uniform(200, 2000, cell_count)
    change_sds, standing_sds = np.array([0.1, 0.03]), np.array([0.05, 0.1])
    area_sds = 0.08 * np.linspace(0.5, 2, area_count)

    draws = sample_change(
        Observations(0.5 + responses / 4, sizes, np.zeros(cell_count)),
        SharedTerms(
            sparse.csr_array(covariates),
            np.eye(2),
            standing_sds,
            change_sds,
            np.zeros(2, int),
            np.zeros(1),
        ),
        AreaTerm(sparse.csr_array(membership), 0.06, area_sds, np.ones(1), np.zeros(1)),
        draw_count=20_000,
        seed=1,
    )

    matrix = np.hstack([covariates, membership])
    change_prior = np.diag(np.append(change_sds, area_sds) ** 2)
    standing_prior = np.diag(np.append(standing_sds, [0.06] * area_count) ** 2)
    data_covariance = matrix @ (change_prior + standing_prior) @ matrix.T + np.diag(4 / sizes)
    gain = change_prior @ matrix.T @ np.linalg.inv(data_covariance)
    expected_covariance = change_prior - gain @ matrix @ change_prior
    expected_sds = np.sqrt(expected_covariance.diagonal())
    actual = np.vstack([draws.shared, draws.area * area_sds[:, None]])
    assert actual.mean(axis=1) == pytest.approx(gain @ responses, abs=5e-4)
    scale = np.outer(expected_sds, expected_sds)
    assert np.cov(actual) / scale == pytest.approx(expected_covariance / scale, abs=0.05)


@pytest.mark.parametrize("observed", [0.05, 0.2, -0.6])
def test_sample_change_matches_quadrature_over_a_learned_scale(observed):
    one = sparse.csr_array(np.ones((1, 1)))
    size, standing_sd, median, log_sd = 4000, 0.06, 0.08, 0.8
    draws = sample_change(
        Observations(np.array([expit(observed)]), np.array([size]), np.zeros(1)),
        SharedTerms(
            one,
            np.eye(1),
            np.array([standing_sd]),
            np.array([median]),
            np.zeros(1, int),
            np.array([log_sd]),
        ),
        AreaTerm(one, 0.0, np.ones(1), np.zeros(1), np.zeros(1)),
        draw_count=4000,
        seed=1,
    )

    scores = np.linspace(-6, 6, 2001)
    change_variances = (median * np.exp(log_sd * scores)) ** 2
    variances = change_variances + standing_sd**2 + 1 / (size * expit(observed) * expit(-observed))
    weights = norm.pdf(scores) * norm.pdf(observed, scale=np.sqrt(variances))
    expected = observed * np.average(change_variances / variances, weights=weights)
    assert draws.shared.mean() == pytest.approx(expected, abs=0.003)
