"""Forecasts from past results: a simulated one with a known truth, and the real House of 2018."""

import numpy as np
import polars as pl
import pytest
from backtest.contests import CONTESTS
from backtest.scoring import load_forecasts, score_tables
from building import EXAMPLES, mrpw_build, run, write_study
from scipy.special import expit, logit

AREAS, SWING = 61, 0.2
STUDY = """
name: seats
surveys:
  - {name: polls, path: "polls/{area_id}_*.csv", only: {day: {min: 2024-10-01}, status: {not: test}}}
questions:
  - {name: voted, column: vote, negative: none, other_answers: positive, geographies: []}
  - {name: vote, column: vote, positive: D, negative: R, missing: [none, Green], geographies: []}
  - {name: party, column: vote, answers: {D: D, R: R, Green: Green}, missing: none, geographies: []}
geographies:
  - {name: house, frame: {path: frame.csv}, areas: {path: areas.csv}, subgroups: age}
model: {formula: (1 | age) + (1 | area)}
elections:
  - &forecast
    name: forecast
    turnout: voted
    preference: vote
    parties: [D, R]
    unopposed: unopposed
    past: {house: [{path: areas.csv, share: past}, {path: areas.csv, share: patchy}]}
    scenarios:
      nothing: [{turnout: 0, vote: {D: 0}}, {group: {age: young}, turnout: 0, vote: {R: 0}}]
      both: {group: {age: young}, turnout: 0.1, vote: {D: 0.05}}
      east: {where: {side: east}, vote: {R: 0.03}}
  - <<: *forecast
    name: learned
    scenarios: {}
    errors: {learn_from: {house: {forecast: {path: areas.csv, share: said}, results: {path: areas.csv, share: past}}}}
  - name: three
    preference: party
    candidates: {house: {path: areas.csv, votes: {D: stands, R: stands, Green: green}}}
    past: {house: {path: areas.csv, blank_is_zero: true, votes: {D: d, R: r}}}
"""


@pytest.fixture(scope="module")
def truth():
    rng, number = np.random.default_rng(5), np.arange(AREAS)
    past = np.linspace(-1.5, 1.5, AREAS)
    return pl.DataFrame(
        {
            "area_id": [f"d{each:02}" for each in number],
            "side": np.where(number % 2, "east", "west"),
            "past": expit(past),
            "patchy": np.where(number % 3, expit(past - 0.3), 1),
            "said": expit(past + 0.4 + rng.normal(0, 0.3, AREAS)),
            "d": (1000 * expit(past)).round(),
            "r": (1000 * expit(-past)).round(),
            "stands": 1,
            "green": number % 2,
            "unopposed": ["R"] + [None] * (AREAS - 1),
            "truth": expit(past + SWING + rng.normal(0, 0.12, AREAS)),
        }
    ).with_columns(is_polled=(pl.col("truth") - 0.5).abs() < 0.1)


@pytest.fixture(scope="module")
def build(folder, truth):
    """Only close areas are polled, and the polls reach three times too many of the young."""
    rng = np.random.default_rng(6)
    (folder / "polls").mkdir()
    for area in truth.filter("is_polled").iter_rows(named=True):
        is_young = rng.random(1500) < 0.75
        # The young turn out half as much, so they are a third of the voters.
        leaning = area["truth"] + np.where(is_young, 0.2, -0.1)
        vote = np.where(rng.random(1500) < leaning, "D", "R").astype(object)
        vote[rng.random(1500) < 0.08 * area["green"]] = "Green"
        vote[rng.random(1500) > np.where(is_young, 0.4, 0.8)] = "none"
        rows = {"age": np.where(is_young, "young", "old"), "vote": vote.astype(str)}
        poll = pl.DataFrame(rows).with_columns(day=pl.lit("10/20/2024"), status=pl.lit("done"))
        ignored = poll[:300].with_columns(vote=pl.lit("R"))
        early, tests = (
            ignored.with_columns(day=pl.lit("9/30/2024")),
            ignored.with_columns(status=pl.lit("test")),
        )
        pl.concat([poll, early, tests]).write_csv(folder / f"polls/{area['area_id']}_1.csv")
    frame = truth[["area_id"]].join(
        pl.DataFrame({"age": ["young", "old"], "count": 1000}), how="cross"
    )
    study = write_study(folder, STUDY, areas_csv=truth.drop("truth"), frame_csv=frame)
    return mrpw_build(study, folder / "out").succeeded()


def forecast_of(build, truth, election="forecast"):
    found = build.table("election_estimates", election=election, party="D").join(
        truth, on="area_id"
    )
    return found.with_columns(miss=pl.col("vote_share") - pl.col("truth"))


def test_polls_of_close_areas_forecast_the_safe_ones(build, truth):
    found = forecast_of(build, truth).filter(pl.col("unopposed").is_null())
    polled, others = found.filter("is_polled"), found.filter(~pl.col("is_polled"))
    # The polls show 0.25 of a swing of 0.3 logits from the baseline, and a part is discounted.
    assert -0.02 < found["miss"].mean() < 0
    assert polled["miss"].abs().mean() < others["miss"].abs().mean() * 1.1 < 0.028
    assert np.polyfit(logit(others["past"]), logit(others["vote_share"]), 1)[0] == pytest.approx(
        1, 0.05
    )
    assert found["truth"].is_between(found["lower_90"], found["upper_90"]).mean() > 0.85
    assert polled["sd"].max() < others.filter(pl.col("past").is_between(0.3, 0.7))["sd"].min()


