"""The logit shift, the learned correction and the plan scores, against worked values."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import mrp_warehouse as mrp
from mrp_warehouse.config.elections import Errors
from mrp_warehouse.elections.correction import Correction
from mrp_warehouse.elections.forecast import Stage, forecast_stage
from mrp_warehouse.elections.nonsampling_error import ErrorSizes, Noise
from mrp_warehouse.elections.seats import compute_efficiency_gap
from mrp_warehouse.poststratification.calibration import solve_shifts, solve_stage_shifts
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.poststratification.stages import Units

CELLS = pl.DataFrame({"area": "x", "cell": ["a", "b"], "yes": 1, "count": 2})


def chain(*stages):
    fits = [mrp.fit("0 + cell", CELLS, "yes", trials="count", draws=100) for _ in stages]
    for fit, chances in zip(fits, stages, strict=True):
        fit.effects[:] = logit(chances)[:, None]
    return Poststratifier(fits, Frame.from_cells(CELLS.drop("yes"), ["area"], "count"))


def shifted(poststratifier, stage, share):
    everyone = Units("area", pl.Series(["x"]), np.array([0]), ["x"])
    return poststratifier.add_shifts(
        solve_stage_shifts(poststratifier, stage, [(everyone, np.array([share]))])
    )


def test_the_logit_shift_has_its_worked_value():
    poststratifier = shifted(chain([0.5, 0.8]), 0, 0.5)
    assert poststratifier.shifts[0].logits == pytest.approx(-np.log(2), abs=1e-4)
    assert poststratifier.compute_means("cell")[0, :, 0] == pytest.approx([1 / 3, 2 / 3], abs=1e-4)


def test_preference_is_weighted_by_turnout_and_shifted_among_the_shifted_voters():
    poststratifier = chain([0.5, 0.8], [0.9, 0.3])
    voters, votes = poststratifier.compute_means()[:, 0, 0]
    assert votes / voters == pytest.approx((0.5 * 0.9 + 0.8 * 0.3) / 1.3)
    shift = shifted(shifted(poststratifier, 0, 0.5), 1, 0.4).shifts[1].logits[0, 0]
    assert expit(logit([0.9, 0.3]) + shift) @ [1 / 3, 2 / 3] == pytest.approx(0.4, abs=1e-4)


def test_the_efficiency_gap_counts_wasted_votes():
    # The party wastes 25 + 40 + 40 votes of 300, and its rival 25 + 10 + 10.
    assert compute_efficiency_gap(
        np.array([[0.75], [0.4], [0.4]]), np.full(3, 100.0)
    ) == pytest.approx([-0.2])


def corrected(groups, is_calibrated, change_own_result=0.0):
    rng = np.random.default_rng(0)
    estimates, covariate, local = rng.normal(0, [[0.5], [1], [0.3]], (3, 600))
    group = np.arange(600) % groups
    truth = 1.4 * estimates + 0.2 * covariate + local + rng.normal(0, 0.05, 600) - 0.2
    past = np.where(np.arange(600) < 450, truth + rng.normal(0, 0.1, 600), np.nan)
    targets = (
        np.bincount(group, expit(truth)) / np.bincount(group)
        if is_calibrated
        else np.array([np.nan])
    )
    logits = (estimates[:, None] + rng.normal(0, 0.05, (600, 400))).astype(np.float32)
    stage = Stage(logits, np.ones((600, 1)), group, group * is_calibrated, targets)
    known = truth + change_own_result * (np.arange(600) == 7)
    correction = Correction(
        logits.mean(axis=1), known, covariate[:, None], past[:, None], stage.unit, np.ones(600)
    )
    defaults, given = (
        ErrorSizes.from_populations(np.full(600, 1e5)),
        Errors(national=0, **{"group": 0} if groups < 4 else {}),
    )
    return (
        forecast_stage(
            stage, Noise(logits, group, group >= 0, rng, rng), defaults, given, correction
        )[0],
        expit(truth),
        stage,
    )


@pytest.mark.parametrize(("groups", "is_calibrated"), [(20, True), (20, False), (1, True)])
def test_the_correction_learns_without_an_area_s_own_result(groups, is_calibrated):
    shares, truth, stage = corrected(groups, is_calibrated)
    errors = abs(shares.mean(axis=1) - truth)
    low, high = np.quantile(shares, [0.05, 0.95], axis=1)
    assert errors[:450].mean() < 0.025 < errors[450:].mean() < 0.07
    assert 0.84 < ((low < truth) & (truth < high)).mean() < 0.95
    if is_calibrated:
        assert shares[stage.group == 0].mean(axis=0) == pytest.approx(stage.targets[0], abs=1e-4)
    changed = corrected(groups, is_calibrated, change_own_result=2.0)[0]
    assert (changed[7] == shares[7]).all()
    assert (changed[8] != shares[8]).any()


def test_solve_shifts_converges_when_groups_lie_far_apart():
    logits = np.array([-13.0, 13.0])[:, None, None]
    targets = np.append(np.linspace(0.02, 0.98, 97), [0.4999, 0.50005, 0.501])

    def compute_shares(shifts):
        return expit(logits + shifts).mean(axis=0)

    actual = compute_shares(solve_shifts(compute_shares, targets, 1))
    assert actual.ravel() == pytest.approx(targets, abs=2e-5)
