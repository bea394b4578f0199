"""Where a formula, a survey and a frame meet, through the Python API."""

import duckdb
import jinja2
import numpy as np
import pandas as pd
import polars as pl
import pytest
from building import ROOT
from scipy.special import expit

import mrp_warehouse as mrp
from mrp_warehouse.utils.normalization import MISSING_MARKERS, normalize_keys

STATES = pl.DataFrame({"state": [1, 2, 3, 4], "n": 500, "yes": [100, 200, 300, 400]})
AREAS = pl.DataFrame(
    {"area": range(20), "x": np.linspace(30, 68, 20), "n": 100, "yes": range(40, 60)}
)


def estimates(formula, cells, frame=None, by="cell", **options):
    fit = mrp.fit(formula, cells, "yes", trials="n")
    frame = (cells if frame is None else frame).with_columns(count=1000)
    return mrp.poststratify(fit, frame, by, **options)["estimate"].to_list()


@pytest.mark.parametrize(
    "states", [[1.0, 2.0, 3.0, 4.0], ["01", "02", "03", "04"], [" 1", "2", "3.0", "4"]]
)
def test_levels_typed_differently_are_matched(states):
    found = estimates("(1 | state)", STATES, pl.DataFrame({"state": states}), "state")
    assert found == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.01)


@pytest.mark.parametrize(
    ("survey", "frame", "message"),
    [
        (list("abcd"), list("wxyz"), "no respondent has"),
        (
            ["white", "black", "latino", "other"],
            ["White", "Black", "Hispanic", "Other"],
            "'Hispanic'.*'latino'",
        ),
        (["1", "2", "3", "4"], ["1", "01", "3", "4"], "differ only in case, spaces or zeros"),
        (["a", "A", "b", "c"], list("abcd"), "survey's 'state' has 'A', 'a'"),
    ],
)
def test_levels_that_do_not_meet_are_refused(survey, frame, message):
    with pytest.raises(mrp.InputError, match=message):
        estimates(
            "(1 | state)",
            STATES.with_columns(state=pl.Series(survey)),
            pl.DataFrame({"state": frame}),
            (),
        )


def test_new_areas_are_accepted_when_they_are_said_to_be_new():
    frame = pl.DataFrame({"state": ["x", "y"]})
    found = estimates("(1 | state)", STATES, frame, "state", extrapolate="state")
    assert found == pytest.approx([0.5, 0.5], abs=0.04)


@pytest.mark.parametrize(
    ("formula", "value", "message"),
    [
        ("x", -999, "'-999' in '19', which looks like a code"),
        ("x", -1, "looks like a code"),
        ("x", 999_999, "looks like a code"),
        ("x", 200, "runs from 30 to 66"),
        ("log(x)", 0, "not a finite number"),
    ],
)
def test_a_covariate_that_the_survey_says_nothing_of_is_refused(formula, value, message):
    frame = AREAS.with_columns(AREAS["x"].clone().scatter(19, value))
    with pytest.raises(mrp.InputError, match=message):
        estimates(formula, AREAS.head(19), frame, "area")


def test_a_missing_value_code_among_respondents_is_refused():
    with pytest.raises(mrp.InputError, match="'-99', which looks like a code"):
        estimates("x", AREAS.with_columns(AREAS["x"].clone().scatter(3, -99)), by="area")


def test_polling_only_the_middle_of_a_covariate_is_refused_and_a_small_step_warns():
    with pytest.raises(mrp.InputError, match=r"in 10 of 20 areas"):
        estimates("x", AREAS[5:15], AREAS, "area")
    with pytest.warns(UserWarning, match=r"in 1 of 20 areas \('19'\)"):
        estimates("x", AREAS[:18], AREAS, "area")


def test_proportions_give_areas_and_no_total():
    frame = pl.DataFrame({"state": [1, 1, 2, 2], "count": [0.4, 0.6, 0.5, 0.5]})
    fit = mrp.fit("(1 | state)", STATES, "yes", trials="n")
    assert mrp.poststratify(fit, frame, "state")["estimate"].to_list() == pytest.approx(
        [0.2, 0.4], abs=0.01
    )
    with pytest.raises(mrp.InputError, match="proportions within each 'state'"):
        mrp.poststratify(fit, frame)


@pytest.mark.parametrize(
    ("formula", "logits"),
    [
        ("0 + x", lambda x, g: 0.1 * x),
        ("g:x", lambda x, g: -3 + (0.25 + 0.1 * g) * x),
        ("0 + x + g", lambda x, g: -3 + 0.3 * x + g),
        ("(0 + x | g)", lambda x, g: -0.5 + 0.1 * (2 * g - 1) * x),
        ("0 + g + (1 | g)", lambda x, g: -1 + 2 * g),
        ("x + (1 | x)", lambda x, g: -3 + 0.3 * x + 0.3 * (x == 11)),
    ],
)
def test_data_that_a_formula_describes_exactly_is_fitted_exactly(formula, logits):
    x, g = np.tile([10.0, 11, 12, 13], 2), np.repeat([0, 1], 4)
    truth = expit(logits(x, g))
    cells = pl.DataFrame(
        {"cell": range(8), "x": x, "g": np.array(["A", "B"])[g], "n": 20_000, "yes": 20_000 * truth}
    )
    assert estimates(formula, cells) == pytest.approx(truth, abs=0.004)


