"""Score each contest with priors that were chosen without its year's results.

Each prior is tried at FACTORS times its default, with the others at theirs. For each year, every
prior takes the factor with the best score in the other years' contests.
"""

from dataclasses import fields, replace

import numpy as np
import polars as pl

from backtest.contests import Contest
from backtest.scoring import Forecast, score_tables
from mrp_warehouse.elections.swing import forecast_swing
from mrp_warehouse.elections.swing_priors import SwingPriors, TermPrior

FACTORS = (2 / 3, 3 / 2)
DRAW_COUNT = 400
Parameter = tuple[str, ...]


def list_parameters() -> list[Parameter]:
    """Return the path of every prior that is above 0."""
    parameters: list[Parameter] = []
    for field in fields(SwingPriors):
        if isinstance(field.default, TermPrior):
            names = ["change_sd", "standing_sd"]
            parameters += [(field.name, name) for name in names if getattr(field.default, name)]
        else:
            parameters.append((field.name,))
    return parameters


def scale_priors(factors: dict[Parameter, float]) -> SwingPriors:
    priors = SwingPriors()
    for (name, *inner), factor in factors.items():
        value = getattr(priors, name)
        if inner:
            value = replace(value, **{inner[0]: getattr(value, inner[0]) * factor})
        else:
            value *= factor
        priors = replace(priors, **{name: value})
    return replace(priors, recall_weight=min(priors.recall_weight, 1.0))


def repeat_forecast(forecast: Forecast, priors: SwingPriors) -> pl.DataFrame:
    """Return the forecast's table under other `priors`, with each row's CRPS."""
    table = forecast.table
    shares = forecast_swing(forecast.data, priors, draw_count=DRAW_COUNT).shares
    draws = np.sort(shares[table["party_index"].to_numpy(), table["area_index"].to_numpy()], axis=1)
    levels = (np.arange(DRAW_COUNT) + 0.5) / DRAW_COUNT
    residuals = table["actual"].to_numpy()[:, None] - draws
    lower, upper = np.quantile(draws, [0.05, 0.95], axis=1)
    return table.with_columns(
        vote_share=draws.mean(axis=1),
        lower_90=lower,
        upper_90=upper,
        crps=2 * (residuals * (levels - (residuals < 0))).mean(axis=1),
    )


def score_left_out(forecasts: dict[Contest, list[Forecast]]) -> dict[Contest, dict[str, float]]:
    def compute_log_scores(priors: SwingPriors) -> np.ndarray:
        scores = [
            [repeat_forecast(f, priors)["crps"].mean() for f in fs] for fs in forecasts.values()
        ]
        return np.log([np.mean(contest_scores) for contest_scores in scores])

    default_scores = compute_log_scores(SwingPriors())
    log_scores = {
        parameter: {1.0: default_scores}
        | {f: compute_log_scores(scale_priors({parameter: f})) for f in FACTORS}
        for parameter in list_parameters()
    }
    results = {}
    for year in dict.fromkeys(contest.year for contest in forecasts):
        is_training = np.array([contest.year != year for contest in forecasts])
        factors = {
            parameter: min(scores, key=lambda factor, scores=scores: scores[factor] @ is_training)
            for parameter, scores in log_scores.items()
        }
        print(f"Without {year}:", {".".join(p): round(f, 2) for p, f in factors.items() if f != 1})
        for contest in (contest for contest in forecasts if contest.year == year):
            priors = scale_priors(factors)
            results[contest] = score_tables(
                [repeat_forecast(f, priors) for f in forecasts[contest]]
            )
    return results
