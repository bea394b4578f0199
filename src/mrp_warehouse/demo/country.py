"""Simulate a country. A state is a sequence of blocks, partitioned into districts and ZIP codes.

The true model differs from the fitted one. It has interactions, local effects, and a trait (youth)
that makes people both more liberal and less likely to respond, which only the weights adjust for.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, softmax

from mrp_warehouse.publishing.locations import get_project_directory

SEXES = ("male", "female")
RACES = ("white", "black", "hispanic", "asian", "other")
EDUCATIONS = ("no_diploma", "high_school", "some_college", "bachelor", "graduate")
# The level index of each variable in each of the 50 demographic cells.
SEX, RACE, EDUCATION = np.indices((2, 5, 5)).reshape(3, -1)
CITIZEN_SHARE = np.array([0.98, 0.95, 0.68, 0.72, 0.93])[RACE]
YOUNG_SHARE = 0.35
ADULTS_PER_SEAT = 490_000
# The Census Bureau's code for the district of a non-voting delegate.
DC_DISTRICT = 98
# The seats of the 2010 apportionment; other states have one.
SEATS = {
    "AL": 7, "AZ": 9, "AR": 4, "CA": 53, "CO": 7, "CT": 5, "FL": 27, "GA": 14, "HI": 2, "ID": 2,
    "IL": 18, "IN": 9, "IA": 4, "KS": 4, "KY": 6, "LA": 6, "ME": 2, "MD": 8, "MA": 9, "MI": 14,
    "MN": 8, "MS": 4, "MO": 8, "NE": 3, "NV": 4, "NH": 2, "NJ": 12, "NM": 3, "NY": 27, "NC": 13,
    "OH": 16, "OK": 5, "OR": 5, "PA": 18, "RI": 2, "SC": 7, "TN": 9, "TX": 36, "UT": 4, "VA": 11,
    "WA": 10, "WV": 3, "WI": 8,
}  # fmt: skip
# Each outcome's baseline logit, and how strongly conservatism raises it.
ISSUE_COEFFICIENTS = {
    "same_sex_marriage_ban": (0.0, 1.0),
    "abortion_limits": (-0.3, 0.9),
    "environment_first": (0.2, -0.7),
    "minimum_wage": (1.1, -0.6),
    "private_social_security": (-0.1, 0.5),
    "stem_cell_funding": (0.6, -0.8),
}
VOTE_COEFFICIENTS = (-0.15, -1.3)
# How much more conservative a Republican is than a Democrat of the same cell and block.
PARTY_GAP = 1.6
# The shares of past voters who chose the opposite major party, and a third party.
SWITCHER_SHARE = 0.06
OTHER_PARTY_SHARE = 0.04


@dataclass(frozen=True)
class Country:
    """The simulated population, and the true parameters of its opinions and votes."""

    states: pl.DataFrame
    blocks: pl.DataFrame
    adults: np.ndarray
    """Blocks by cells of SEX, RACE and EDUCATION."""
    logits: dict[str, np.ndarray]
    """For each issue, `turnout` and `vote`: blocks by cells, for people who are not young."""
    youth_effects: dict[str, float]

    def compute_logits(
        self, outcome: str, logits: Any, is_young: Any, is_democrat: Any
    ) -> np.ndarray:
        """Add the effects of youth and party to `logits`, taken from `self.logits[outcome]`."""
        party_effect = (
            ISSUE_COEFFICIENTS[outcome][1] * PARTY_GAP * (0.5 - is_democrat)
            if outcome in ISSUE_COEFFICIENTS
            else 0
        )
        return logits + is_young * self.youth_effects[outcome] + party_effect

    def count_positive(self, population: np.ndarray, *outcomes: str) -> np.ndarray:
        """Return the expected number of people in each block who are positive on all `outcomes`.

        Args:
            population: Counts of blocks by cells, like `adults`.
        """
        total = np.zeros(len(population))
        for is_young, is_democrat in product([True, False], repeat=2):
            probabilities = {
                name: expit(self.compute_logits(name, self.logits[name], is_young, is_democrat))
                for name in ("vote", *outcomes)
            }
            share = YOUNG_SHARE if is_young else 1 - YOUNG_SHARE
            share *= probabilities["vote"] if is_democrat else 1 - probabilities["vote"]
            factors = [is_democrat if name == "vote" else probabilities[name] for name in outcomes]
            total += (population * share * math.prod(factors)).sum(axis=1)
        return total


def simulate_country(rng: np.random.Generator, postal_codes: tuple[str, ...] = ()) -> Country:
    """Return a country of the states in `postal_codes`, or by default of every state and DC."""
    states = pl.read_csv(get_project_directory() / "seeds" / "us_states.csv", infer_schema=False)
    states = states.filter(
        pl.col("postal").is_in(postal_codes) if postal_codes else pl.col("is_territory") == "false"
    )
    region = states["region"].rank("dense").to_numpy() - 1
    religiosity = rng.normal(0, 0.7, states.height) + np.array([0, -0.9, 0.9, -0.2])[region]
    unionization = rng.normal(0, 0.8, states.height) - 0.5 * religiosity
    states = states.with_columns(
        share_evangelical=expit(0.7 * religiosity - 1.6).round(4),
        share_union=expit(0.4 * unionization - 2.1).round(4),
    )
    blocks = pl.concat(
        _simulate_state_blocks(state_index, fips, postal, rng)
        for state_index, (fips, postal) in enumerate(states["fips", "postal"].rows())
    )
    state_indices = blocks["state_number"].to_numpy()

    def draw_smooth_field(bandwidth: float = 8) -> np.ndarray:
        """Return spatially correlated noise with unit variance, one value for each block."""
        smoothed = gaussian_filter1d(rng.normal(size=blocks.height), bandwidth)
        return smoothed / smoothed.std()

    urban = draw_smooth_field(12)
    wealth = draw_smooth_field()
    military = draw_smooth_field()
    schooling = 0.6 * wealth + 0.4 * urban
    race_logits = [
        0 * urban,
        0.5 * urban + draw_smooth_field() - 2.2,
        0.4 * urban + draw_smooth_field(20) - 1.9,
    ]
    race_shares = softmax(np.column_stack([*race_logits, 0.6 * urban - 3, 0 * urban - 3.2]), axis=1)
    education_logits = np.log([0.12, 0.28, 0.29, 0.19, 0.12]) + np.outer(
        [0.05, -0.2, -0.4, 0.3, 0], np.arange(5)
    )
    education = softmax(education_logits + 0.2 * schooling[:, None, None] * np.arange(5), axis=2)
    cell_shares = (
        race_shares[:, RACE] * education[:, RACE, EDUCATION] * np.array([0.485, 0.515])[SEX]
    )
    adults = (blocks["size"].to_numpy()[:, None] * cell_shares).round()
    couples = 0.6 * urban + 0.8 * draw_smooth_field()
    blocks = blocks.with_columns(
        adults=adults.sum(axis=1),
        share_urban=expit(1.3 + 1.6 * urban),
        land_area=adults.sum(axis=1) / np.exp(6 + 1.3 * urban),
        median_income=np.exp(10.95 + 0.22 * wealth + 0.06 * urban),
        share_veteran=expit(0.25 * military - 0.15 * urban - 2.4),
        share_same_sex_couples=expit(0.4 * couples - 4.9),
    )

    block_effect = (
        -0.22 * urban
        + 0.05 * military
        - 0.12 * couples
        + (0.22 * religiosity - 0.06 * unionization)[state_indices]
    )
    cell_effect = np.array([0.3, -0.7, -0.3, -0.25, 0])[RACE] + np.array([0.12, -0.12])[SEX]
    cell_effect -= 0.14 * (EDUCATION - 2) * np.where(RACE == 0, 1.4, 0.3)
    conservatism = block_effect[:, None] + cell_effect + 0.08 * np.outer(wealth, RACE == 0)
    logits = {}
    youth_effects = {"turnout": -0.7}
    for name, (baseline, slope) in {**ISSUE_COEFFICIENTS, "vote": VOTE_COEFFICIENTS}.items():
        local_effect = (0.1 if name in ISSUE_COEFFICIENTS else 0.2) * draw_smooth_field(4)
        local_effect += rng.normal(0, 0.08, states.height)[state_indices]
        # On issues, party mediates much of the effect of a group's ideology.
        ideology = conservatism * (0.6 if name in ISSUE_COEFFICIENTS else 1)
        logits[name] = (
            baseline + slope * ideology + local_effect[:, None] + rng.normal(0, 0.15, 5)[RACE]
        )
        youth_effects[name] = -0.5 * slope
    turnout_effect = (
        0.45 * (EDUCATION - 2) + np.array([0.1, 0.1, -0.5, -0.6, -0.3])[RACE] + 0.15 * SEX
    )
    logits["turnout"] = (
        0.75
        + turnout_effect
        + (0.1 * wealth + rng.normal(0, 0.2, states.height)[state_indices])[:, None]
    )
    return Country(states, blocks, adults, logits, youth_effects)


def _simulate_state_blocks(
    state_index: int, fips: str, postal: str, rng: np.random.Generator
) -> pl.DataFrame:
    """Return a state's blocks, with their districts, ZIP codes and numbers of adults."""
    seats = SEATS.get(postal, 1)
    senator_count = min(30 + seats, 60) + (seats > 2)
    block_count = max(50 * seats, 5 * senator_count)
    block_indices = np.arange(block_count)
    if seats > 1:
        districts = block_indices * seats // block_count + 1
    else:
        districts = np.full(block_count, DC_DISTRICT if postal == "DC" else 0)
    senate_districts = block_indices * senator_count // block_count + 1
    zip_offsets = np.cumsum(rng.random(block_count) < 0.22)
    return pl.DataFrame(
        {
            "state_number": state_index,
            "state": fips,
            "postal": postal,
            "cd": [f"{district:02}" for district in districts],
            "sldu": [f"{district:03}" for district in senate_districts],
            "zip": [f"{1000 * (state_index + 1) + offset:05}" for offset in zip_offsets],
            "size": ADULTS_PER_SEAT * seats * rng.dirichlet(np.full(block_count, 30)),
        }
    )
