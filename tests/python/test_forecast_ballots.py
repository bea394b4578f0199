"""Forecasts from biased surveys and of real ballots, in one build on a simulated country."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, run, write_study
from scipy.special import expit, logit

AREA_COUNT, NORTHERN_COUNT, SAMPLE_SIZE = 60, 12, 20_000
REAL_SWING = 0.3
STUDY = """
name: ballots
surveys: [{name: poll, path: survey.csv}]
modelled:
  recall: {levels: [D, R], known: {path: past.csv, votes: &two {D: d, R: r}}}
questions:
  - &question {name: unchanged, column: unchanged, positive: D, negative: R, geographies: [], model: {modelled: []}}
  - {<<: *question, name: flat, column: flat}
  - {<<: *question, name: swung, column: swung, model: {modelled: [], formula: education}}
  - {name: patchy, column: patchy, answers: {D: D, R: R, New: New}, geographies: [], model: {modelled: []}}
  - {<<: *question, name: partisan, column: partisan, model: {}}
  - {name: party, column: party, answers: {D: D, R: R, North: North, New: New}, geographies: [], model: {modelled: []}}
geographies:
  - {name: house, frame: {path: frame.csv}, areas: {path: areas.csv}, subgroups: recall}
model: {formula: education + (1 | area) + (1 | state), draws: 400}
elections:
  - &election
    name: unchanged
    preference: unchanged
    parties: [D, R]
    past: {house: &past {path: past.csv, votes: *two}}
    scenarios: {both: {vote: {D: 0.03, R: -0.03}}}
  - {<<: *election, name: flat, preference: flat}
  - {<<: *election, name: swung, preference: swung}
  - {<<: *election, name: partisan, preference: partisan}
  - {<<: *election, name: token, past: {house: [*past, {path: token.csv, votes: *two}]}}
  - {<<: *election, name: members, past: {house: {path: members.csv, party: party, votes: {D: DEM, R: REP}}}}
  - {name: patchy, preference: patchy, past: {house: {path: past.csv, votes: {D: d, R: r, New: new}}}}
  - {name: parties, preference: party, past: {house: {path: past.csv, votes: {D: d, R: r, North: north, New: new}}}}