@pytest.mark.parametrize("formula", ["survey", "(1 | survey)", "(1 | survey:wave)"])
def test_a_level_that_is_averaged_over_counts_by_its_size(formula):
    cells = pl.DataFrame(
        {"survey": ["big", "small"], "wave": [1, 2], "n": [2000, 20], "yes": [1000, 16]}
    )
    found = estimates(formula, cells, pl.DataFrame({"cell": [1]}), average_over=["survey", "wave"])
    assert found == pytest.approx([0.503], abs=0.003)


def test_a_numeric_estimate_stays_within_its_bounds_and_keeps_an_interval():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 1000)
    survey = pl.DataFrame({"x": x, "y": np.clip(70 + 25 * x + rng.normal(0, 8, 1000), 0, 100)})
    frame = pl.DataFrame({"x": [0.0, 2.0], "count": 1})
    free, bounded = (
        mrp.poststratify(mrp.fit("x", survey, "y", numeric=each), frame, "x")
        for each in (True, (0, 100))
    )
    assert free["lower_90"][1] > 100 >= bounded["draws"][1].max() > bounded["lower_90"][1] > 99
    assert bounded["estimate"][0] == free["estimate"][0]


def test_fits_to_different_data_have_independent_draws_and_one_fit_is_repeatable():
    first, again, other = (
        mrp.fit("1", pl.DataFrame({"y": [yes], "n": [600]}), "y", trials="n").effects[0]
        for yes in (300, 300, 301)
    )
    assert (first == again).all()
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.15


def test_pandas_frames_are_taken():
    cells = (
        pd.DataFrame(STATES.to_dict(as_series=False))
        .astype({"state": "category"})
        .assign(count=1, unused=[1, "a", None, 2.5])
    )
    found = mrp.poststratify(mrp.fit("(1 | state)", cells, "yes", trials="n"), cells, "state")
    assert found["estimate"].to_list() == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.01)


def test_python_and_sql_match_spellings_alike():
    texts = [
        "Male",
        "male.",
        " male ",
        "a  b",
        "a\u00a0B",
        "09",
        "9.0",
        "9.50",
        "-01",
        "0",
        "1,2",
        "E\u0301",
        "01A",
    ]
    macros = jinja2.Template((ROOT / "macros/spelling.sql").read_text()).module
    table = pl.DataFrame({"text": texts + MISSING_MARKERS})
    found = (
        duckdb.from_arrow(table.to_arrow())
        .select(f"{macros.match_key('text')}, {macros.is_missing_mark('text')}")
        .pl()
    )
    assert found.to_series(0).to_list() == normalize_keys(table["text"]).to_list()
    assert found.to_series(1).to_list() == [False] * len(texts) + [True] * len(MISSING_MARKERS)


@pytest.mark.parametrize(
    "levels",
    [
        pd.Categorical([1, 2, 3]),
        pd.cut([20, 40, 60], [18, 30, 50, 99]),
        pd.period_range("2020", periods=3, freq="Y"),
    ],
    ids=["integers", "intervals", "periods"],
)
def test_pandas_categories_are_levels_and_not_a_slope(levels):
    cells = pd.DataFrame({"x": levels, "n": 4000, "yes": [1000, 3000, 2000], "count": 9})
    found = mrp.poststratify(mrp.fit("x", cells, "yes", trials="n"), cells, "x")
    assert found["estimate"].to_list() == pytest.approx([0.25, 0.75, 0.5], abs=0.01)


@pytest.mark.parametrize("day", ["2020-01-02", pd.Timestamp("2020-01-02")])
def test_a_day_is_held_however_it_is_spelled(day):
    cells = pd.DataFrame({"day": pd.date_range("2020", periods=2), "n": 4000, "yes": [1000, 3000]})
    fit = mrp.fit("(1 | day)", cells, "yes", trials="n")
    found = mrp.poststratify(fit, pl.DataFrame({"count": [9]}), at={"day": day})
    assert found["estimate"].item() == pytest.approx(0.75, abs=0.01)


def test_shares_codes_totals_and_shifted_codings_are_refused():
    with pytest.raises(mrp.InputError, match="holds shares"):
        mrp.fit("1", STATES.with_columns(yes=pl.col("yes") / 500), "yes", trials="n")
    with pytest.raises(mrp.InputError, match="'99', which looks like a code"):
        mrp.fit("1", pl.DataFrame({"y": [1, 2, 3, 4, 99]}), "y", numeric=(0, 100))
    with pytest.raises(mrp.InputError, match="'Total', which looks like the sum"):
        estimates("(1 | state)", STATES, pl.DataFrame({"state": [*"1234", "Total"]}), [])
    with pytest.raises(mrp.InputError, match="runs from 1 to 2"):
        estimates("state", STATES.head(2), pl.DataFrame({"state": [0, 1]}), [])


def test_a_number_that_the_terms_predict_exactly_is_fitted():
    survey = pl.DataFrame({"band": [*"abc"] * 500, "code": [1, 2, 3] * 500, "count": 1})
    found = mrp.poststratify(mrp.fit("band", survey, "code", numeric=True), survey, "band")
    assert found["estimate"].to_list() == pytest.approx([1, 2, 3], abs=0.01)
