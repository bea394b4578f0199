"""Score a built study's forecast of a contest, beside its rivals. Errors are in points."""

import os
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from backtest.contests import Contest
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.elections.ballots import load_swing_data
from mrp_warehouse.elections.swing_data import SwingData
from mrp_warehouse.publishing.querying import open_private_database

ACTUAL = pl.col("actual")


@dataclass(frozen=True)
class Forecast:
    """One geography of a contest."""

    data: SwingData
    table: pl.DataFrame
    """For each scored area and party: its indices, the result, the forecast and the rivals."""


def compute_survey_swings(data: SwingData) -> np.ndarray:
    """Return each party's weighted share of the survey, less its respondents' areas' baseline."""
    swings = []
    for party, is_contested in enumerate(data.baseline.is_contesting):
        weights = data.rows.weights * (data.membership @ is_contested)
        baseline = (
            data.rows.weights @ data.membership @ (data.baseline.shares[party] * is_contested)
        )
        swings.append((weights @ (data.chosen_parties == party) - baseline) / weights.sum())
    return np.array(swings)


def load_forecasts(contest: Contest, output_directory: Path) -> list[Forecast]:
    """Return the contest's forecasts from the build in `output_directory`."""
    forecasts = []
    with (
        open_private_database(output_directory) as connection,
        patch.dict(os.environ, MRP_OUT=str(output_directory)),
    ):
        fits = FitInputs(
            connection.table("int_fit_inputs"), connection.table("int_geography_inputs")
        )
        estimator = fits.build_estimator(
            *map(connection.table, ["stg_study__plan", "fit_posteriors"])
        )
        [election] = [
            each for each in estimator.plan.study.elections if each.name == contest.election
        ]
        estimates = connection.table("election_estimates").pl().filter(election=election.name)
        for geography in [contest.geography] if contest.geography else election.past:
            data = load_swing_data(estimator, election, geography, fits.load_cells, fits.surveys)
            area_ids = (
                fits.geographies.areas.get_ids(geography).to_frame().with_row_index("area_index")
            )
            parties = pl.DataFrame({"party": data.preference.answers}).with_row_index("party_index")
            table = (
                estimates.filter(geography=geography)
                .join(contest.read_results(), on=["area_id", "party"])
                .join(area_ids, on="area_id")
                .join(parties, on="party")
            )
            indices = table["party_index"].to_numpy(), table["area_index"].to_numpy()
            table = table.with_columns(
                baseline=data.baseline.shares[indices],
                survey_swing=compute_survey_swings(data)[indices[0]],
            ).filter(data.baseline.is_contesting[indices])
            forecasts.append(Forecast(data, table))
    return forecasts


def measure_error(share: pl.Expr) -> pl.Expr:
    return 100 * (share - ACTUAL).abs().mean()


def score_tables(tables: list[pl.DataFrame]) -> dict[str, float]:
    """Return the mean over `tables` of each figure. Each party of a table counts equally."""
    baseline = pl.col("baseline")
    figures = {
        "error": measure_error(pl.col("vote_share")),
        "no_change": measure_error(baseline),
        "survey_swing": measure_error(baseline + pl.col("survey_swing")),
        "true_swing": measure_error(baseline + (ACTUAL - baseline).mean()),
        "coverage": ACTUAL.is_between("lower_90", "upper_90").mean(),
        "bias": 100 * (pl.col("vote_share") - ACTUAL).mean(),
    }
    scores = pl.concat(table.group_by("party").agg(**figures) for table in tables).drop("party")
    area_count = sum(table["area_id"].n_unique() for table in tables)
    return {"areas": area_count, **scores.mean().row(0, named=True)}
