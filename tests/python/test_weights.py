"""Stabilised weights, against known truths."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import mrp_warehouse as mrp

AREAS, EACH = 50, 200
POPULATIONS = np.repeat([2e6, 1e5], [5, 45])
FRAME = pl.DataFrame({"area": range(AREAS), "count": POPULATIONS})
AREA = np.repeat(np.arange(AREAS), EACH)


def test_with_design_weights_mrp_beats_raw_means_and_its_intervals_cover():
    errors, raw_errors, covered = [], [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        truth = expit(rng.normal(0, 0.5, AREAS))
        answers = rng.binomial(1, truth[AREA])
        survey = pl.DataFrame({"area": AREA, "y": answers, "w": POPULATIONS[AREA] / EACH})
        fit = mrp.fit("(1 | area)", survey, "y", weight="w")
        found = mrp.poststratify(fit, FRAME, "area")
        errors.append(abs(found["estimate"].to_numpy() - truth))
        raw_errors.append(abs(answers.reshape(AREAS, EACH).mean(axis=1) - truth))
        covered.append(
            (found["lower_90"].to_numpy() < truth) & (truth < found["upper_90"].to_numpy())
        )
    assert fit.diagnostics.effective_respondents == pytest.approx(AREAS * EACH, rel=1e-3)
    assert np.mean(errors) < np.mean(raw_errors)
    assert 0.87 <= np.mean(covered) <= 0.93


def test_the_part_of_a_weight_that_the_model_lacks_still_corrects_the_sample():
    """Graduates are a quarter of the people and half the sample, and the formula omits them."""
    is_graduate = np.arange(len(AREA)) % 2
    survey = pl.DataFrame(
        {
            "area": AREA,
            "y": np.random.default_rng(0).binomial(1, 0.2 + 0.6 * is_graduate),
            "w": POPULATIONS[AREA] * (1.5 - is_graduate),
        }
    )
    fit = mrp.fit("(1 | area)", survey, "y", weight="w")
    assert mrp.poststratify(fit, FRAME)["estimate"].item() == pytest.approx(0.35, abs=0.015)
    assert fit.diagnostics.effective_respondents == pytest.approx(0.8 * len(AREA), rel=0.05)


def test_a_small_oversampled_group_keeps_its_respondents():
    cells = pl.DataFrame(
        {"group": ["many", "few"], "n": [9500, 500], "y": [4750, 400], "w": [50.0, 1.0]}
    )
    fit = mrp.fit("group", cells, "y", trials="n", weight="w")
    assert fit.diagnostics.effective_respondents == pytest.approx(10_000, rel=1e-3)


def test_each_poll_s_weights_have_their_own_scale():
    cells = pl.DataFrame({"poll": [1, 2], "n": 1000, "y": [400, 600], "w": [1.0, 5000.0]})
    fit = mrp.fit("1", cells, "y", trials="n", weight="w", poll="poll")
    assert expit(fit.effects.mean()) == pytest.approx(0.5, abs=0.002)
