"""Sample respondents from the simulated country, and code them as real surveys do."""

import numpy as np
import polars as pl
from scipy.special import expit

from mrp_warehouse.demo.country import (
    CITIZEN_SHARE,
    DC_DISTRICT,
    EDUCATION,
    EDUCATIONS,
    ISSUE_COEFFICIENTS,
    OTHER_PARTY_SHARE,
    RACE,
    RACES,
    SEX,
    SEXES,
    SWITCHER_SHARE,
    YOUNG_SHARE,
    Country,
)

YOUNG_RESPONSE_RATE = 0.6
OVER_REPORTING_RATE = 0.25
UNDISCLOSED_RATE = 0.03
UNKNOWN_ZIP_RATE = 0.01
MISSING_ANSWER_RATE = 0.02
DEMOCRAT_FIRST_RATE = 0.9
CPS_NONRESPONSE_RATE = 0.1
PAST_VOTES = ("did_not_vote", "undisclosed", "other", "democratic", "republican")
UNKNOWN_ZIP = "00501"


def sample_respondents(
    country: Country, size: int, rng: np.random.Generator, logit_shift: float = 0.0
) -> pl.DataFrame:
    """Return `size` respondents with their true answers. The young and less educated respond less.

    Args:
        logit_shift: Added to the logit of every issue, as this survey's period effect.
    """
    response_rates = (0.6 + 0.2 * EDUCATION) * np.where(RACE == 0, 1, 0.75)
    sampling_weights = (country.adults * response_rates).ravel()
    block, cell = np.divmod(
        rng.choice(len(sampling_weights), size, p=sampling_weights / sampling_weights.sum()),
        len(RACE),
    )
    young_weight = YOUNG_SHARE * YOUNG_RESPONSE_RATE
    is_young = rng.random(size) < young_weight / (young_weight + 1 - YOUNG_SHARE)

    def draw_answers(name: str, is_democrat: np.ndarray | bool) -> np.ndarray:
        logits = country.compute_logits(
            name, country.logits[name][block, cell], is_young, is_democrat
        )
        if name in ISSUE_COEFFICIENTS:
            logits = logits + logit_shift
        return rng.random(size) < expit(logits)

    answers = {"vote": draw_answers("vote", False)}
    answers |= {
        name: draw_answers(name, answers["vote"]) for name in [*ISSUE_COEFFICIENTS, "turnout"]
    }
    is_citizen = rng.random(size) < CITIZEN_SHARE[cell]
    past_vote = np.select(
        [
            ~(answers["turnout"] & is_citizen),
            rng.random(size) < UNDISCLOSED_RATE,
            rng.random(size) < OTHER_PARTY_SHARE,
            answers["vote"] ^ (rng.random(size) < SWITCHER_SHARE),
        ],
        [0, 1, 2, 3],
        4,
    )
    weight = 1 / (response_rates[cell] * np.where(is_young, YOUNG_RESPONSE_RATE, 1))
    zips = country.blocks["zip"][block].scatter(
        np.flatnonzero(rng.random(size) < UNKNOWN_ZIP_RATE), UNKNOWN_ZIP
    )
    return country.blocks["state", "postal", "cd"][block].with_columns(
        zips,
        number=np.arange(size) + 100_001,
        sex=SEX[cell],
        race=RACE[cell],
        education=EDUCATION[cell],
        is_citizen=is_citizen,
        past_vote=past_vote,
        weight=(weight / weight.mean() * rng.lognormal(0, 0.15, size)).round(4),
        **answers,
    )


def format_labelled_survey(
    respondents: pl.DataFrame, issues: list[str], rng: np.random.Generator
) -> pl.DataFrame:
    """Return `respondents` as a survey whose levels and answers are text labels."""
    return respondents.select(
        pl.col("number").alias("respondent"),
        pl.col("postal").alias("state"),
        "zip",
        _recode_levels("sex", SEXES),
        _recode_levels("race", [*RACES[:3], "other", "other"]),
        _recode_levels("education", EDUCATIONS),
        _recode_levels("past_vote", PAST_VOTES).alias("vote_2016"),
        "weight",
        *(
            _code_answers(respondents, name, "Favor", "Oppose", "Don't know", rng)
            for name in issues
        ),
    )


