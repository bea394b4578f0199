"""The rules for past results, new candidacies, scenarios and sample adjustment, without a build."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from mrp_warehouse.elections.baseline import complete_baseline
from mrp_warehouse.elections.contests import mask_uncontested
from mrp_warehouse.elections.sample_adjustment import (
    Controls,
    _estimate_false_recall,
    build_demographic_controls,
    build_recall_controls,
    compute_adjustment,
)
from mrp_warehouse.elections.scenarios import shift_shares
from mrp_warehouse.inference.survey_data import SurveyData

NAN = np.nan


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ([[1.0, 0.0]], [[NAN, NAN]]),
        ([[0.95, 0.05], [0.55, 0.45]], [[NAN, NAN], [0.55, 0.45]]),
        ([[0.95, 0.05], [0.9, 0.1]], [[0.95, 0.05], [0.9, 0.1]]),
        ([[0.5, 0.48, 0.02], [0.4, 0.45, 0.15]], [[0.5, 0.48, 0.02], [0.4, 0.45, 0.15]]),
        ([[0.499, 0.499, 0.002], [0.4, 0.4, 0.2]], [[0.5, 0.5, 0], [0.4, 0.4, 0.2]]),
    ],
    ids=["unopposed", "token opponent", "safe twice", "collapse", "token third party"],
)
def test_mask_uncontested_separates_token_from_weak_candidates(shares, expected):
    actual = mask_uncontested(np.array(shares)[..., None])[..., 0]
    assert actual == pytest.approx(np.array(expected), nan_ok=True)


@pytest.mark.parametrize(("next_safest_share", "is_contested"), [(0.75, False), (0.97, True)])
def test_mask_uncontested_compares_a_sole_result_with_the_other_areas(
    next_safest_share, is_contested
):
    shares = np.array([0.993, next_safest_share, 0.6, 0.5, 0.4])
    actual = mask_uncontested(np.array([[shares, 1 - shares]]))[0, 0]
    assert (~np.isnan(actual)).tolist() == [is_contested, True, True, True, True]


@pytest.mark.parametrize(
    ("shares", "gains", "expected"),
    [
        ([0.5, 0.5], {0: 0.03, 1: -0.03}, [0.53, 0.47]),
        ([0.4, 0.4, 0.2], {0: 0.03, 1: -0.03}, [0.43, 0.37, 0.2]),
        ([0.4, 0.3, 0.2, 0.1], {0: 0.02, 1: 0.01}, [0.42, 0.31, 0.18, 0.09]),
        ([0.6, 0.0, 0.4], {0: 0.03, 1: -0.03}, [0.6, 0.0, 0.4]),
        ([0.6, 0.01, 0.39], {0: 0.03, 1: -0.03}, [0.61, 0.0, 0.39]),
        ([0.0, 0.6, 0.4], {0: 0.03, 1: -0.03}, [0.0, 0.6, 0.4]),
        ([0.5, 0.5, 0.0], {0: 0.03, 1: -0.01}, [0.51, 0.49, 0.0]),
        ([0.5, 0.3, 0.2], {0: -0.05}, [0.45, 0.33, 0.22]),
        ([0.5, 0.5, 0.0], {0: 0.1, 1: 0.1}, [0.5, 0.5, 0.0]),
        ([1.0, 0.0], {0: -0.03, 1: 0.03}, [1.0, 0.0]),
    ],
)
def test_shift_shares_gives_each_named_party_its_gain(shares, gains, expected):
    actual = shift_shares(np.array(shares, np.float32)[:, None, None], gains)
    assert actual.ravel() == pytest.approx(expected, abs=1e-6)


def complete_three_regions(third_party_past, third_party_supporters, has_candidates=False):
    """Return the third party's baseline in three regions of one area and 1,000 respondents each."""
    third = np.array(third_party_past)
    rest = 1 - np.nan_to_num(third)
    supporters = np.array(third_party_supporters, float)
    baseline = complete_baseline(
        np.array([0.6 * rest, 0.4 * rest, third]),
        np.ones((3, 3), bool),
        np.full(3, has_candidates),
        np.array([(1000 - supporters) / 2, (1000 - supporters) / 2, supporters]),
        np.arange(3),
    )
    assert baseline.shares.sum(axis=0) == pytest.approx(1)
    assert baseline.shares[0] / baseline.shares[1] == pytest.approx(1.5)
    return baseline.shares[2]


