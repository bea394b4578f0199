"""Terms with structure, offsets and stacking through the Python API, against known truths."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from structured_terms import agreement, covered, simulate

import mrp_warehouse as mrp
from mrp_warehouse.config.questions import Model
from mrp_warehouse.estimation.periods import resolve_election_period
from mrp_warehouse.inference.convergence import import_arviz
from mrp_warehouse.inference.structured_priors import parse_level_positions
from mrp_warehouse.planning.plan import FitPlan


@pytest.mark.parametrize(("term", "repeats"), [("spatial", 20), ("rw", 50), ("s", 60)])
def test_intervals_cover_the_truth_also_where_nobody_was_asked(term, repeats):
    assert covered(term, repeats)["coverage"].is_between(0.86, 0.94).all()


def test_both_engines_agree_on_all_kinds_of_term_at_once():
    case = simulate("spatial", 2, respondents=2500)
    row = pl.int_range(pl.len())
    extra = {"week": row % 7 * 3, "x": row % 31 / 10, "known": row % 5 / 10}
    survey, cells = case.survey.with_columns(**extra), case.cells.with_columns(**extra)
    formula = "spatial(area) + rw(week) + s(x) + offset(known)"
    fast, nuts = (
        mrp.poststratify(
            mrp.fit(formula, survey, "y", **case.keys, engine=engine, draws=2000), cells, "cell"
        )
        for engine in ("fast", "nuts")
    )
    distance, ratio = agreement(fast, nuts["estimate"].to_numpy(), nuts["sd"].to_numpy())
    assert distance < 0.1
    assert 0.95 < ratio < 1.05


def test_an_unsampled_area_borrows_from_its_neighbours():
    errors = {"spatial(area)": 0, "(1 | area)": 0}
    for case in (simulate("spatial", seed, respondents=20_000) for seed in range(6)):
        for formula, keys in zip(errors, [case.keys, {}], strict=True):
            fit = mrp.fit(formula, case.survey, "y", **keys)
            found = mrp.poststratify(fit, case.cells, "cell").join(case.cells, on="cell")
            errors[formula] += (
                (found["estimate"] - found["truth"]).filter(~found["is_asked"]).abs().sum()
            )
    assert errors["spatial(area)"] < 0.9 * errors["(1 | area)"]


def test_a_walk_over_dates_widens_with_the_gap_and_after_the_last():
    days = ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04", "2024-03-01"]
    cells = pl.DataFrame({"day": days, "yes": [4000, 4100, 3950, 4150, 5500], "n": 10_000})
    fit = mrp.fit("rw(day)", cells, "yes", trials="n", draws=4000)
    later = ["2024-02-01", "2024-03-01", "2024-03-11", "2024-04-10"]
    found = mrp.poststratify(fit, pl.DataFrame({"day": later, "count": 1}), "day")
    assert found["estimate"].to_list() == pytest.approx([0.48, 0.55, 0.55, 0.55], abs=0.012)
    variances = logit(np.array(found["draws"].to_list())).var(axis=1)
    assert (variances[3] - variances[1]) / (variances[2] - variances[1]) == pytest.approx(4, 0.25)


@pytest.mark.parametrize(
    ("levels", "gaps"),
    [
        (["wave 2", "Wave 10"], [8]),
        (["18-29", "30-44", "65+"], [12, 35]),
        (["2023-11", "2023-12", "2024-02"], [1, 2]),
        (["12/2023", "1/2024"], [1]),
        (["Q4 2023", "Q1 2024", "Q3 2024"], [1, 2]),
        (["2024/9/28", "2024/10/5"], [7]),
    ],
)
def test_labels_tell_their_order_and_their_gaps(levels, gaps):
    assert np.diff(parse_level_positions(levels, [])).tolist() == gaps


@pytest.mark.parametrize(
    "levels", [["28/9", "5/10"], ["12/30", "1/5"], ["28-9", "5-10"], ["12-30", "1-5"]]
)
def test_labels_that_could_be_in_either_order_need_one_given(levels):
    with pytest.raises(mrp.InputError, match="isn't clear"):
        parse_level_positions(levels, [])
    assert parse_level_positions(levels, levels).tolist() == [0, 1]


def test_an_election_s_last_period_follows_a_given_order():
    model = Model(period="days_left", order={"days_left": ["30", "10", "2"]})
    assert (
        resolve_election_period(None, ["10", "2", "30"], FitPlan.model_construct(model=model))
        == "2"
    )


def test_a_curve_stays_tame_outside_the_data():
    x = np.linspace(0, 1, 50)
    cells = pl.DataFrame({"x": x, "yes": (2000 * expit(6 * (x - 0.5) ** 2)).round(), "n": 2000})
    fit = mrp.fit("s(x)", cells, "yes", trials="n", extrapolate=["x"])
    found = mrp.poststratify(fit, pl.DataFrame({"x": [0.5, 1, 2], "count": 1}), "x")["estimate"]
    assert found[:2].to_list() == pytest.approx([0.5, expit(1.5)], abs=0.015)
    assert found[2] < 0.95 < expit(6 * 1.5**2)


def test_offsets_powers_and_references_match_statsmodels():
    import statsmodels.api as sm

    rng = np.random.default_rng(1)
    x, past, group = (
        rng.normal(3, 1, 20_000),
        rng.uniform(0.2, 0.8, 20_000),
        rng.integers(3, size=20_000),
    )
    y = rng.binomial(1, expit(logit(past) + 0.2 * (x - 3) ** 2 - 0.3 * group))
    survey = pl.DataFrame({"x": x, "past": past, "group": group, "y": y, "count": 1})
    columns = np.column_stack([np.ones(len(x)), x, x**2, group == 0, group == 1])
    expected = sm.GLM(y, columns, sm.families.Binomial(), offset=logit(past)).fit()

    fit = mrp.fit("y ~ offset(logit(past)) + poly(x, 2) + relevel(group, ref = 2)", survey, "y")

    found = mrp.poststratify(fit, survey[:50].with_row_index("row"), "row")["estimate"]
    assert found.to_numpy() == pytest.approx(expected.fittedvalues[:50], abs=0.003)
    contrasts = fit.coefficients().filter(term="group")
    assert contrasts["estimate"].to_numpy() == pytest.approx(expected.params[3:], abs=0.005)


@pytest.mark.parametrize("numeric", [False, True])
def test_arviz_s_loo_matches_the_information_criterion(numeric):
    import statsmodels.api as sm

    rng = np.random.default_rng(2)
    x = rng.normal(size=1500)
    y = 10 * x + rng.normal(50, 20, len(x)) if numeric else rng.binomial(1, expit(x))
    expected = (sm.OLS if numeric else sm.Logit)(y, sm.add_constant(x)).fit()

    fit = mrp.fit("x", pl.DataFrame({"x": x, "y": y}), "y", numeric=numeric, log_likelihood=True)

    found = import_arviz().loo(fit.to_arviz())
    assert found.elpd_loo == pytest.approx(expected.llf - 2 - numeric, abs=0.6)
