import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from simulation import simulate

import mrp_warehouse as mrp
from mrp_warehouse.inference.convergence import import_arviz
from mrp_warehouse.poststratification import poststratifier

THREE_AREAS = pl.DataFrame({"area": ["a", "b", "c"], "yes": 5, "count": 10, "x": [1.0, 2.0, 4.0]})


@pytest.fixture(scope="module")
def simulation():
    return simulate(4000, 60, slopes=True, unsampled=0.1)


@pytest.fixture(scope="module")
def fit(simulation):
    return mrp.fit(simulation.formula, simulation.survey, "answer")


def draws_of(table):
    return np.array(table["draws"].to_list())


def test_poststratification_matches_a_plain_sum_over_cells(simulation, fit, monkeypatch):
    frame = simulation.frame.filter(
        pl.col("area").is_in(simulation.survey["area"].unique().implode())
    )
    survey = simulation.survey
    income = ((frame["income"] - survey["income"].mean()) / survey["income"].std(ddof=0)).to_numpy()

    def effects(term, levels):
        draws = fit.draws(term)
        return np.array(
            [draws[level] if level in draws.columns else np.zeros(1000) for level in levels]
        )

    eta = fit.draws("Intercept").to_numpy().T + income[:, None] * fit.draws("income").to_numpy().T
    eta += sum(effects(name, frame[name]) for name in ("sex", "race", "education", "area", "state"))
    eta += income[:, None] * effects("income | race", frame["race"])
    eta += effects("sex | state", frame["state"] + ":" + frame["sex"])
    counts = frame["count"].to_numpy().reshape(-1, 40, 1)
    expected = (counts * expit(eta).reshape(-1, 40, 1000)).sum(axis=1) / counts.sum(axis=1)

    monkeypatch.setattr(poststratifier, "BLOCK_VALUES", 5000)
    assert draws_of(mrp.poststratify(fit, frame, "area")) == pytest.approx(expected, abs=1e-5)


def test_draws_are_averaged_before_they_are_summarised():
    cells = pl.DataFrame({"cell": ["a", "b"], "yes": 1, "count": 2})
    fit = mrp.fit("0 + cell", cells, "yes", trials="count", draws=100)
    fit.effects[:] = np.tile(logit([[0.2, 0.8], [0.8, 0.2]]), 50)
    assert draws_of(mrp.poststratify(fit, cells)) == pytest.approx(0.5, abs=1e-6)


def test_an_unsampled_area_has_its_own_effect_in_every_call(simulation, fit):
    first = draws_of(mrp.poststratify(fit, simulation.frame, "area"))
    alone = draws_of(mrp.poststratify(fit, simulation.frame.filter(area="area_00001"), "area"))
    assert alone[0] == pytest.approx(first[1], abs=1e-6)
    assert abs(np.corrcoef(first[0], first[1])[0, 1]) < 0.3


def test_a_variable_that_the_frame_lacks_is_held_or_averaged():
    cells = pl.DataFrame({"year": [2016, 2018, 2020], "yes": [200, 500, 900], "n": 1000})
    fit = mrp.fit("(1 | year)", cells, "yes", trials="n")
    frame = pl.DataFrame({"count": [1]})
    averaged = mrp.poststratify(fit, frame, average_over=["year"])
    assert averaged["estimate"][0] == pytest.approx(expit(logit([0.2, 0.5, 0.9]).mean()), abs=0.005)
    assert averaged["sd"][0] < 0.02
    assert mrp.poststratify(fit, frame, at={"year": 2020})["estimate"][0] == pytest.approx(
        0.9, abs=0.005
    )
    with pytest.raises(mrp.InputError, match="no column 'year'"):
        mrp.poststratify(fit, frame)


@pytest.mark.parametrize("weights", [[1, 1, 4], [10, 10, 40]])
def test_weights_become_kish_counts(weights):
    weighted = mrp.fit("1", pl.DataFrame({"y": [1, 0, 1], "w": weights}), "y", weight="w")
    counted = mrp.fit("1", pl.DataFrame({"y": [5 / 3], "n": [2]}), "y", trials="n", private=False)
    assert weighted.effects == pytest.approx(counted.effects, abs=1e-4)


def test_identical_areas_keep_a_positive_scale():
    fit = mrp.fit("(1 | area)", THREE_AREAS, "yes", trials="count")
    estimates = mrp.poststratify(fit, THREE_AREAS, "area")
    assert fit.draws("area")["(scale)"].min() > 0
    assert (estimates["upper_90"] - estimates["lower_90"]).min() > 0.2


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("(1 | area)", THREE_AREAS.with_columns(yes=10)),
        ("(1 | area)", THREE_AREAS.with_columns(yes=0, count=5000)),
        ("x + copy + (1 | area)", THREE_AREAS.with_columns(copy="x")),
        ("(1 | area) + (1 | copy)", THREE_AREAS.with_columns(copy="area")),
        ("(1 | area)", THREE_AREAS.head(1)),
    ],
)
def test_degenerate_data_gives_finite_estimates(formula, cells):
    estimates = mrp.poststratify(mrp.fit(formula, cells, "yes", trials="count"), cells, "area")
    assert estimates["estimate"].to_numpy() == pytest.approx(
        cells["yes"] / cells["count"], abs=0.07
    )


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("x", {"x": 3.0}, "'x' is 3 for every respondent"),
        ("log(x)", {"x": pl.col("x") - 1}, "not a finite number where 'x' is '0.0'"),
        ("log(area)", {}, "needs numbers"),
        ("(1 | aera)", {}, "Did you mean 'area'"),
        ("x", {"x": pl.Series([1.0, None, 2.0])}, "nulls in column 'x', at rows '1'"),
        ("x", {"yes": 11}, "between 0 and the number of trials"),
    ],
)
def test_bad_input_is_named(formula, change, message):
    with pytest.raises(mrp.InputError, match=message):
        mrp.fit(formula, THREE_AREAS.with_columns(**change), "yes", trials="count")


def test_a_fixed_level_without_respondents_is_not_guessed():
    fit = mrp.fit("area", THREE_AREAS.head(1), "yes", trials="count")
    with pytest.raises(mrp.InputError, match="No respondent has 'b', 'c'"):
        mrp.poststratify(fit, THREE_AREAS, "area")


def test_row_order_level_names_and_units_change_nothing(simulation, fit):
    def disguised(table):
        renamed = pl.col("sex", "race", "area").str.reverse().str.replace_all("0", "z")
        return table.sample(fraction=1, shuffle=True, seed=1).with_columns(
            renamed, pl.col("income") * 1000 + 5, original="area"
        )

    other = mrp.fit(simulation.formula, disguised(simulation.survey), "answer")
    after = mrp.poststratify(other, disguised(simulation.frame), "original")
    before = mrp.poststratify(fit, simulation.frame, "area")
    assert ((after["estimate"] - before["estimate"]).abs() / before["sd"]).max() < 0.12


def test_a_saved_fit_opens_whole_and_a_damaged_one_is_refused(fit, tmp_path):
    fit.save(path := tmp_path / "fit.npz")
    assert mrp.Fit.load(path).coefficients().equals(fit.coefficients())
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(mrp.InputError, match="can't be read as a saved fit"):
        mrp.Fit.load(path)


def test_arviz_summarises_the_posterior(fit):
    summary = import_arviz().summary(
        fit.to_arviz(), var_names=["income", "area (scale)"], kind="stats"
    )
    expected = [fit.draws("income").mean().item(), fit.draws("area")["(scale)"].mean()]
    assert summary["mean"].astype(float).to_list() == pytest.approx(expected, abs=0.01)
