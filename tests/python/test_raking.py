import numpy as np
import pytest

from mrp_warehouse.frames.raking import MarginTargets, rake

ROW, COLUMN = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])


def test_a_two_by_two_table_keeps_its_odds_ratio():
    margins = [
        MarginTargets(ROW, np.array([[50.0, 50]])),
        MarginTargets(COLUMN, np.array([[50.0, 50]])),
    ]
    cells, faults = rake(np.array([[4.0, 1, 1, 1]]), margins)
    assert not faults
    assert cells[0] == pytest.approx(np.array([2, 1, 1, 2]) * 100 / 6)


@pytest.mark.parametrize("seed", range(5))
def test_random_margins_are_met_also_where_they_coarsen_levels(seed):
    rng = np.random.default_rng(seed)
    race, sex, education = np.indices((4, 2, 5)).reshape(3, -1)
    truth = rng.gamma(1, 1000, (30, 40))
    classes = [race, sex * 2 + (education > 2), race * 5 + education]
    margins = [MarginTargets(each, truth @ np.eye(each.max() + 1)[each]) for each in classes]
    cells, faults = rake(rng.gamma(1, 1, (30, 40)), margins)
    assert not faults
    for each, margin in zip(classes, margins, strict=True):
        assert cells @ np.eye(each.max() + 1)[each] == pytest.approx(margin.targets, abs=0.05)


def test_areas_that_can_not_be_met_are_named():
    seed = np.array([[1.0, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1], [1, 0, 0, 1]])
    rows = np.full((4, 2), 500.0)
    columns = np.array([[400.0, 600], [400, 600], [400, 900], [400, 600]])
    _, faults = rake(seed, [MarginTargets(ROW, rows), MarginTargets(COLUMN, columns)])
    assert sorted(faults) == [1, 2, 3]
    assert faults[2][0] == 1
    assert faults[2][1].startswith("total 1,300, but 1,000 in an earlier margin; `shares: true`")


def test_a_margin_of_shares_is_scaled_to_the_first():
    margins = [
        MarginTargets(ROW, np.array([[500.0, 500]])),
        MarginTargets(COLUMN, np.array([[0.3, 0.7]]), True),
    ]
    assert rake(np.ones((1, 4)), margins)[0][0] == pytest.approx([150, 350, 150, 350])
