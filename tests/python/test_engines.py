"""Both engines, against quadrature, known truths, statsmodels and PyMC."""

import numpy as np
import polars as pl
import pytest
from accuracy import distance
from building import read_text
from real_data import FIXED, GROUPS, Case
from scipy import stats
from scipy.special import expit
from simulation import simulate

import mrp_warehouse as mrp
from mrp_warehouse.inference import fitting


def test_fixed_effects_match_statsmodels():
    import statsmodels.api as sm

    survey = simulate(20_000, 30).survey
    income = (survey["income"] - survey["income"].mean()) / survey["income"].std()
    is_rarer = survey["sex"] != survey["sex"].mode()[0]
    columns = sm.add_constant(np.column_stack([income, is_rarer]))
    expected = sm.Logit(survey["answer"].to_numpy(), columns).fit(disp=False)

    found = mrp.fit("income + sex", survey, "answer", draws=4000).coefficients()

    assert found["estimate"].to_numpy() == pytest.approx(expected.params, abs=0.002)
    assert found["sd"].to_numpy() == pytest.approx(expected.bse, rel=0.06)


@pytest.mark.parametrize(
    ("successes", "trials", "method"),
    [([30, 50, 70, 45], 100, "approximation"), ([0, 0, 1, 4], 12, "refined")],
)
def test_a_small_model_matches_numerical_integration(successes, trials, method):
    intercept, scale = np.linspace(-9, 5, 281)[:, None], np.linspace(0.005, 4.5, 300)
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)
    chance = expit(intercept[..., None] + scale[:, None] * nodes)
    each = [stats.binom.pmf(count, trials, chance) for count in successes]
    prior = stats.norm.pdf(intercept, 0, 2.5) * stats.halfnorm.pdf(scale)
    others = prior * np.prod([likelihood @ weights for likelihood in each[1:]], axis=0)
    moments = [(others * ((each[0] * chance**power) @ weights)).sum() for power in range(3)]
    mean = moments[1] / moments[0]
    sd = np.sqrt(moments[2] / moments[0] - mean**2)

    cells = pl.DataFrame({"area": list("abcd"), "yes": successes, "count": trials})
    fit = mrp.fit("(1 | area)", cells, "yes", trials="count", draws=4000)
    found = mrp.poststratify(fit, cells, "area").row(0, named=True)

    assert fit.diagnostics.method == method
    assert found["estimate"] == pytest.approx(mean, abs=0.08 * sd)
    assert found["sd"] == pytest.approx(sd, rel=0.07)


def test_intervals_cover_the_truth_also_in_unsampled_areas():
    scored = []
    for seed in range(80):
        simulation = simulate(4000, 200, rate=0.4, slopes=seed % 2, seed=seed, unsampled=0.2)
        fit = mrp.fit(simulation.formula, simulation.survey, "answer", seed=seed)
        scored.append(
            mrp.poststratify(fit, simulation.frame, "area").join(simulation.truth, on="area")
        )
    covered = pl.concat(scored).group_by(pl.col("respondents") > 0)
    coverage = covered.agg(pl.col("truth").is_between("lower_90", "upper_90").mean())["truth"]
    assert len(coverage) == 2
    assert coverage.is_between(0.87, 0.93).all(), coverage


@pytest.fixture(scope="module")
def sloped():
    simulation = simulate(3000, 60, slopes=True, seed=3)
    priors = {"terms": {"area": {"sd": 0.3}, "income": {"mean": 1.0, "sd": 0.1}}}
    arguments = (simulation.formula, simulation.survey, "answer")
    fits = [
        mrp.fit(*arguments, weight="weight", priors=priors, draws=3000, engine=engine)
        for engine in ("fast", "nuts")
    ]
    return simulation, *fits


