"""Periods whose numbers restart, and weights on two scales."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from reading import read_tables

import mrp_warehouse as mrp
from mrp_warehouse.inference.calendar_order import validate_numeric_order
from mrp_warehouse.inference.weight_scales import find_scale_threshold


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("t", [51, 52, 1, 2]),
        ("t", [52, 1]),
        ("t", ["KW 44", "KW 48", "KW 4", "KW 8"]),
        ("t", [*range(30, 53), *range(1, 11)]),
        ("t", [10, 11, 12, 1, 2, 3]),
        ("t", [29, 30, 31, 1, 2]),
        ("t", [350, 360, 5, 15]),
        ("t", [92, 96, 0, 4]),
        ("t", ["1215", "1229", "0112"]),
        ("t", ["Q3", "Q4", "Q1"]),
        ("quarter", [4, 1]),
        ("t", ["2024.9", "2024.10", "2024.11"]),
    ],
)
def test_validate_numeric_order_refuses_restarting_numbers(name, levels):
    texts = [str(level) for level in levels]
    with pytest.raises(mrp.InputError, match=f"in time it may be '{texts[0]}', '{texts[1]}'"):
        validate_numeric_order(name, sorted(texts))


@pytest.mark.parametrize(
    "levels",
    [range(1, 53), range(1, 13), [1, 2, 4], [2, 10], [1, 2, 3, 8], [1, 2, 3, 20], [*range(1, 12), 97, 99], [40, 41, 44, 45],
     [2008, 2012, 2024], range(18, 96), [*range(1, 30), *range(33, 53)], ["2024.09", "2024.10"]],
)  # fmt: skip
def test_validate_numeric_order_accepts_increasing_numbers(levels):
    assert validate_numeric_order("wave", [str(level) for level in levels]) is None


def read_tracker(directory, first_day, week_count, time_format, **model_spec):
    days = pl.date_range(first_day, first_day + timedelta(weeks=week_count, days=-1), eager=True)
    days = pl.concat([days] * 3)
    survey = pl.DataFrame({"area": "a", "q": "D", "week": days.dt.week()}).with_columns(
        joined=np.random.default_rng(0).integers(2020, 2023, len(days)),
        Zeit=days.dt.to_string(time_format),
    )
    spec = {"period": "week", **model_spec}
    return read_tables(directory, survey, formula="rw(week)", model_spec=spec).surveys


@pytest.mark.parametrize("time_format", ["%Y", "%Y-%m-%d", "%d.%m.%Y"])
@pytest.mark.parametrize("week_count", [52, 65])
def test_weeks_of_a_whole_year_across_new_year_are_refused(tmp_path, week_count, time_format):
    with pytest.raises(mrp.InputError, match=r"numbers restart\. By the years in column 'Zeit'"):
        read_tracker(tmp_path, date(2023, 7, 3), week_count, time_format)


def test_weeks_of_a_calendar_year_or_with_an_order_are_accepted(tmp_path):
    # The first week of 2020 starts in 2019.
    assert read_tracker(tmp_path, date(2019, 12, 30), 53, "%Y").height == 53 * 21
    order = {"week": [*range(27, 53), *range(1, 27)]}
    assert read_tracker(tmp_path, date(2023, 7, 3), 52, "%Y", order=order).height == 52 * 21


def test_walk_across_new_year_follows_order():
    weeks, support = ["51", "52", "1", "2"], [20, 40, 60, 80]
    rows = [
        (week, int(index < yes))
        for week, yes in zip(weeks, support, strict=True)
        for index in range(100)
    ]
    survey = pl.DataFrame(rows, ["week", "y"], orient="row")
    with pytest.raises(mrp.InputError, match="List its levels under `order`"):
        mrp.fit("rw(week)", survey, "y")
    fit = mrp.fit("rw(week)", survey, "y", order={"week": weeks}, draws=200)
    estimates = mrp.poststratify(fit, pl.DataFrame({"week": weeks, "count": 1}), "week")
    assert dict(estimates["week", "estimate"].rows()) == pytest.approx(
        {"51": 0.2, "52": 0.4, "1": 0.6, "2": 0.8}, abs=0.06
    )


def make_weights(*scales_and_sizes, sd=0.5):
    rng = np.random.default_rng(0)
    return np.concatenate([scale * rng.lognormal(0, sd, size) for scale, size in scales_and_sizes])


@pytest.mark.parametrize("scale", [100, 5000, 1e-4])
@pytest.mark.parametrize("size", [60, 2000])
def test_find_scale_threshold_separates_two_polls(scale, size):
    weights = make_weights((1, 2000), (scale, size))
    large_count = size if scale > 1 else 2000
    assert (weights > find_scale_threshold(weights)).sum() == large_count


@pytest.mark.parametrize(
    "weights",
    [
        make_weights((1, 5000), sd=2.5),
        make_weights((1, 50), sd=2),
        make_weights((1, 900), (10, 900), sd=0),
        make_weights((1, 5000), (1e-5, 10)),
        np.array([0.0] * 100 + [1.0] * 100),
    ],
    ids=["heavy_tails", "small", "oversample", "few_trimmed", "zeros"],
)
def test_find_scale_threshold_accepts_one_poll(weights):
    assert find_scale_threshold(weights) is None


def test_two_weight_scales_need_poll(tmp_path):
    columns = {"vendor": ["x"] * 200 + ["y"] * 50, "wt": make_weights((1, 200), (9000, 50))}
    survey = pl.DataFrame(columns | {"area": "a", "q": "D", "y": [0, 1] * 125})
    with pytest.raises(
        mrp.InputError, match=r"survey\.csv, column 'wt': 200 rows .*'vendor' would fit"
    ):
        read_tables(tmp_path, survey, {"weight": "wt"})
    with pytest.raises(mrp.InputError, match="column 'wt': 200 rows"):
        mrp.fit("1", survey, "y", weight="wt")
    for poll in ("vendor", None):
        assert read_tables(tmp_path, survey, {"weight": "wt", "poll": poll}).surveys.height == 250


def test_weights_of_oversampled_areas_are_accepted(tmp_path):
    areas = [f"a{index // 4}" for index in range(400)]
    survey = pl.DataFrame(
        {"area": areas, "wt": make_weights((1, 200), (500, 200)), "q": "D", "y": [0, 1] * 200}
    )
    assert read_tables(tmp_path, survey, {"weight": "wt"}).surveys.height == 400
    assert (
        mrp.fit("(1 | area)", survey, "y", weight="wt", draws=100).diagnostics.effective_respondents
        > 150
    )


def test_few_tiny_weights_are_refused_only_if_a_column_marks_them(tmp_path):
    survey = pl.DataFrame({"area": "a", "q": "D", "wt": make_weights((1, 980), (1e-4, 30))})
    assert read_tables(tmp_path, survey, {"weight": "wt"}).surveys.height == 1010
    with pytest.raises(mrp.InputError, match="'late' would fit"):
        read_tables(tmp_path, survey.with_columns(late=pl.col("wt") < 0.01), {"weight": "wt"})
