"""The precinct model: binomial regressions of small units' results on their composition."""

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Precincts
from mrp_warehouse.elections.correction import FOLD_COUNT
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.likelihoods import inverse_logit

MIN_UNITS_PER_COEFFICIENT = 3


def predict_precinct_votes(
    model: Precincts,
    values: pl.DataFrame,
    shares: pl.DataFrame,
    draw_count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each area's eligible population, and draws of its voters and first party's votes.

    An area is predicted from regressions on the units outside its fold, so never from its own
    result.

    Args:
        model: The study's `precincts`.
        values: One row for each unit and numeric variable.
        shares: Each unit's share in each area.
        draw_count: The number of draws.
        rng: The source of the coefficients' draws.
    """
    keys = values["own_key"].unique().sort()

    def read_column(name: str) -> np.ndarray:
        numbers = keys.to_frame().join(
            values.filter(variable_name=name), on="own_key", how="left", maintain_order="left"
        )["numeric_value"]
        is_invalid = ~(numbers >= 0).fill_null(False)
        if is_invalid.any():
            raise InputError(
                f"The units '{model.units}' have no number from 0 up in '{name}' "
                f"for {format_values(keys.filter(is_invalid))}."
            )
        return numbers.to_numpy()

    first_votes, second_votes = (
        sum(map(read_column, names), np.zeros(len(keys))) for names in model.votes.values()
    )
    eligible = read_column(model.eligible)
    predictors = [
        np.ones(len(keys)),
        *(read_column(name) / np.maximum(eligible, 1) for name in model.groups),
    ]
    if model.density:
        predictors.append(np.log1p(read_column("density")))
    matrix = np.column_stack(predictors)
    # A precinct can have more voters than the census counted there.
    outcomes = [
        (np.minimum(first_votes + second_votes, eligible), eligible),
        (first_votes, first_votes + second_votes),
    ]

    shares = shares.sort("area_number", "unit_key").filter(pl.col("unit_key").is_in(keys.implode()))
    unit_indices = keys.search_sorted(shares["unit_key"]).to_numpy()
    area_indices = shares["area_number"].to_numpy()
    populations = shares["unit_share"].to_numpy() * eligible[unit_indices]
    voters, votes = np.zeros((2, area_indices.max() + 1, draw_count))
    noise = rng.standard_normal((2, matrix.shape[1], draw_count))
    for fold in np.unique(area_indices % FOLD_COUNT):
        is_in_fold = area_indices % FOLD_COUNT == fold
        is_training = ~np.isin(np.arange(len(keys)), unit_indices[is_in_fold])
        turnout, preference = (
            inverse_logit(
                matrix[unit_indices[is_in_fold]]
                @ _draw_coefficients(matrix, *outcome, is_training, outcome_noise)
            )
            for outcome, outcome_noise in zip(outcomes, noise, strict=True)
        )
        np.add.at(voters, area_indices[is_in_fold], populations[is_in_fold, None] * turnout)
        np.add.at(
            votes, area_indices[is_in_fold], populations[is_in_fold, None] * turnout * preference
        )
    return np.bincount(area_indices, populations), voters, votes


def _draw_coefficients(
    matrix: np.ndarray,
    successes: np.ndarray,
    trials: np.ndarray,
    is_training: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Fit a binomial GLM, and return its coefficients by draws, given standard normal `noise`."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    is_used = is_training & (trials > 0)
    if is_used.sum() < MIN_UNITS_PER_COEFFICIENT * matrix.shape[1]:
        raise InputError(f"The precinct model has only {is_used.sum()} units to learn from.")
    # Precincts vary far more than binomially, so the covariance is scaled by Pearson's statistic.
    fitted = GLM(
        successes[is_used] / trials[is_used],
        matrix[is_used],
        Binomial(),
        var_weights=trials[is_used],
    ).fit(scale="X2")
    variances, eigenvectors = np.linalg.eigh(fitted.cov_params())
    return (
        fitted.params[:, None]
        + (eigenvectors * np.sqrt(np.maximum(variances, 0))) @ eigenvectors.T @ noise
    )