def test_fast_agrees_with_nuts_with_weights_slopes_and_priors(sloped):
    simulation, fast, nuts = sloped
    found = distance(*(mrp.poststratify(fit, simulation.frame, "area") for fit in (fast, nuts)))
    assert found["gap_in_sd"] < 0.1
    assert 0.95 < found["sd_ratio"] < 1.05
    # The intercept and group means are confounded, and NUTS restores them after sampling.
    assert distance(fast.coefficients(), nuts.coefficients())["gap_in_sd"] < 0.1
    assert fast.draws("Intercept").std().item() == pytest.approx(
        nuts.draws("Intercept").std().item(), rel=0.15
    )


def test_nuts_reports_its_convergence(sloped):
    diagnostics = sloped[2].diagnostics
    assert (diagnostics.engine, diagnostics.divergences) == ("nuts", 0)
    assert diagnostics.max_r_hat < 1.05
    assert diagnostics.min_ess > 100


def test_a_tight_prior_pulls_its_coefficient(sloped):
    assert sloped[1].draws("income").mean().item() > 0.7


def test_a_poor_approximation_is_an_error_without_a_fallback():
    simulation = simulate(300, 14, rate=0.02)
    with pytest.raises(mrp.FitError, match="approximation's error"):
        mrp.fit(simulation.formula, simulation.survey, "answer", fallback=False)


def test_a_failed_refinement_is_handed_to_nuts(monkeypatch):
    def fail(problem, settings):
        raise mrp.FitError("refinement did not mix")

    monkeypatch.setattr(fitting, "sample_fast", fail)
    fit = mrp.fit("1", pl.DataFrame({"yes": [30], "n": [100]}), "yes", trials="n")
    assert fit.diagnostics.note == "handed to NUTS because refinement did not mix"
    assert expit(fit.draws("Intercept").to_numpy()).mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("size", ["n5000", "full"])
def test_reference_estimates_match_pymc(real_data, size):
    case = Case(read_text(real_data / f"reference/cells_{size}.csv"), GROUPS)
    fit = mrp.fit(case.formula, case.cells, "successes", trials="trials")
    found = mrp.poststratify(fit, read_text(real_data / "reference/frame.csv"), "area_id")
    both = found.join(read_text(real_data / f"reference/estimates_{size}.csv"), on="area_id")
    assert fit.coefficients().filter(kind="fixed")["term"].to_list() == ["Intercept", *FIXED]
    assert both.height == 436
    assert (both["estimate"] - both["nuts_mean"]).abs().mean() < 0.002
    assert 0.93 < (both["sd"] / both["nuts_sd"]).median() < 1.07


def weak_covariates(count):
    rng = np.random.default_rng(4)
    numbers, slopes = rng.normal(size=(1500, count)), rng.normal(0, 0.05, count)
    survey = pl.DataFrame(numbers).with_columns(y=rng.binomial(1, expit(numbers @ slopes)))
    return " + ".join(survey.columns[:-1]), survey, slopes


def test_covariates_that_share_a_scale_are_nearer_the_truth():
    formula, survey, slopes = weak_covariates(20)
    free, shrunk = (
        mrp.fit(each, survey, "y").coefficients() for each in (formula, f"shrink({formula})")
    )
    errors = [((each["estimate"][1:21].to_numpy() - slopes) ** 2).mean() for each in (shrunk, free)]
    assert errors[0] < 0.7 * errors[1]
    assert shrunk.row(-1)[:3] == ("shrink 1", "(scale)", "scale")


def test_both_engines_agree_on_a_shared_scale():
    formula, survey, _ = weak_covariates(3)
    survey = survey.with_columns(a=pl.int_range(1500) % 5, b=pl.int_range(1500) % 7)
    formula = f"shrink({formula}) + shrink((1 | a) + (1 | b))"
    fast, nuts = (
        mrp.fit(formula, survey, "y", draws=3000, engine=engine).coefficients()
        for engine in ("fast", "nuts")
    )
    assert ((fast["estimate"] - nuts["estimate"]) / nuts["sd"]).abs().mean() < 0.1
    assert 0.95 < (fast["sd"] / nuts["sd"]).median() < 1.05
