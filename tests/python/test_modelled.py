"""One study that uses modelled variables in every way, and real ballot measures."""

import numpy as np
import polars as pl
import pytest
import yaml
from building import EXAMPLES, mrpw_build, run, write_study
from test_split_frames import LEVELS, left_share, simulate

from mrp_warehouse.config.loader import load_study
from mrp_warehouse.errors import InputError
from mrp_warehouse.planning.planner import make_plan

STUDY = """
name: split
surveys:
  - name: s
    path: survey.csv
    variables:
      age: {column: years, levels: {age0: {max: 21}, age1: {min: 22, max: 50}, age2: {min: 51}}}
  - {name: bare, path: bare.csv}
modelled:
  vote:
    levels: [Left, right, none]
    non_voters: none
    undisclosed: secret
    too_young: {age: age0}
    known:
      - {path: states.csv, by: state, share: turnout}
      - {path: states.csv, by: state}
      - {path: results.csv, geographies: g}
  union:
    levels: [in, out]
    known: {path: states.csv, by: state, shares: {in: members}, percent: true}
    model: {formula: (1 | vote)}
questions:
  - {name: everyone, surveys: {s: &yes {column: answer, positive: 1, negative: 0}}, model: &vote {modelled: vote}}
  - {name: pooled, geographies: g, <<: *yes, model: *vote}
  - {name: plain, geographies: g, surveys: {s: *yes}, model: {modelled: []}}
  - {name: voters, surveys: {s: {<<: *yes, only: {vote: [left, right]}}}, model: *vote}
  - {name: members, surveys: {s: *yes}, model: {formula: x + (1 | union) + (1 | vote) + (1 | race) + (1 | age) + (1 | area)}}
  - {name: rating, geographies: g, surveys: {s: {column: rating, numeric: {min: -50, max: 150}}}, model: *vote}
  - {name: three, geographies: g, surveys: {s: {column: three, answers: {a: 0, b: 1, c: 2}}}, model: *vote}
  - {name: i0, geographies: [], surveys: {s: {<<: *yes, column: i0}}}
  - {name: i1, geographies: [], surveys: {s: {<<: *yes, column: i1}}}
  - {name: turnout, geographies: [], surveys: {s: {<<: *yes, column: will_vote}}, model: {formula: vote}}
  - name: tied
    geographies: g
    surveys: {s: *yes}
    model: *vote
    calibrate: [{path: ballot.csv, share: share}, &races {path: races.csv, by: race, share: share}]
scales: [{name: score, questions: [everyone, i0, i1], rises_with: everyone, geographies: g, model: *vote}]
elections:
  - {name: next, turnout: turnout, preference: everyone, geographies: g}
  - {name: polled, turnout: turnout, preference: everyone, geographies: g, calibrate: [{value: 0.56}, *races]}
geographies:
  - {name: g, area: area, frame: {path: frame.csv}, areas: {path: areas.csv}, subgroups: [vote, race]}
  - {name: part, area: area, fit_on: g, frame: {path: part.csv}, areas: {path: areas.csv}}
model: {formula: x + (1 | race) + (1 | age) + (1 | area) + (1 | state), draws: 400}
validation:
  split_samples: [{questions: everyone, sizes: [6000], baseline: 0.5, repeats: 1}]
  cross_validation: {questions: everyone, folds: 2}
  model_checks: {questions: everyone}
  outside:
    - name: flat
      question: everyone
      geography: g
      results: {path: ballot.csv, share: share}
      proxies: {halved: {path: ballot.csv, share: halved}, moved: {path: ballot.csv, share: moved}}
"""


@pytest.fixture(scope="module")
def country():
    return simulate(3, areas=100, size=14_000, too_young=True)