def test_unopposed_seats_and_absent_parties_are_certain(build, truth):
    alone = forecast_of(build, truth).row(0, named=True)
    assert (alone["vote_share"], alone["sd"], alone["win_probability"]) == (0, 0, 0)
    three = build.table("election_estimates", election="three")
    greens = three.filter(party="Green").join(truth, on="area_id")
    assert (greens.filter(green=0)["upper_90"] == 0).all()
    assert greens.filter(green=1)["vote_share"].mean() == pytest.approx(0.08, abs=0.015)
    assert three.group_by("area_id").agg(pl.sum("vote_share"))[
        "vote_share"
    ].to_numpy() == pytest.approx(1)
    assert three["turnout"].is_null().all()


def test_an_earlier_forecast_s_misses_size_the_errors(build):
    default, learned = (
        build.table("election_errors", election=each).row(0, named=True)
        for each in ("forecast", "learned")
    )
    assert learned["national_sd"] == pytest.approx(np.sqrt((0.05**2 + 0.4**2) / 2), abs=0.05)
    assert learned["area_sd"] > 1.1 * default["area_sd"]


def test_groups_add_up_to_their_area(build):
    groups = build.table("election_subgroups", election="forecast")
    share = pl.col("vote_share").dot("expected_voters") / pl.sum("expected_voters")
    summed = groups.group_by("area_id").agg(share, pl.sum("expected_voters"))
    both = summed.join(build.table("election_estimates", election="forecast"), on="area_id")
    assert both.height == AREAS
    for name in ("vote_share", "expected_voters"):
        assert both[name].to_numpy() == pytest.approx(both[f"{name}_right"].to_numpy(), 1e-4, 1e-5)
    young, old = (
        groups.filter(area_id="d28", level=each).row(0, named=True) for each in ("young", "old")
    )
    assert young["vote_share"] - old["vote_share"] == pytest.approx(0.3, abs=0.03)
    assert young["turnout_lower_90"] - 0.01 < 0.4 < young["turnout_upper_90"] + 0.01


def test_an_election_has_crosstabs_and_differences(build):
    rows = build.table("election_crosstabs", election="forecast", group_id="all")
    whole, groups = rows.filter(pl.col("level").is_null()), rows.drop_nulls("level").sort("level")
    expected = np.average(groups["vote_share"], weights=groups["expected_voters"])
    assert whole["vote_share"].item() == pytest.approx(expected, abs=1e-5)
    gap = build.query(
        "from difference('forecast', 'house', by_variable := 'age', of_level := 'young', other_level := 'old')"
    )
    assert gap["estimate"].item() == pytest.approx(groups["vote_share"].diff()[1], abs=1e-6)
    assert (
        "started from its past results"
        in build.table("methods", question="forecast")["paragraph"].item()
    )


def test_a_scenario_of_no_change_is_the_forecast(build):
    columns = ["area_id", "vote_share", "sd", "lower_90", "upper_90", "win_probability"]
    same = build.table("scenario_estimates", scenario="nothing")
    assert same[columns].equals(build.table("election_estimates", election="forecast")[columns])
    assert build.table("scenario_outcomes", scenario="nothing")["seat_change"].item() == 0


def test_scenarios_match_by_hand(build):
    groups = build.table("election_subgroups", election="forecast", area_id="d28")
    young, old = (groups.filter(level=each).row(0, named=True) for each in ("young", "old"))
    voters = young["expected_voters"] + 0.1 * 1000
    votes = voters * (young["vote_share"] + 0.05) + old["expected_voters"] * old["vote_share"]
    found = build.table("scenario_estimates", scenario="both", area_id="d28")["vote_share"].item()
    assert found == pytest.approx(votes / (voters + old["expected_voters"]), abs=1e-4)
    east = build.table("scenario_estimates", scenario="east")["share_change"]
    assert east.to_numpy() == pytest.approx(-0.03 * (np.arange(AREAS) % 2), abs=1e-6)
    assert build.table("scenario_outcomes", scenario="east")["seat_change"].item() < 0


def test_the_deciding_seat_is_the_middle_one_in_each_draw(build, truth):
    draws = np.array(
        build.table("election_draws", election="forecast").sort("area_id")["draws"].to_list()
    )
    middle = np.bincount(np.argsort(draws, axis=0)[AREAS // 2], minlength=AREAS) / draws.shape[1]
    found = build.table("seat_margins", election="forecast")
    assert found["tipping_probability"].to_numpy() == pytest.approx(middle)
    assert found["margin"].to_numpy() == pytest.approx(2 * draws.mean(axis=1) - 1, abs=1e-6)
    assert found["change"].to_numpy() == pytest.approx(draws.mean(axis=1) - truth["past"], abs=1e-6)


def test_check_names_what_a_forecast_lacks(build, folder, tmp_path):
    study = STUDY.replace("{path: areas.csv, share: past}, ", "").replace(
        "side: east", "side: north"
    )
    (tmp_path / "study.yml").write_text(study)
    found = run("mrpw", "check", tmp_path / "study.yml", "--data-dir", folder)
    assert found.line_with("no contested `past` result", "'d03'")
    assert found.line_with("scenario names 'north'", "'east', 'west'")


def test_regression_pin_of_the_house_in_2018(real_data, tmp_path):
    build = mrpw_build(EXAMPLES / "house2018.yml", tmp_path, real_data).succeeded()
    polled, unpolled = (contest for contest in CONTESTS if contest.study == "house2018")
    for contest, max_error in [(polled, 1.93), (unpolled, 2.58)]:
        scores = score_tables([forecast.table for forecast in load_forecasts(contest, tmp_path)])
        assert scores["error"] < min(max_error, scores["survey_swing"], scores["no_change"])
        assert 0.85 < scores["coverage"] < 0.99
    chamber = build.table("chamber_outcomes").row(0, named=True)
    assert (chamber["total_seats"], chamber["majority_seats"]) == (435, 218)
    assert chamber["lower_90"] < 235 < chamber["upper_90"]
