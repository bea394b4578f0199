"""Crosstabs, changes, history and what a paper needs, on a simulated weekly tracker."""

import duckdb
import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study
from scipy.stats import rankdata
from tracker import RISING, scored_changes, write_tracker

import mrp_warehouse as mrp

FIRST, LAST = "2024-01-01", "2024-03-18"
FORMULA = "share + (1 | race) + (1 | sex) + (1 | education) + (1 | area) + rw(week, by = race)"


@pytest.fixture(scope="module")
def tracker(folder):
    study, truth = write_tracker(folder, 12, 12, 2500, 1)
    areas = pl.read_csv(folder / "areas.csv").sort("area")
    areas.with_columns(share=pl.int_range(12) % 5 * 10).write_csv(folder / "areas.csv")
    study["geographies"][0] |= {"subgroups": ["race", "sex", "race:sex"], "subgroup_draws": True}
    study["model"] |= {"formula": FORMULA, "draws": 400}
    return study | {"intervals": [0.5, 0.95]}, truth


@pytest.fixture(scope="module")
def build(folder, tracker):
    return mrpw_build(write_study(folder, tracker[0]), folder / "out").succeeded()


def draws_of(build, **keys):
    named = "".join(f", {key} := '{value}'" for key, value in keys.items())
    return np.array(build.query(f"from draws_of('q0', 'g'{named})")["draws"].item())


def test_changes_find_the_planted_rise(build, tracker):
    changes = scored_changes(build.database, tracker[1])
    overall = changes.filter(from_period=FIRST, to_period=LAST)
    risen = overall.filter(level=RISING).row(0, named=True)
    assert changes.height == 5 * 12
    assert risen["rise_probability"] > 0.99
    assert risen["change"] == pytest.approx(risen["real"], abs=0.04)
    assert changes["is_covered"].mean() > 0.85
    kinds = build.query("select distinct group_by, variable from changes")
    assert kinds.height == 3 * 4


def test_in_every_draw_the_parts_add_up(build):
    gaps = build.query("""
        with people as (
            select period, group_by, group_id, variable, level, population from crosstabs
            union all select period, 'area', area_id, variable, level, population from subgroup_estimates
            union all select period, group_by, group_id, null, null, population from rollup_estimates
            union all select period, 'area', area_id, null, null, population from estimates
        ), cells as (
            select d.* exclude (draws), population, unnest(draws) as share, generate_subscripts(draws, 1) as draw
            from all_draws() as d join people as p on (d.period, d.group_by, d.group_id) = (p.period, p.group_by, p.group_id)
                and d.variable is not distinct from p.variable and d.level is not distinct from p.level
            where d.period in ('all', '2024-03-18')
        ), sums as (
            select period, group_by, group_id, null as variable, null as level, draw, weighted_avg(share, population) as share
            from cells where variable is not null group by period, group_by, group_id, cells.variable, draw
            union all
            select period, group_by, group_id, 'race', split_part(level, ':', 1) as race, draw, weighted_avg(share, population)
            from cells where variable = 'race:sex' group by all
            union all
            select period, 'all', 'all', variable, level, draw, weighted_avg(share, population)
            from cells where group_by <> 'all' group by period, cells.group_by, variable, level, draw
        )
        select count(*), max(abs(a.share - b.share)) from sums as a join cells as b using (period, group_by, group_id, draw)
        where a.variable is not distinct from b.variable and a.level is not distinct from b.level""")
    count, largest = gaps.row(0)
    assert count == 2 * 400 * (16 * 3 + 16 * 4 + 2 * 15)
    assert largest < 1e-5