@pytest.fixture(scope="module")
def study(country, folder):
    rng, survey = np.random.default_rng(0), country.survey
    chance, size = survey["chance"].to_numpy(), survey.height
    survey = survey.with_columns(
        years=survey["age"].replace_strict({"age0": 19, "age1": 40, "age2": 60}),
        vote=pl.when(pl.col("age") != "age0", pl.Series(rng.random(size) > 0.02)).then("vote"),
        union=np.where(
            rng.random(size) < 0.15 + 0.3 * (survey["vote"] == "left").to_numpy(), "in", "out"
        ),
        rating=100 * chance + rng.normal(0, 10, size),
        three=rng.binomial(2, chance),
        i0=rng.binomial(1, chance),
        i1=rng.binomial(1, 1 - chance),
        will_vote=rng.binomial(1, np.where(survey["vote"] == "none", 0.2, 0.9)),
    )
    logit = (pl.col("truth") / (1 - pl.col("truth"))).log()
    return write_study(
        folder,
        STUDY,
        survey_csv=survey.drop("x", "age"),
        bare_csv=country.survey.head(500).drop("x", "vote"),
        frame_csv=country.frame.drop("x", "state"),
        part_csv=country.frame.filter(pl.col("area").str.contains("^area[1-4]?0$")).drop(
            "x", "state"
        ),
        areas_csv=country.frame.select("area", "state", "x").unique(),
        results_csv=country.results().drop("none").sort("area").slice(30),
        states_csv=country.results("state").drop("none").with_columns(turnout=0.7, members=20),
        races_csv=country.truth("race").select("race", share=pl.col("truth") + 0.01),
        ballot_csv=country.truth().select(
            "area",
            share="truth",
            halved=1 / (1 + (-logit / 2).exp()),
            moved=1 / (1 + (1 - logit).exp()),
        ),
    )


@pytest.fixture(scope="module")
def build(study):
    return mrpw_build(study, study.parent / "out").succeeded()


def scored(build, question, truth, **filters):
    rows = build.table("estimates", question=question, geography="g", **filters)
    return rows.join(truth, left_on="area_id", right_on="area")


def error(rows):
    return (rows["estimate"] - rows["truth"]).abs().mean()


def draws(build, level, variable="vote"):
    rows = build.table("modelled_shares", geography="g", variable=variable, level=level)
    return np.array(rows.sort("area_id")["draws"].to_list())


def test_the_split_matches_each_area_s_result_in_every_draw(build, country):
    real = left_share(country.results().sort("area")[LEVELS].to_numpy().T)
    shares = left_share([draws(build, "Left"), draws(build, "right")])
    assert abs(shares - real[:, None])[30:].max() < 1e-4
    assert shares[:30].std(axis=1).min() > 0.02
    known = build.table("modelled_shares", geography="g", level="Left").sort("area_id")
    assert known["has_own_result"].to_list() == [False] * 30 + [True] * 70
    assert draws(build, "in", "union").mean(axis=0) == pytest.approx(0.2, abs=1e-4)


def test_turnout_is_of_those_who_were_old_enough(build, country):
    eligible = country.frame.filter(pl.col("age") != "age0")["count"].sum()
    voters = build.table("modelled_shares", geography="g", variable="vote").filter(
        pl.col("level") != "none"
    )
    assert voters["population"].sum() / eligible == pytest.approx(0.7, abs=1e-4)


def test_every_kind_of_question_is_near_its_truth(build, country):
    truth = country.truth()
    plain = error(scored(build, "plain", truth))
    for question in ("everyone", "pooled", "members"):
        assert error(scored(build, question, truth)) < 0.8 * plain, question
    assert error(scored(build, "rating", truth.with_columns(pl.col("truth") * 100))) < 60 * plain
    last = country.people.group_by("area").agg(
        truth=(pl.col("chance") ** 2).dot("count") / pl.sum("count")
    )
    assert error(scored(build, "three", last, answer="c")) < 0.027
    scores = build.table("scale_estimates").join(truth, left_on="area_id", right_on="area")
    assert np.corrcoef(scores["estimate"], scores["truth"])[0, 1] > 0.85


def test_only_and_subgroups_describe_a_party_s_voters(build, country):
    voters = type(country)(country.people.filter(pl.col("vote") != "none"), None).truth()
    rows = scored(build, "voters", voters)
    assert error(rows) < 0.035
    assert rows["describes"].unique().item() == "everyone with vote Left or right"
    groups = build.table("subgroup_estimates", question="everyone", variable="vote")
    right = groups.filter(level="right").join(
        country.truth(vote="right"), left_on="area_id", right_on="area"
    )
    assert error(right) < 0.03
    assert set(groups["level"]) == {"Left", "right", "none"}
    assert groups.filter(pl.col("level") != "none")["population"].sum() == pytest.approx(
        rows["population"].sum(), rel=1e-3
    )
    assert build.table("subgroup_estimates", question="plain", variable="vote").is_empty()
    assert build.get_info_message("the formula lacks 'vote'")


