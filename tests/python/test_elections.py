"""Elections through a study: worked values on a tiny one, and the real result of 2016."""

import json

import numpy as np
import polars as pl
import pytest
import yaml
from building import EXAMPLES, mrpw_build, read_text, write_study
from election_scores import other_states, scored_areas, scores

NATIONAL_DRAWS = 300
STUDY = """
name: tiny
surveys: [{name: s, path: survey.csv, count: n}]
questions:
  - name: voted
    column: vote
    negative: none
    other_answers: positive
    reweight: {path: states.csv, by: state, share: turnout}
    model: {formula: sex}
  - {name: vote, column: vote, positive: D, negative: R}
  - {name: referendum, column: vote, positive: R, negative: D, calibrate: {value: 0.3}}
geographies:
  - {name: house, frame: {path: frame.csv}, areas: {path: areas.csv}, chambers: state, subgroups: sex}
model: {formula: sex + (1 | area), contrast_terms: false}
elections:
  - &plain {name: plain, turnout: voted, preference: vote, parties: [D, R]}
  - {<<: *plain, name: exact, calibrate: {path: results.csv, share: d}}
"""
AREAS = """area_id,state,seats,seats_up,held_by
a,X,2,,
b,X,1,,
c,X,1,0,D
d,X,2,1,R
e,Y,,,
"""


@pytest.fixture(scope="module")
def tiny(folder):
    rows = [("D", 1927), ("R", 1927), ("none", 1146)]
    study = write_study(
        folder,
        STUDY,
        survey_csv="area_id,state,sex,vote,n\n"
        + "".join(
            f"{area},{'XY'[area == 'e']},{sex},{vote},{n}\n"
            for area in "abcde"
            for sex in "fm"
            for vote, n in rows
        ),
        frame_csv="area_id,sex,count\n"
        + "".join(f"{area},f,600\n{area},m,400\n" for area in "abcde"),
        areas_csv=AREAS,
        states_csv="state,turnout\nX,0.697\nY,0.697\n",
        results_csv="area_id,d\na,0.535\nb,0.475\nc,0.2\nd,0.7\ne,0.6\n",
    )
    return mrpw_build(study, folder / "out").succeeded()


def test_hur_and_achen_s_weights_have_their_worked_values(tiny):
    factors = dict(
        tiny.private("select distinct answer, weight_factor from int_reweightings").rows()
    )
    assert factors == pytest.approx({"positive": 0.904, "negative": 1.322}, abs=5e-4)


def test_turnout_and_preference_combine(tiny):
    area = tiny.table("election_estimates", election="plain", area_id="a").row(0, named=True)
    assert (area["party"], area["eligible"]) == ("D", 1000)
    assert (area["turnout"], area["vote_share"], area["win_probability"]) == pytest.approx(
        (0.697, 0.5, 0.5), abs=0.01
    )
    assert json.loads(area["electorate"]) == pytest.approx(
        {"sex: f": 0.6, "sex: m": 0.4}, abs=0.005
    )


def test_errors_beyond_the_posterior_move_areas_together(tiny):
    draws = np.array(
        tiny.table("election_draws", election="plain").sort("area_id")["draws"].to_list()
    )
    correlations = np.corrcoef(draws)
    assert draws.std(axis=1).min() > 10 * tiny.table("estimates", question="vote")["sd"].max()
    assert correlations[0, 1] > correlations[0, 4] > 0


def test_seats_count_members_and_those_not_up(tiny):
    seats = tiny.table("seat_distribution", election="exact")
    assert seats["chamber", "seats", "probability"].rows() == [("X", 4, 1.0)]
    outcomes = tiny.table("chamber_outcomes", election="exact")
    assert outcomes["chamber", "total_seats", "majority_probability"].rows() == [
        ("X", 6, 1.0),
        ("Y", None, None),
    ]
    swings = dict(
        tiny.table("seat_swings", election="exact", chamber="X")["swing", "expected_seats"].rows()
    )
    assert [swings[swing] for swing in (-0.04, -0.03, 0.02, 0.03)] == [2, 4, 4, 5]


def test_plan_scores(tiny):
    found = dict(
        tiny.table("plan_scores", election="exact", chamber="X")["score", "estimate"].rows()
    )
    assert found == pytest.approx(
        {"mean_median": 0.505 - 0.4775, "efficiency_gap": 1 - 2 * 0.4775}, abs=1e-3
    )


def test_an_opinion_question_is_calibrated_in_every_draw(tiny):
    whole = tiny.table("rollup_estimates", question="referendum", group_id="all")
    assert whole["lower_90", "upper_90"].row(0) == pytest.approx((0.3, 0.3), abs=1e-4)
    assert tiny.table("subgroup_estimates", question="referendum")[
        "estimate"
    ].to_numpy() == pytest.approx(0.3, abs=0.01)


def test_a_unit_with_no_target_is_an_error(tiny, folder):
    (folder / "results.csv").write_text("area_id,d\na,0.5\n")
    assert mrpw_build(folder / "study.yml", folder / "failed").line_with(
        "Error", "results.csv", "no value", "'b', 'c'"
    )


@pytest.fixture(scope="module")
def national(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    study = yaml.safe_load((EXAMPLES / "election2016.yml").read_text())
    study["model"]["draws"] = NATIONAL_DRAWS
    return mrpw_build(write_study(folder, study), folder, real_data / "us2016").succeeded()


@pytest.mark.parametrize(
    ("election", "largest_errors"),
    [
        ("survey_only", [5.8, 6.6, 7.5]),
        ("calibrated", [3.7, 4.85, 5.9]),
        ("corrected", [2.0, 2.0, 2.0]),
    ],
)
def test_regression_pin_of_2016_s_errors_and_odds(national, election, largest_errors):
    found = scores(scored_areas(national.database)).filter(election=election)
    errors = dict(found["geography", "error"].rows())
    assert (np.array([errors[name] for name in ("cd", "sldu", "sldl")]) <= largest_errors).all(), (
        errors
    )
    assert found["coverage"].is_between(0.83, 0.97).all(), found
    assert 0.7 <= np.average(found["favourite_wins"], weights=found["likely"]) <= 0.9


def test_regression_pin_of_coverage_in_the_other_states(national):
    assert other_states(national.database)["coverage"] > 0.82


def test_calibrated_states_match_their_results_in_every_draw(national, real_data):
    totals = national.query("""
        with votes as (
            select election, geography, area_id[:2] as state, expected_voters, unnest(draws) as share,
                generate_subscripts(draws, 1) as draw
            from election_draws join election_estimates using (election, geography, area_id)
            where election <> 'survey_only'
        )
        select state, sum(share * expected_voters) / sum(expected_voters) as share
        from votes group by election, geography, state, draw""")
    both = totals.with_columns(pl.col("state").cast(int)).join(
        read_text(real_data / "us2016/state_results_2016.csv"), on="state"
    )
    assert both.height == 2 * (51 + 51 + 49) * NATIONAL_DRAWS
    assert (both["share"] - both["dem"] / (both["dem"] + both["rep"])).abs().max() < 1e-4


def test_regression_pin_of_virginia_s_top_down_and_precinct_models(real_data, tmp_path):
    build = mrpw_build(EXAMPLES / "virginia2016.yml", tmp_path, real_data).succeeded()
    found = build.table("validation_scores")
    assert found["check_name"].to_list() == ["ces_turnout", "cps_turnout", "precincts"]
    assert found["method"].to_list() == ["mrp", "mrp", "precincts"]
    assert found["area_count"].to_list() == [100] * 3
    assert found["mean_absolute_error"].max() < 0.075
