"""The sparse linear algebra, against dense NumPy."""

import numpy as np
import polars as pl
import pytest

from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.inference.engines.fast.precision import CholeskyFactor, SchurComplement, Sparsity
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.inference.survey_data import LOCATION, SHARE, SurveyData


@pytest.mark.parametrize(
    "formula",
    [
        "x + (1 | g) + (1 + x | area) + (1 | state:g)",
        "0 + (1 | area)",
        "x + (1 | g)",
        "s(x) + rw(area, by = g) + rw(state)",
        "x + (1 | area:g) + (1 | state:g)",
    ],
)
@pytest.mark.parametrize("dense_speed", [0, 1e9], ids=["sparse", "dense border"])
def test_mean_determinant_and_variances_match_dense_algebra(formula, dense_speed, monkeypatch):
    monkeypatch.setattr("mrp_warehouse.inference.engines.fast.precision.DENSE_SPEED", dense_speed)
    rng = np.random.default_rng(0)
    area = np.repeat(np.arange(300), 3) // 2 + rng.integers(0, 6, 900)
    membership = pl.DataFrame(
        {
            LOCATION: np.repeat(np.arange(300), 3),
            SHARE: rng.dirichlet(np.ones(3), 300).ravel(),
            "area": area,
            "state": area // 8,
            "x": np.sin(area),
        }
    )
    rows = pl.DataFrame({LOCATION: rng.integers(0, 300, 2000), "g": rng.integers(0, 4, 2000)})
    survey = SurveyData(rows, *np.ones((3, 2000)), np.zeros(2000, int), membership)
    cells = Regression.from_formula(parse_formula(formula), survey, Settings()).cells
    sparsity = Sparsity(cells.design, cells.matrix)
    matrix, root = sparsity.matrix.toarray(), sparsity.prior_root.toarray()
    weights, diagonal = rng.random(len(matrix)), rng.random(len(root)) + 0.1
    right = rng.normal(size=matrix.shape[1])

    products = sparsity.compute_cross_products(weights, right)
    leading = SchurComplement(sparsity, products, diagonal)
    factor = CholeskyFactor(sparsity, leading, diagonal)
    of_effects, of_rows = sparsity.compute_variances(factor)

    precision = (matrix.T * weights) @ matrix + (root.T * diagonal) @ root
    covariance = np.linalg.inv(precision)
    assert factor.compute_mean() == pytest.approx(covariance @ right)
    assert 2 * factor.log_determinant == pytest.approx(np.linalg.slogdet(precision)[1])
    assert of_effects == pytest.approx(((root @ covariance) * root).sum(axis=1))
    assert of_rows == pytest.approx(((matrix @ covariance) * matrix).sum(axis=1))
    assert factor.solve_upper(factor.solve_lower(np.eye(len(right)))) == pytest.approx(
        covariance, abs=1e-10
    )