"""
AREA_IDS = [f"d{index:02}" for index in range(AREA_COUNT)]
PAST = np.random.default_rng(3).permutation(np.linspace(0.25, 0.75, AREA_COUNT).round(3))
IS_NORTHERN = np.arange(AREA_COUNT) < NORTHERN_COUNT


def simulate_survey():
    """Graduates are 30% of every area and 60% of the sample, and are 20 points more for D."""
    rng = np.random.default_rng(4)
    area = rng.integers(AREA_COUNT, size=SAMPLE_SIZE)
    is_graduate = rng.random(SAMPLE_SIZE) < 0.6

    def draw_votes(area_shares):
        probabilities = area_shares[area] + np.where(is_graduate, 0.14, -0.06)
        return np.where(rng.random(SAMPLE_SIZE) < probabilities, "D", "R")

    survey = pl.DataFrame(
        {
            "area_id": np.array(AREA_IDS)[area],
            "education": np.where(is_graduate, "graduate", "other"),
            "unchanged": draw_votes(PAST),
            "flat": draw_votes(expit(0.7 * logit(PAST) + 0.04)),
            "swung": draw_votes(expit(logit(PAST) + REAL_SWING)),
            # D's past voters respond more often, and nobody changes party.
            "recall": draw_votes(expit(0.8 * logit(PAST) + 0.2)),
            "party": draw_votes(PAST),
            "is_north": IS_NORTHERN[area] & (rng.random(SAMPLE_SIZE) < 0.5),
            "is_new": rng.random(SAMPLE_SIZE) < 0.15,
            "is_loyal": rng.random(SAMPLE_SIZE) < 0.9,
        }
    )
    return survey.with_columns(
        patchy=pl.when(pl.col("is_new") & (area % 2 == 0)).then(pl.lit("New")).otherwise("party"),
        partisan=pl.when("is_loyal").then("recall").otherwise("unchanged"),
        party=pl.when("is_new")
        .then(pl.lit("New"))
        .when("is_north")
        .then(pl.lit("North"))
        .otherwise("party"),
    )


@pytest.fixture(scope="module")
def build(folder):
    areas = pl.DataFrame(
        {"area_id": AREA_IDS, "state": np.arange(AREA_COUNT) // NORTHERN_COUNT, "seats": 2}
    )
    past = pl.DataFrame(
        {
            "area_id": AREA_IDS,
            "d": (10_000 * PAST).round(),
            "r": (10_000 * (1 - PAST)).round(),
            "north": 10_000 * IS_NORTHERN,
            "new": 0,
        }
    )
    candidates = [
        ("first", "DEM", pl.col("d")),
        ("second", "DEM", pl.col("d") - 50),
        ("only", "REP", pl.col("r")),
    ]
    members = pl.concat(
        past.select("area_id", candidate=pl.lit(name), party=pl.lit(party), votes=votes)
        for name, party, votes in candidates
    )
    cells = pl.DataFrame({"education": ["graduate", "other"], "count": [9000, 21_000]})
    study = write_study(
        folder,
        STUDY,
        survey_csv=simulate_survey(),
        frame_csv=areas.select("area_id").join(cells, how="cross"),
        areas_csv=areas,
        past_csv=past,
        token_csv=past.with_columns(r=pl.when(area_id="d00").then(40).otherwise("r")),
        members_csv=members,
    )
    return mrpw_build(study, folder / "out").succeeded()


def get_shares(build, election, party="D"):
    return build.table("election_estimates", election=election, party=party)[
        "vote_share"
    ].to_numpy()


def test_forecast_without_turnout_is_poststratified(build):
    assert (get_shares(build, "unchanged") - PAST).mean() == pytest.approx(0, abs=0.005)


def test_forecast_stays_at_the_past_result_if_the_survey_is_flat_and_biased(build):
    shares = get_shares(build, "flat")
    assert np.polyfit(logit(PAST), logit(shares), 1)[0] == pytest.approx(1, abs=0.06)
    assert (shares - PAST).mean() == pytest.approx(0, abs=0.008)
    assert abs(shares - PAST).mean() < 0.015


def test_forecast_follows_a_large_real_swing(build):
    residuals = get_shares(build, "swung") - expit(logit(PAST) + REAL_SWING)
    assert residuals.mean() == pytest.approx(0, abs=0.015)


def test_recalled_vote_corrects_partisan_nonresponse(build):
    # The poststratified survey is 4.4 points too favourable to D.
    assert (get_shares(build, "partisan") - PAST).mean() == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("election", ["token", "members"])
def test_token_opponents_and_running_mates_leave_the_baseline_unchanged(build, election):
    assert get_shares(build, election) == pytest.approx(get_shares(build, "unchanged"), abs=0.008)


def test_multi_member_results_need_the_names_of_candidates(build, folder, tmp_path):
    pl.read_csv(folder / "members.csv").drop("candidate").write_csv(folder / "unnamed.csv")
    study = write_study(tmp_path, STUDY.replace("members.csv", "unnamed.csv"))
    checked = run("mrpw", "check", study, "--data-dir", folder)
    assert checked.line_with("Error", "unnamed.csv", "'d00'", "`candidate`")


def test_regional_party_stands_only_in_its_region(build):
    shares = get_shares(build, "parties", "North")
    assert shares[IS_NORTHERN].mean() == pytest.approx(0.85 * 0.5, abs=0.015)
    assert (shares[~IS_NORTHERN] == 0).all()
    assert build.line_with("Warning", "'North' has no past votes", "`candidates`")


def test_new_party_gets_its_share_of_the_survey(build):
    shares = get_shares(build, "parties", "New")
    assert shares.mean() == pytest.approx(0.15, abs=0.01)
    assert shares == pytest.approx(0.15, abs=0.05)


def test_new_party_in_half_the_areas_keeps_its_overall_share(build):
    shares = get_shares(build, "patchy", "New")
    assert shares.mean() == pytest.approx(0.075, abs=0.006)
    assert shares[::2].min() > 2 * shares[1::2].max()


def test_scenario_that_names_both_parties_moves_them_once(build):
    changes = build.table("scenario_estimates", election="unchanged")["share_change"]
    assert changes.to_numpy() == pytest.approx(0.03, abs=1e-6)


def test_scenario_that_names_every_party_must_sum_to_zero(build, folder, tmp_path):
    study = write_study(tmp_path, STUDY.replace("R: -0.03", "R: 0.01"))
    assert run("mrpw", "check", study, "--data-dir", folder).line_with(
        "'both'", "add up to 0, not 0.04"
    )
