"""Simulate an electorate and a poll of it, with the flaws of real polls.

Response depends on education and past vote. Some switchers recall today's choice, and some
non-voters claim to have voted. Graduates' gaps vary by area, and one state changes suddenly.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, softmax

STATE_COUNT, AREAS_PER_STATE = 6, 10
VOTES = np.array(["dem", "rep", "none"])
MAX_SWITCHER_RECALL_RATE, MAX_OVERREPORT_RATE = 0.5, 0.15
SWITCHER_LEAN = 0.45
GAP_SD, JUMP_SIZE = 0.4, 0.8


@dataclass(frozen=True)
class Population:
    """One row for each area, education, age, past vote and current choice."""

    cells: pl.DataFrame
    rng: np.random.Generator

    def draw_effects(self, sd: float, *columns: str) -> np.ndarray:
        """Return a normal effect for each cell, shared by those with the same `columns`."""
        codes = self.cells.select(pl.struct(columns).rank("dense")).to_series().to_numpy()
        return self.rng.normal(0, sd, codes.max() + 1)[codes]

    def get_mask(self, **levels: object) -> np.ndarray:
        return self.cells.select(pl.all_horizontal(pl.col(k) == v for k, v in levels.items()))[
            :, 0
        ].to_numpy()

    def draw_opinion(self, has_gaps: bool) -> np.ndarray:
        """Return each cell's logit of a partisan opinion."""
        past_side = 1.0 * self.get_mask(vote="dem") - self.get_mask(vote="rep")
        current_side = 2.0 * self.get_mask(choice="D") - 1
        return (
            self.rng.normal(0, 0.4)
            + self.rng.uniform(0.2, 1) * 0.5 * (past_side + current_side)
            + self.rng.normal(0, 0.1) * self.cells["urban"].to_numpy()
            + self.draw_effects(0.25, "educ")
            + self.draw_effects(0.2, "age")
            + self.draw_effects(0.15, "state")
            + self.draw_effects(0.2, "area")
            + self.draw_effects(GAP_SD * has_gaps, "area") * (self.get_mask(educ="degree") - 0.4)
        )


def simulate_population(seed: int) -> Population:
    """Return cells with their `count`, their `turnout` and their `response_rate`."""
    rng = np.random.default_rng(seed)
    area_count = STATE_COUNT * AREAS_PER_STATE
    area, degree, age, vote, choice = np.indices((area_count, 2, 3, 3, 2)).reshape(5, -1)
    state, urban = area // AREAS_PER_STATE, rng.normal(size=area_count)[area]
    degree_share = rng.uniform(0.2, 0.55, area_count)[area]
    count = rng.uniform(40_000, 60_000, area_count)[area]
    count *= np.where(degree, degree_share, 1 - degree_share)
    count *= rng.dirichlet([20, 25, 20], area_count)[area, age]

    lean = 0.3 * urban + rng.normal(0, 0.35, area_count)[area] + 0.5 * degree - 0.2 * age
    abstention = 0.9 - 0.6 * degree - 0.3 * age + rng.normal(0, 0.2, area_count)[area]
    vote_shares = softmax([lean / 2, -lean / 2, abstention], axis=0)
    count *= vote_shares[vote, np.arange(len(vote))]
    swing = rng.normal(0, 0.4) + rng.normal(0, 0.15, STATE_COUNT)[state]
    swing += rng.normal(0, 0.2, area_count)[area] + rng.normal(0, 0.2) * degree
    # Switchers follow their area. Otherwise every area would move a quarter of the way to an even
    # split, where real swings are nearly uniform.
    swing += SWITCHER_LEAN * lean
    democratic_share = expit(np.array([2.2, -2.2, 0])[vote] + swing)
    count *= np.where(choice == 0, democratic_share, 1 - democratic_share)

    partisan_response = rng.normal(0, 0.15)
    response_logits = np.array([partisan_response, 0, -rng.uniform(0, 0.8)])
    cells = pl.DataFrame(
        {
            "area": [f"d{index:02}" for index in area],
            "state": [f"s{index}" for index in state],
            "urban": urban,
            "educ": np.array(["no_degree", "degree"])[degree],
            "age": np.array(["young", "middle", "old"])[age],
            "vote": VOTES[vote],
            "choice": np.array(["D", "R"])[choice],
            "count": count,
            "turnout": expit(np.where(vote == 2, -1.5, 2.0) + 0.3 * degree),
            "response_rate": np.exp(0.8 * degree + response_logits[vote]),
        }
    )
    return Population(cells, rng)


def draw_respondents(population: Population, size: int) -> tuple[np.ndarray, pl.DataFrame]:
    """Return each respondent's cell index, and their demographics and recalled vote."""
    cells, rng = population.cells, population.rng
    rates = (cells["count"] * cells["response_rate"]).to_numpy()
    indices = rng.choice(cells.height, size, p=rates / rates.sum())
    respondents = cells[indices]
    recall_rates = np.where(
        respondents["vote"] == "none",
        rng.uniform(0, MAX_OVERREPORT_RATE),
        rng.uniform(0, MAX_SWITCHER_RECALL_RATE),
    )
    current_party = np.where(respondents["choice"] == "D", "dem", "rep")
    recalled = np.where(rng.random(size) < recall_rates, current_party, respondents["vote"])
    return indices, respondents.select("area", "educ", "age", "choice", vote=pl.Series(recalled))


def draw_trend(population: Population, period_count: int, has_jump: bool) -> np.ndarray:
    """Return periods by cells: no change, or a jump in one state from a random period on."""
    rng = population.rng
    is_after = np.arange(period_count) >= rng.integers(1, period_count)
    is_in_state = population.get_mask(state=f"s{rng.integers(STATE_COUNT)}")
    return has_jump * rng.choice([-JUMP_SIZE, JUMP_SIZE]) * np.outer(is_after, is_in_state)