def test_complete_baseline_extends_a_regional_party_only_where_it_has_support():
    actual = complete_three_regions([0.4, NAN, NAN], [400, 3, 200])
    assert actual[:2].tolist() == [pytest.approx(0.4), 0]
    assert actual[2] == pytest.approx(0.2, abs=0.005)


def test_complete_baseline_keeps_a_listed_candidate_without_supporters():
    assert 0 < complete_three_regions([0.4, NAN, NAN], [400, 0, 0], has_candidates=True)[1] < 0.01


def test_complete_baseline_confines_a_new_party_to_its_regions():
    assert complete_three_regions([NAN] * 3, [150, 150, 0]) == pytest.approx(
        [0.15, 0.15, 0], abs=0.002
    )


def adjust_poll(
    graduate_share, design_effect, has_turnout=False, recall_weight=None, unweighted_share=None
):
    """Return the adjusted mean of a poll of one area where 30% are graduates.

    Graduates answer yes 80% of the time and others 40%, so the poststratified mean is 0.52.
    """
    levels = pl.Series("education", ["graduate", "graduate", "other", "other"])
    answers = np.array([1, 0, 1, 0])
    weights = 10_000 * np.repeat([graduate_share, 1 - graduate_share], 2) * [0.8, 0.2, 0.4, 0.6]
    odds = [share / (1 - share) for share in (unweighted_share or graduate_share, graduate_share)]
    respondents = weights * design_effect * np.repeat([odds[0] / odds[1], 1], 2)
    rows = SurveyData(levels.to_frame(), respondents, weights, weights, np.zeros(4, int))
    membership = sparse.csr_array(np.ones((4, 1)))
    composition = pl.DataFrame({"graduate": [0.3], "other": [0.7]})
    none = Controls.concatenate([], 4)
    if recall_weight is None:
        controls = (
            build_demographic_controls(rows, membership, {"education": composition}, has_turnout),
            none,
        )
    else:
        controls = (
            none,
            build_recall_controls(
                levels, weights, membership, composition, np.ones(1), np.zeros(1, int)
            ),
        )
    adjustment = compute_adjustment(answers - 0.5, weights, *controls, recall_weight or 0)
    return np.average(answers - adjustment.values, weights=weights)


@pytest.mark.parametrize(
    ("graduate_share", "design_effect", "has_turnout", "expected"),
    [
        (0.38, 1, False, 0.52),
        (0.38, 1.5, True, 0.52),
        (0.38, 1.5, False, 0.552),
        (0.6, 1.5, False, 0.52),
    ],
    ids=["unweighted", "turnout is modelled", "weighted to voters", "weights ignore education"],
)
def test_compute_adjustment_poststratifies_unless_turnout_explains_the_gap(
    graduate_share, design_effect, has_turnout, expected
):
    assert adjust_poll(graduate_share, design_effect, has_turnout) == pytest.approx(
        expected, abs=5e-4
    )


def test_compute_adjustment_keeps_a_composition_that_the_weights_chose():
    assert adjust_poll(0.5, 1.5, unweighted_share=0.7) == pytest.approx(0.6, abs=5e-4)


def test_compute_adjustment_keeps_the_part_of_a_recall_gap_that_may_be_false_recall():
    # Of the gap of 0.04, a quarter is the winner's, and half the swing from 0.5 the switchers'.
    assert adjust_poll(0.4, 1.5, recall_weight=0.75) == pytest.approx(0.52 + 0.01 + 0.01, abs=5e-4)


@pytest.mark.parametrize(("swing", "expected"), [(0.1, 0.01 + 0.015), (-0.1, 0.01)])
def test_switchers_explain_only_a_gap_in_the_direction_of_the_swing(swing, expected):
    assert _estimate_false_recall(0.04, swing, recall_weight=0.75) == pytest.approx(expected)


def test_compute_adjustment_removes_a_gap_too_large_for_false_recall():
    # Beyond the 0.52 of full adjustment, one point and half the swing from 0.5 remain.
    assert adjust_poll(0.7, 1.5, recall_weight=0.7) == pytest.approx(0.52 + 0.01 + 0.01, abs=5e-4)