def test_the_difference_of_any_two_agrees_with_their_draws_and_with_changes(build):
    group = f"by_variable := 'race', of_level := '{RISING}'"
    gap = build.query(
        f"from difference('q0', 'g', {group}, in_period := '{LAST}', other_period := '{FIRST}')"
    )
    change = build.table("changes", group_by="all", level=RISING, from_period=FIRST, to_period=LAST)
    assert gap["estimate", "lower_90", "chance_first_is_higher"].row(0) == pytest.approx(
        change["change", "lower_90", "rise_probability"].row(0), abs=1e-6
    )
    gap = build.query(
        "from difference('q0', 'g', place := 'area_00001', other_place := 'state_00002')"
    )
    expected = draws_of(build, place="area_00001") - draws_of(build, place="state_00002")
    assert gap["sd"].item() == pytest.approx(expected.std(ddof=1), abs=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        "difference('q0', 'g', other_place := 'typo')",
        "difference('q0', 'g', by_variable := 'race', of_level := 'typo', other_level := 'race_00001')",
        "difference('q0', 'g', other_period := '1999')",
        "ranks('typo', 'g')",
    ],
)
def test_a_name_that_does_not_exist_is_an_error(build, call):
    with pytest.raises(duckdb.Error, match="There are no draws"):
        build.query(f"from {call}")


def test_intervals_and_ranks_are_those_of_the_draws(build):
    found = build.table("intervals", period="all", group_id="all", level=RISING, coverage=0.95)
    expected = np.quantile(draws_of(build, by_variable="race", of_level=RISING), [0.025, 0.975])
    assert found["lower", "upper"].row(0) == pytest.approx(expected, abs=1e-6)
    draws = np.array(build.table("estimate_draws", period="all").sort("area_id")["draws"].to_list())
    ranks = build.query("from ranks('q0', 'g') where period = 'all' order by area_id")
    expected = np.quantile(rankdata(-draws, axis=0), 0.95, axis=1, method="inverted_cdf")
    assert ranks["upper_90"].to_list() == expected.tolist()


def test_a_study_s_fit_opens_in_python_with_slopes_in_their_own_units(build, folder):
    fit = mrp.study_fit(build.out, "q0", "g")
    frame = pl.read_csv(folder / "frame.csv").join(pl.read_csv(folder / "areas.csv"), on="area")
    found = mrp.poststratify(fit, frame, "area", at={"week": LAST})["estimate"]
    assert found.to_numpy() == pytest.approx(
        build.table("estimates", period=LAST)["estimate"], abs=1e-5
    )
    cell = frame[0].drop("share").join(pl.DataFrame({"share": [10, 20]}), how="cross")
    chances = np.array(mrp.poststratify(fit, cell, "share", at={"week": LAST})["draws"].to_list())
    slope = np.diff(np.log(chances / (1 - chances)), axis=0).mean() / 10
    assert build.table("coefficients", term="share")["unit_estimate"].item() == pytest.approx(
        slope, abs=1e-6
    )
    with pytest.raises(mrp.InputError, match="only 'q0 @ g'"):
        mrp.study_fit(build.out, "q1", "g")


def test_the_build_describes_itself(build, folder):
    assert build.table("builds")["study_text"].item() == (folder / "study.yml").read_text()
    paragraph = build.table("methods")["paragraph"].item()
    for part in (
        "12 areas",
        "30,000 respondents",
        FORMULA,
        "No survey weights",
        "400 posterior draws",
    ):
        assert part in paragraph


def test_history_keeps_each_wave_s_build_unless_a_few_respondents_tell_them_apart(
    build, folder, tracker
):
    def rebuilt(**keys):
        again = mrpw_build(write_study(folder, tracker[0] | keys), folder / "out").succeeded()
        builds = again.table("history").sort("started_at")["build_id"].unique(maintain_order=True)
        return again.table("builds")["build_id"].item(), builds.to_list()

    first, published = build.table("builds")["build_id"].item(), build.table("history")
    topline = build.table("rollup_estimates", group_id="all", period=LAST)["estimate"].item()
    assert published.filter(pl.col("level").is_null(), group_id="all", period=LAST)[
        "estimate"
    ].item() == round(topline, 2)
    wave = pl.read_csv(folder / "wave11.csv").with_columns(asked=pl.lit("2024-03-26"))
    wave[1:].write_csv(folder / "wave12.csv")
    second, kept = rebuilt()
    assert kept == [first, second]
    assert build.table("history", build_id=first).equals(published)
    wave.write_csv(folder / "wave12.csv")
    third, kept = rebuilt()
    assert kept == [first, third]
    fourth, kept = rebuilt(history=1)
    assert kept == [fourth]