def test_a_small_count_of_voters_is_withheld_since_it_would_tell_who_voted(build):
    counts = (
        build.table("estimates", geography="part").group_by("question").agg(pl.first("respondents"))
    )
    assert dict(counts.rows()) == {"everyone": 0, "members": 0, "voters": None}
    assert build.table("estimates", question="voters", geography="g")["respondents"].min() >= 10


def test_results_of_everyone_are_not_matched_to_a_survey_of_the_old(study, tmp_path):
    def change(document):
        document["surveys"] = [document["surveys"][0] | {"only": {"years": 60}}]
        document["modelled"]["vote"]["too_young"] = {}
        document |= {
            "questions": document["questions"][:1],
            "scales": [],
            "elections": [],
            "validation": {},
        }

    checked = run("mrpw", "check", changed(study, tmp_path, change), "--data-dir", study.parent)
    assert checked.line_with("Error", "the known results of 'vote' aren't theirs")


def test_respondents_who_lack_the_variable_are_used_and_reported(build):
    used = dict(
        build.table("respondent_counts", outcome="used", survey="s")["fit_id", "respondents"].rows()
    )
    assert used["everyone @ g"] == 14_000 > used["vote @ g"] > 13_700
    assert build.get_info_message("2% of respondents lack 'vote'")


def test_the_published_formula_has_the_added_terms(build):
    formulas = dict(build.table("fits")["question", "formula"].rows())
    added = "vote_Left + (1 | vote) + (1 | vote:race) + (1 | vote:age) + (1 | vote:state)"
    by_race = " + shrink((1 | race:state)) + shrink((1 | race:area))"
    written = formulas["plain"].removesuffix(by_race)
    assert formulas["everyone"] == f"{written} + {added} + shrink((1 | vote:area)){by_race}"
    assert formulas["vote"] == written


def test_a_question_matches_its_areas_and_the_gaps_between_races(build, study):
    ballot, races = (pl.read_csv(study.parent / name) for name in ("ballot.csv", "races.csv"))
    rows = build.table("estimate_draws", question="tied").join(
        ballot, left_on="area_id", right_on="area"
    )
    assert abs(np.array(rows["draws"].to_list()) - rows[["share"]].to_numpy()).max() < 1e-4
    groups = build.table("subgroup_estimates", question="tied", variable="race").group_by(
        race="level"
    )
    both = groups.agg(pl.col("estimate").dot("population") / pl.sum("population")).join(
        races, on="race"
    )
    assert (both["share"] - both["estimate"]).to_numpy() == pytest.approx(0.01, abs=0.001)


def test_elections_count_the_voters_of_each_past_party(build, country):
    chance = pl.when(vote="none").then(0.2).otherwise(0.9)
    truth = type(country)(country.people.with_columns(pl.col("count") * chance), None).truth()
    rows = build.table("election_estimates", election="next").join(
        truth, left_on="area_id", right_on="area"
    )
    assert (rows["vote_share"] - rows["truth"]).abs().mean() < 0.035
    assert "vote" in build.table("electorates")["variable"]
    polled = build.table("election_estimates", election="polled")
    assert np.average(polled["vote_share"], weights=polled["expected_voters"]) == pytest.approx(
        0.56, abs=1e-3
    )


def test_a_plan_on_part_of_a_state_borrows_its_shifts(build):
    shares = build.table("modelled_shares", variable="union", level="in")
    part, whole = (shares.filter(geography=each) for each in ("part", "g"))
    both = part.join(whole, on="area_id")
    assert both.height == 5
    assert both["estimate"].mean() == pytest.approx(both["estimate_right"].mean(), abs=0.03)
    assert build.table("estimates", question="voters", geography="part").height == 5


