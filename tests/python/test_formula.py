from pathlib import Path

import numpy as np
import polars as pl
import pytest

from mrp_warehouse import InputError
from mrp_warehouse.formula.model_formula import drop_variables, parse_formula
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.inference.survey_data import SurveyData

FROM_R = Path(__file__).with_name("from_r")


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("a * b", ["Intercept", "a", "b", "a:b"]),
        ("0 + log(x) + (1 | race:education)", ["log(x)", "race:education"]),
        ("(1 | state/area)", ["Intercept", "state", "state:area"]),
        ("(1 + sex || state)", ["Intercept", "state", "sex | state"]),
        ("`median income` +\n (1 | a:b) + (1 | b:a)", ["Intercept", "median income", "a:b"]),
        (
            "y ~ poly(log(x), 2) + I(z^2)",
            ["Intercept", "scale(log(x))", "I(scale(log(x))^2)", "I(z^2)"],
        ),
        ("s(x) + offset(logit(p))", ["Intercept", "x", "s(x)", "offset(logit(p))"]),
        ("(1 | a) + spatial(a) + rw(w, by = r)", ["Intercept", "a", "spatial(a)", "rw(w, by = r)"]),
        (
            "relevel(r, ref = 'a b') * log(neighbours(x))",
            ["Intercept", "r", "log(neighbours(x))", "r:log(neighbours(x))"],
        ),
        ("(a + b) ** 2 - a:b", ["Intercept", "a", "b"]),
        ("x + (x - 1 | g) + (x + 0 | h)", ["Intercept", "x", "x | g", "x | h"]),
        ("year + (1 | year) + (1 | Residual)", ["Intercept", "year", "1 | year", "1 | Residual"]),
    ],
)
def test_terms_expand_as_in_lme4(text, terms):
    assert [term.name for term in parse_formula(text).terms] == terms
    rewritten = drop_variables(parse_formula(f"{text} + extra"), ["extra"])
    assert parse_formula(rewritten).terms == parse_formula(text).terms


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("open('x', 'w')", "functions are"),
        ("os.system('true')", "functions are"),
        ("log(exit())", "functions are"),
        ("{a + 1}", "only column names"),
        ("__import__('os')", "functions are"),
        ("a b", "'\\+' is missing"),
        ("log(y) ~ a", "before the '~'"),
        ("I(x + 1)", "only a power"),
        ("s(x):g", "can only be added"),
        ("log(s(x))", "inside another"),
        ("s(x, k = 5)", "can't take ','"),
        ("poly(x, 99)", "from 1 to 6"),
        ("s(factor(x))", "not a number"),
        ("factor(x, ref =", "brackets don't match"),
        ("1 | a", "needs brackets"),
        ("a + 2", "only column names"),
        ("`a", "not closed"),
        ("a & b", "not an operator"),
        ("age^2", "To square a number"),
        ("a * (1 | g)", "can only be added"),
        ("a - (1 | g)", "can't be subtracted"),
        ("`a:b` + a:b", "two terms would be called 'a:b'"),
        ("*".join("abcdefghijklmnopqrstuvwxyz"), "limit of 200"),
        ("(" * 900 + "a" + ")" * 900, "nested too deeply"),
        ("a + " * 6000 + "a", "limit of 20,000"),
        ("", "can't be read"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused_with_its_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_formula(text)


def spelled(predictors, groups):
    return frozenset(predictors) - {"1"}, frozenset(groups) - {""}


def test_generated_formulas_mean_what_they_mean_in_r_or_are_refused():
    """Equal residuals mean an equal column space: no contrast or centring has changed the model."""
    data, cases = (
        pl.read_csv(FROM_R / "data.csv"),
        pl.read_csv(FROM_R / "formulas.tsv", separator="\t"),
    )
    data, ones = data.with_columns(g="copy", h="a"), np.ones(data.height)
    rows, refused = SurveyData(data, ones, ones, ones, np.zeros(data.height, int)), []
    for text, labels, residual_squares in cases.rows():
        try:
            formula = parse_formula(text)
            cells = Regression.from_formula(formula, rows, Settings()).cells
        except InputError as error:
            refused.append(str(error))
            continue
        in_r = (label.partition(" | ") for label in labels.split(";"))
        assert {spelled([each.name for each in t.predictors], t.groups) for t in formula.terms} == {
            spelled(product.split(":"), groups.split(":")) for product, _, groups in in_r
        }, text
        is_fixed = cells.design.repeat_per_column(
            [not block.is_grouped for block in cells.design.blocks]
        )
        matrix = cells.matrix.toarray()[cells.cell_of_row][:, is_fixed]
        residuals = data["y"].to_numpy() - matrix @ np.linalg.lstsq(matrix, data["y"], 1e-11)[0]
        assert residuals @ residuals == pytest.approx(residual_squares, rel=1e-6), text
    assert len(refused) < 0.12 * cases.height, refused