def format_ces_survey(
    respondents: pl.DataFrame, year: int, issues: list[str], rng: np.random.Generator
) -> pl.DataFrame:
    """Return `respondents` with the columns and codes of the Cooperative Election Study."""
    prefix = f"CC{year % 100}"
    has_voted = pl.col("turnout") & pl.col("is_citizen")
    is_democrat_first = pl.Series(rng.random(respondents.height) < DEMOCRAT_FIRST_RATE)
    if year == 2018:
        past_vote = _recode_levels("past_vote", [4, 5, 3, 2, 1]).alias("CC18_317")
    else:
        past_vote = _recode_levels("past_vote", [7, 9, 6, 1, 2]).alias("presvote16post")
    party_names = {True: "Democratic", False: "Republican"}
    return respondents.select(
        pl.col("number").alias("caseid"),
        pl.col("weight").alias("commonweight"),
        pl.col("state").cast(int).alias("inputstate"),
        pl.col("zip").alias("lookupzip"),
        pl.col("cd").cast(int).mod(DC_DISTRICT).clip(lower_bound=1).alias("cdid116"),
        _recode_levels("sex", [1, 2]).alias("gender"),
        _recode_levels("race", [1, 2, 3, 4, 6]),
        _recode_levels("education", [1, 2, 3, 5, 6]).alias("educ"),
        *(
            _code_answers(respondents, name, "1", "2", None, rng).alias(
                f"{prefix}_33{list(ISSUE_COEFFICIENTS).index(name)}"
            )
            for name in issues
        ),
        past_vote,
        pl.when(has_voted).then(4).alias(f"CL_{year}gvm"),
        pl.when(has_voted).then((pl.col("vote") != is_democrat_first) + 1).alias(f"{prefix}_412"),
        is_democrat_first.replace_strict(party_names).alias("HouseCand1Party_post"),
        (~is_democrat_first).replace_strict(party_names).alias("HouseCand2Party_post"),
    )


def format_cps_survey(
    respondents: pl.DataFrame, year: int, rng: np.random.Generator
) -> pl.DataFrame:
    """Return `respondents` as the CPS voting supplement, in which turnout is over-reported."""
    claims_vote = respondents["turnout"] | pl.Series(
        rng.random(respondents.height) < OVER_REPORTING_RATE
    )
    reported_turnout = np.where(
        rng.random(respondents.height) < CPS_NONRESPONSE_RATE, -9, 2 - claims_vote.cast(int)
    )
    return respondents.select(
        pl.lit(year).alias("HRYEAR4"),
        pl.col("state").cast(int).alias("GESTFIPS"),
        _recode_levels("sex", [1, 2]).alias("PESEX"),
        _recode_levels("education", [35, 39, 40, 43, 44]).alias("PEEDUCA"),
        _recode_levels("race", [1, 2, 1, 4, 3]).alias("PTDTRACE"),
        _recode_levels("race", [2, 2, 1, 2, 2]).alias("PEHSPNON"),
        (pl.col("weight") * 3e7).cast(int).alias("PWSSWGT"),
        pl.when("is_citizen").then(pl.Series(reported_turnout)).otherwise(-1).alias("PES1"),
    )


def _recode_levels(column: str, codes: tuple[str, ...] | list[str] | list[int]) -> pl.Expr:
    return pl.col(column).replace_strict(dict(enumerate(codes)))


def _code_answers(
    respondents: pl.DataFrame,
    issue: str,
    yes_code: str,
    no_code: str,
    missing_code: str | None,
    rng: np.random.Generator,
) -> pl.Series:
    answers = respondents[issue].replace_strict({True: yes_code, False: no_code})
    return answers.scatter(
        np.flatnonzero(rng.random(respondents.height) < MISSING_ANSWER_RATE), missing_code
    )