def test_validation_runs_and_says_whether_a_map_is_too_flat(build):
    scores = build.table("validation_scores")
    flat = {row["method"]: row for row in scores.filter(check_name="flat").iter_rows(named=True)}
    assert flat["halved"]["slope"] == pytest.approx(2)
    assert (flat["moved"]["slope"], flat["moved"]["shifted_error"]) == pytest.approx(
        (1, 0), abs=1e-5
    )
    assert flat["moved"]["mean_absolute_error"] > 0.2
    assert 0.85 < flat["mrp"]["slope"] < 1.15
    assert scores.filter(method="mrp").height == 4
    assert "vote" in build.table("model_checks")["variable"]


def changed(study, tmp_path, change):
    document = yaml.safe_load(STUDY)
    change(document)
    return write_study(tmp_path, document)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"levels": []}, "at least two `levels`"),
        ({"known": "results.csv"}, "say which `geographies`"),
        ({"known": {"path": "areas.csv", "geographies": "g"}}, "no columns for the levels"),
        (
            {
                "known": {
                    "path": "states.csv",
                    "by": "state",
                    "votes": {"lef": "left", "right": "right"},
                }
            },
            "Did you mean 'Left'",
        ),
        ({"non_voters": None}, "`too_young` needs `non_voters`"),
        ({"too_young": {"age": "teens"}}, "lists the codes of 'teens'"),
    ],
)
def test_a_variable_that_is_described_wrongly_is_refused(study, tmp_path, keys, message):
    path = changed(study, tmp_path, lambda document: document["modelled"]["vote"].update(keys))
    with pytest.raises(InputError, match=message):
        make_plan(load_study(path), study.parent)


def test_the_check_finds_unlisted_levels_and_results_for_none(study, tmp_path):
    def change(document):
        document["modelled"]["vote"]["undisclosed"] = None
        document["questions"][-1]["calibrate"][1]["path"] = str(tmp_path / "races.csv")

    (tmp_path / "races.csv").write_text("race,share\nrace0,0.5\nrace7,0.4\n")
    checked = run("mrpw", "check", changed(study, tmp_path, change), "--data-dir", study.parent)
    assert checked.line_with("Error", "'secret'", "`undisclosed`")
    assert checked.line_with("Error", "races.csv", "'race7'")


def test_regression_pin_on_real_ballot_measures_in_counties(real_data, tmp_path):
    """With room for noise. On these five sets the paper's model is 7.3 points off."""
    data = real_data / "us2016"
    assert len(make_plan(load_study(EXAMPLES / "referenda.yml"), data).targets) == 12
    study = yaml.safe_load((EXAMPLES / "referenda.yml").read_text())
    del study["geographies"][1:], study["modelled"]["vote"]["known"][3:]
    study["model"] = {"draws": 200}
    study["validation"]["outside"] = [
        each for each in study["validation"]["outside"] if each["geography"] == "county"
    ]
    build = mrpw_build(write_study(tmp_path, study), tmp_path, data).succeeded()
    ours, proxy = (build.table("validation_scores", method=m) for m in ("mrp", "presidential_vote"))
    assert ours.height == 5
    assert ours["shifted_error"].mean() < 0.038 < proxy["shifted_error"].mean()
    assert 0.9 < ours["slope"].mean() < 1.25


@pytest.mark.parametrize("file", ["ces2018_common_sample.csv.gz", "ces2018_team_module.tab.gz"])
def test_a_ces_preset_needs_only_the_name_of_a_results_file(real_data, tmp_path, file):
    study = {
        "name": "preset",
        "surveys": [{"name": "ces", "path": f"formats/{file}", "preset": "ces2018"}],
        "modelled": {"vote_2016": {"known": "us2016/cd_results_2016.csv"}},
        "questions": [{"name": "ban", "column": "CC18_320c", "positive": 1, "negative": 2}],
        "geographies": [
            {"name": "cd116", "keys": "us_congress", "frame": {"path": "us2016/cd_frame.parquet"}}
        ],
        "model": {"formula": "(1 | race) + (1 | state)"},
    }
    [vote] = (
        make_plan(load_study(write_study(tmp_path, study)), real_data)
        .get_fit("ban @ cd116")
        .split_by
    )
    assert vote.levels == ["did_not_vote", "other", "democratic", "republican"]
    assert vote.known[0].votes == {"democratic": ["dem"], "republican": ["rep"]}
