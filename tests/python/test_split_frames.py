"""Frames split by past vote through the Python API, in a country whose truth is known."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax

import mrp_warehouse as mrp

LEVELS = ["left", "right", "none"]
VOTE = "x + (1 | race) + (1 | age) + (1 | area) + (1 | state)"
OPINION = f"{VOTE} + (1 | vote) + (1 | vote:race)"
SPLIT = {"area": "area", "non_voters": "none", "undisclosed": "secret", "within": "state"}


@dataclass
class Country:
    people: pl.DataFrame
    """A row for each cell and vote, with its `count` and its `chance` of yes."""
    survey: pl.DataFrame

    @property
    def frame(self):
        return self.people.group_by("area", "state", "x", "race", "age").agg(pl.sum("count"))

    def results(self, by="area"):
        return self.people.pivot("vote", index=by, values="count", aggregate_function="sum")

    def truth(self, by="area", **only):
        people = self.people.filter(**only) if only else self.people
        return people.group_by(by).agg(truth=pl.col("chance").dot("count") / pl.sum("count"))


def simulate(seed, areas=200, size=12_000, too_young=False):
    """Voters of the left answer more readily, and each side answers less where it is strong."""
    rng = np.random.default_rng(seed)
    area, race, age, vote = np.indices((areas, 3, 3, 3)).reshape(4, -1)
    x, state = rng.normal(size=areas), area % 10
    lean = (0.4 * x + rng.normal(0, 0.6, areas))[area] + rng.normal(0, 0.2, 10)[state]
    logits = np.select(
        [vote == 0, vote == 1], [lean + 0.5 * race - 0.3 * age, 0], 0.4 - 0.5 * age + 0.2 * race
    )
    logits += 99 * (too_young & (age == 0) & (vote == 2))
    count = rng.dirichlet([5, 2, 1], areas)[area, race] * rng.dirichlet([6, 9, 9], areas)[area, age]
    count *= 50_000 * softmax(logits.reshape(-1, 3), axis=1).ravel()
    chance = expit(
        np.array([1.2, -1.2, 0.1])[vote]
        + 0.1 * x[area]
        + rng.normal(0, 0.2, (3, 3))[vote, race]
        + rng.normal(0, 0.2, 3)[age]
        + rng.normal(0, 0.15, areas)[area]
        + rng.normal(0, 0.1, 10)[state]
    )
    names = {"area": area, "state": state, "race": race, "age": age}
    people = pl.DataFrame(names).select(pl.format(f"{n}{{}}", n).alias(n) for n in names)
    people = people.with_columns(x=x[area], vote=np.array(LEVELS)[vote], count=count, chance=chance)
    reach = count * np.exp(np.select([vote == 0, vote == 1], [0.3 - 0.3 * lean, 0], -0.7))
    rows = rng.choice(len(count), size, p=reach / reach.sum())
    is_secret = pl.Series((vote[rows] < 2) & (rng.random(size) < 0.05))
    survey = people[rows].with_columns(
        vote=pl.when(is_secret).then(pl.lit("secret")).otherwise("vote"),
        answer=rng.binomial(1, chance[rows]),
    )
    return Country(people, survey)


@pytest.fixture(scope="module")
def country():
    return simulate(0)


def split(country, **keys):
    return mrp.split_frame(country.frame, VOTE, country.survey, "vote", **SPLIT | keys)


def voters(split, frame, by="area"):
    """Levels by groups by draws, with the groups in order."""
    shares = split.shares.join(frame.group_by({"area", by}).agg(pl.sum("count")), on="area")
    groups = shares[by].unique().sort().to_list()
    people = np.zeros((3, len(groups), len(shares["draws"][0])))
    for row in shares.iter_rows(named=True):
        people[LEVELS.index(row["vote"]), groups.index(row[by])] += row["count"] * np.array(
            row["draws"]
        )
    return people


def left_share(votes):
    return votes[0] / (votes[0] + votes[1])


def test_the_bias_goes_and_the_intervals_cover():
    scored = []
    for seed in range(8):
        own = simulate(seed)
        frame, fit = split(own, votes=own.results()), mrp.fit(OPINION, own.survey, "answer")
        plain = mrp.poststratify(mrp.fit(VOTE, own.survey, "answer"), own.frame, "area")
        for name, estimates, truth in [
            ("plain", plain, own.truth()),
            ("split", mrp.poststratify(fit, frame, "area"), own.truth()),
            (
                "right",
                mrp.poststratify(fit, frame, "area", only={"vote": "right"}),
                own.truth(vote="right"),
            ),
        ]:
            scored.append(estimates.join(truth, on="area").with_columns(method=pl.lit(name)))
    miss = pl.col("estimate") - pl.col("truth")
    figures = (
        pl.concat(scored)
        .group_by("method")
        .agg(
            bias=miss.mean(),
            error=miss.abs().mean(),
            coverage=pl.col("truth").is_between("lower_90", "upper_90").mean(),
        )
    )
    plain, right, everyone = figures.sort("method").iter_rows(named=True)
    assert plain["bias"] > 0.015 > 4 * abs(everyone["bias"])
    assert everyone["error"] < 0.6 * plain["error"]
    assert 0.87 <= everyone["coverage"] <= 0.93
    assert 0.87 <= right["coverage"] <= 0.93


def test_every_draw_matches_every_result_and_a_party_that_did_not_stand_has_nobody(country):
    results = country.results().sort("area")
    results[0, "left"] = 0
    turnout = country.results("state").select(
        "state", none=pl.col("none") / pl.sum_horizontal(LEVELS)
    )
    frame = split(country, votes=results.drop("none"), shares=turnout)
    known = left_share(results[LEVELS].to_numpy().T)
    assert abs(left_share(voters(frame, country.frame)) - known[:, None]).max() < 1e-4
    by_state = voters(frame, country.frame, "state")
    assert (
        abs(by_state[2] / by_state.sum(axis=0) - turnout.sort("state")[["none"]].to_numpy()).max()
        < 1e-4
    )
    groups = mrp.poststratify(mrp.fit(OPINION, country.survey, "answer"), frame, ["area", "vote"])
    assert groups.filter(area="area0")["vote"].sort().to_list() == ["none", "right"]
    assert groups["population"].sum() == pytest.approx(country.frame["count"].sum())


def test_areas_without_results_take_up_their_state_s_and_are_unsure_enough(country):
    results, by_state = country.results().sort("area"), country.results("state").sort("state")
    is_known = np.arange(200) % 3 == 0
    frame = split(country, votes=[results.filter(is_known), by_state])
    draws, real = left_share(voters(frame, country.frame)), left_share(results[LEVELS].to_numpy().T)
    assert abs(draws - real[:, None])[is_known].max() < 1e-4
    states = left_share(voters(frame, country.frame, "state"))
    assert abs(states - left_share(by_state[LEVELS].to_numpy().T)[:, None]).max() < 1e-3
    low, high = np.quantile(draws[~is_known], [0.05, 0.95], axis=1)
    assert 0.82 < ((low < real[~is_known]) & (real[~is_known] < high)).mean() < 0.98

    fit = mrp.fit(OPINION, country.survey, "answer")
    sds = mrp.poststratify(fit, frame, "area").sort("area")["sd"].to_numpy()
    assert sds[~is_known].mean() > 1.15 * sds[is_known].mean()


def test_results_by_area_and_by_race_hold_together(country):
    by_race = country.results("race").drop("none").sort("race")
    by_race = by_race.with_columns(left=by_race["left"] * pl.Series([0.9, 1, 1.5]))
    frame = split(country, votes=[country.results().drop("none"), by_race])
    known = left_share(country.results().sort("area")[LEVELS].to_numpy().T)
    assert abs(left_share(voters(frame, country.frame)) - known[:, None]).max() < 1e-4
    fit = mrp.fit("1", country.survey, "answer")
    people = (
        mrp.poststratify(fit, frame, ["race", "vote"])
        .pivot("vote", index="race", values="population")
        .sort("race")
    )
    gaps = np.log(
        people["left"] / people["right"] / (by_race["left"] / by_race["right"])
    ).to_numpy()
    assert np.ptp(gaps) < 0.005
    assert abs(gaps).max() < 0.05


def test_the_too_young_did_not_vote_and_turnout_is_of_the_others():
    country = simulate(1, too_young=True)
    turnout = pl.DataFrame({"state": country.frame["state"].unique(), "none": 0.4})
    frame = split(country, shares=turnout, too_young={"age": "age0"})
    groups = mrp.poststratify(mrp.fit("1", country.survey, "answer"), frame, ["age", "vote"])
    assert groups.filter(age="age0")["vote"].to_list() == ["none"]
    older = groups.filter(pl.col("age") != "age0")
    assert older.filter(vote="none")["population"].sum() / older[
        "population"
    ].sum() == pytest.approx(0.4, abs=1e-4)


def test_those_who_will_not_say_count_as_voters(country):
    survey = country.survey.with_columns(
        vote=pl.when(pl.col("vote") != "none", pl.int_range(pl.len()) % 2 == 0)
        .then(pl.lit("secret"))
        .otherwise("vote")
    )
    frames = [split(each) for each in (country, Country(country.people, survey))]
    told, secret = (each.shares.filter(vote="none")["estimate"].mean() for each in frames)
    assert secret == pytest.approx(told, abs=0.003)


def test_a_second_variable_follows_the_first(country):
    rng = np.random.default_rng(2)
    survey = country.survey.filter(pl.col("vote") != "secret")
    chances = survey["vote"].replace_strict({"left": 0.7, "right": 0.1, "none": 0.2}).to_numpy()
    survey = survey.with_columns(union=np.where(rng.random(survey.height) < chances, "in", "out"))
    first = split(country, votes=country.results())
    second = mrp.split_frame(first, "vote", survey, "union", area="area")
    expected = country.results().select(
        "area", truth=(0.7 * pl.col("left") + 0.1 * pl.col("right") + 0.2 * pl.col("none")) / 50_000
    )
    both = second.shares.filter(union="in").join(expected, on="area")
    assert abs(both["estimate"] - both["truth"]).max() < 0.02
    members = pl.DataFrame({"area": expected["area"], "in": 0.25})
    known = mrp.split_frame(first, "vote", survey, "union", area="area", shares=members)
    assert abs(np.array(known.shares.filter(union="in")["draws"].to_list()) - 0.25).max() < 1e-4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda each: each.rename({"left": "right", "right": "left"}), "Check the survey's codes"),
        (lambda each: each.rename({"left": "Left Party"}), "only levels among"),
        (lambda each: each.with_columns(area=pl.col("area") + "x"), "is not in the frame"),
        (lambda each: pl.concat([each, each.head(1)]), "is repeated"),
        (lambda each: each.with_columns(left=-1), "votes from 0 up"),
        (lambda each: [each.drop("left"), each.drop("right")], "can't be matched"),
    ],
)
def test_results_that_can_not_be_right_are_refused(country, change, message):
    with pytest.raises(mrp.InputError, match=message):
        split(country, votes=change(country.results()))


def test_margins_that_contradict_each_other_are_refused(country):
    by_race = country.results("race").drop("none").with_columns(pl.col("left") * 2)
    with pytest.raises(mrp.InputError, match="another total"):
        split(country, votes=[country.results().drop("none"), by_race])


def test_a_fit_with_more_draws_than_the_frame_is_refused(country):
    fit = mrp.fit("1", country.survey, "answer", draws=2000)
    with pytest.raises(mrp.InputError, match="draws=2000"):
        mrp.poststratify(fit, split(country))
