"""`formula: auto`, stacking, neighbours and the comparison of formulas, in one simulated study."""

import numpy as np
import polars as pl
import pytest
import yaml
from building import mrpw_build, write_study
from scipy.special import expit
from structured_terms import SIDE, grid_pairs

from mrp_warehouse.formula.model_formula import parse_formula

RIGHT, WRONG = "income + (1 | race) + (1 | area)", "(1 | sex) + (1 | state)"
STUDY = f"""
name: grid
surveys: [{{name: s, path: survey.csv}}]
questions:
  - &yes {{name: automatic, column: y, positive: 1, negative: 0}}
  - {{<<: *yes, name: right, model: {{formula: right ~ {RIGHT}}}}}
  - {{<<: *yes, name: stacked, model: {{formula: ["{WRONG}", "{RIGHT}"]}}}}
  - {{<<: *yes, name: near, model: {{formula: "neighbours(income) + spatial(area)"}}}}
  - {{<<: *yes, name: weekly, model: {{period: week}}}}
  - {{name: rated, column: rating, numeric: {{}}, model: {{formula: ["{WRONG}", auto]}}}}
geographies:
  - name: g
    frame: {{path: frame.csv}}
    areas: {{path: areas.csv, name: name}}
    covariates: [{{path: results.csv}}]
    neighbours: {{path: pairs.csv}}
validation:
  outside: [{{name: real, question: right, geography: g, results: {{path: results.csv, share: share}}}}]
  cross_validation:
    questions: [right, stacked]
    formulas: {{wrong: "{WRONG}", nearly: "sex + {RIGHT}", chosen: auto}}
"""


def ids(numbers):
    return [f"a{number:03}" for number in numbers]


@pytest.fixture(scope="module")
def files():
    rng, count = np.random.default_rng(1), SIDE**2
    income, (area, race, sex) = rng.normal(size=count), np.indices((count, 3, 2)).reshape(3, -1)
    smooth = 0.4 * np.sin(np.arange(count) % SIDE / 2) + 0.4 * np.cos(np.arange(count) // SIDE / 2)
    chance = expit((0.5 * income + smooth)[area] + 0.6 * race - 0.6)
    cells = pl.DataFrame({"area_id": ids(area), "race": race, "sex": sex, "is_white": race == 0})
    asked = rng.integers(len(area), size=3000)
    answers = {
        "y": rng.binomial(1, chance[asked]),
        "rating": rng.normal(chance[asked], 0.3).round(1),
    }
    areas = {
        "area_id": ids(range(count)),
        "name": [f"Area {number}" for number in range(count)],
        "state": [f"s{number % 25}" for number in range(count)],
        "income": income,
        "residents": rng.lognormal(9, 1.2, count).round(),
        "seats": rng.integers(1, 4, count),
        "county_fips": rng.permutation(9000)[:count],
        "rank": rng.permutation(count),
        "patchy": [None, *rng.normal(size=count - 1)],
        "coded": [-999, *rng.uniform(size=count - 1)],
    }
    share = np.bincount(area, chance) / 6
    return {
        "survey_csv": cells[asked].with_columns(**answers, week=rng.integers(1, 7, 3000)),
        "frame_csv": cells.with_columns(count=100),
        "areas_csv": pl.DataFrame(areas, strict=False),
        "results_csv": pl.DataFrame(
            {"area_id": areas["area_id"], "share": share, "lead": share - 0.5}
        ),
        "pairs_csv": pl.DataFrame(
            dict(zip(["area_id", "neighbour_id"], map(ids, grid_pairs()), strict=True))
        ),
    }


@pytest.fixture(scope="module")
def build(folder, files):
    return mrpw_build(write_study(folder, STUDY, **files), folder / "out").succeeded()


def formula_of(build, question):
    return build.table("fits", question=question)["formula"].item()


def error_of(build, files, question):
    found = build.table("estimates", question=question, period="all")
    both = found.join(files["results_csv"], on="area_id")
    return (both["estimate"] - both["share"]).abs().mean()


def test_auto_uses_what_is_shared_and_given_but_no_key_seat_or_result(build):
    formula = parse_formula(formula_of(build, "automatic"))
    own = {name.removeprefix("neighbours(").removesuffix(")") for name in formula.variables}
    assert own == {"income", "residents", "race", "sex", "area", "state"}
    assert {"income", "log(residents)", "race:sex", "spatial(area)"} <= {
        t.name for t in formula.terms
    }
    assert "rw(week)" in formula_of(build, "weekly")


def test_auto_says_what_it_chose_and_what_it_left_out(build):
    assert formula_of(build, "automatic") in build.console
    assert build.line_with("areas.csv", "leaves out 'patchy'", "`fill`")
    assert build.line_with("areas.csv", "leaves out 'coded'", "-999")


def test_auto_is_as_accurate_as_the_written_formula(build, files):
    assert error_of(build, files, "automatic") < error_of(build, files, "right")


def test_the_chosen_formula_can_be_pasted(build, files, tmp_path):
    study = yaml.safe_load(STUDY) | {"validation": {}}
    study["questions"] = study["questions"][:1]
    study["model"] = {"formula": formula_of(build, "automatic")}
    pasted = mrpw_build(write_study(tmp_path, study, **files), tmp_path / "out").succeeded()
    ours, theirs = (each.table("estimates", question="automatic") for each in (pasted, build))
    assert ours["estimate"].to_numpy() == pytest.approx(theirs["estimate"].to_numpy(), abs=0.004)


def test_stacking_favours_the_true_formula(build, files):
    for question in ("stacked", "rated"):
        weights = build.table("formula_weights", question=question).sort("formula_number")
        assert weights["formula"][0] == WRONG
        assert weights["weight"].sum() == pytest.approx(1, abs=1e-5)
        assert weights["weight"][1] > 0.85
    assert error_of(build, files, "stacked") < 1.15 * error_of(build, files, "right")
    assert "formula 2: income" in build.table("coefficients", fit_id="stacked @ g")["term"]


def test_cross_validation_tells_a_real_difference_from_none(build):
    rows = build.table(
        "formula_differences", check_name="cross_validation_areas", question="right", method="mrp"
    )
    found = {row["other_method"]: row for row in rows.iter_rows(named=True)}
    assert found["wrong"]["log_loss_difference"] < -5 * found["wrong"]["standard_error"]
    assert abs(found["nearly"]["log_loss_difference"]) < 3 * found["nearly"]["standard_error"]
    assert found["nearly"]["standard_error"] < found["wrong"]["standard_error"] / 5
    assert found["chosen"]["log_loss_difference"] > 0


def test_a_file_of_pairs_links_both_ways(build):
    pairs = build.private("select area_number, neighbour_number from int_neighbours")
    assert sorted(pairs.rows()) == sorted(
        map(tuple, np.hstack([grid_pairs(), grid_pairs()[::-1]]).T)
    )
