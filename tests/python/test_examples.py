"""The smaller example studies, on real data."""

import numpy as np
import polars as pl
import pytest
from browsing import PHONE, drawn, opened_report, overflows, rows_of
from building import EXAMPLES, dbt_build, mrpw_build, write_study


def build_example(name, data_dir, out):
    return mrpw_build(EXAMPLES / f"{name}.yml", out, data_dir).succeeded()


def test_london_tracks_the_real_result(real_data, tmp_path):
    data = real_data / "london2016"
    build = dbt_build(
        tmp_path, MRP_STUDY=EXAMPLES / "london2016.yml", MRP_DATA_DIR=data
    ).succeeded()
    both = build.table("estimates").join(
        pl.read_csv(data / "results_2016.csv"), left_on="area_id", right_on="ONSCode"
    )
    labour = both["Lab_counts_2016"] / (both["Lab_counts_2016"] + both["Con_counts_2016"])
    assert both.height == 32
    assert np.corrcoef(both["estimate"], labour)[0, 1] >= 0.90


def test_the_primer_builds_from_stata_files(real_data, tmp_path):
    build = build_example("primer", real_data / "primer", tmp_path)
    estimates = dict(build.table("estimates")["area_id", "estimate"].rows())
    assert len(estimates) == 51
    assert estimates["MA"] > 0.45 > 0.25 > estimates["AL"]
    assert build.line_with("no weights at all", "gall2004mar05")


def test_acs_states_builds_by_preset_from_raw_tables(real_data, tmp_path):
    build = build_example("acs_states", real_data / "formats", tmp_path)
    colorado = build.table("areas", area_id="08").row(0, named=True)
    assert build.table("estimates").height == 3 * 51
    assert (colorado["area_name"], colorado["median_income"]) == ("Colorado", 71_953)
    assert colorado["share_same_sex_couples"] == pytest.approx((3942 + 3028) / 2_176_757)


def test_a_new_map_is_scored_from_its_shapes(real_data, tmp_path):
    build = build_example("virginia_new_map", real_data, tmp_path)
    areas = build.table("areas", geography="house2019")
    estimates = build.table("estimates", geography="house2019", question="assault_rifle_ban").join(
        areas, on="area_id"
    )
    assert areas.height == estimates.height == 30
    assert build.table("fits")["geography"].unique().to_list() == ["sldl"]
    assert areas["population"].is_between(55_000, 80_000).all()
    assert np.corrcoef(estimates["estimate"], estimates["share_black"])[0, 1] > 0.3


def test_raking_reproduces_the_reference_frames(real_data, tmp_path):
    geographies = [
        {
            "name": name,
            "areas": {"path": f"{name}_areas.csv"},
            "frame": {
                "seed": {"path": "state_joint.csv", "by": "state", "add": 0.5},
                "margins": [
                    {"path": f"{name}_margin_{by}.csv", "by": by} for by in ("race", "degree")
                ],
            },
        }
        for name in ("cd", "sldu", "sldl")
    ]
    levels = {
        "college": ["bachelor", "graduate"],
        "no_college": ["no_diploma", "high_school", "some_college"],
    }
    study = {
        "name": "raked",
        "surveys": [{"name": "cps", "path": "cps2016_sample.csv", "preset": "cps"}],
        "questions": [{"name": "turnout", "geographies": "cd", "model": {"formula": "sex"}}],
        "model": {"contrast_terms": False},
        "geographies": [each | {"subgroups": ["sex", "age", "education"]} for each in geographies],
        "variables": {"degree": {"of": "education", "levels": levels}},
    }
    build = mrpw_build(
        write_study(tmp_path, study), tmp_path / "out", real_data / "us2016"
    ).succeeded()
    cells = build.private("""
        with levels as (pivot int_frame_profiles on variable_name using first(level_name) group by geography, profile_id)
        from int_frame_cells join levels using (geography, profile_id) join int_areas using (geography, area_number)""")
    for name in ("cd", "sldu", "sldl"):
        expected = pl.read_parquet(real_data / f"us2016/{name}_frame.parquet")
        both = expected.join(
            cells.filter(geography=name), on=["area_id", "race", "sex", "age", "education"]
        )
        misplaced = both.group_by("area_id").agg(
            (pl.col("count") - pl.col("population")).abs().sum() / pl.sum("count")
        )
        assert both.height == expected.height
        assert misplaced["count"].max() < 0.005


def test_a_report_of_six_parties_works_on_a_phone_by_keyboard_alone(real_data, tmp_path):
    build = build_example("london2016_parties", real_data / "london2016", tmp_path)
    with opened_report(tmp_path / "london2016_parties" / "report.html", PHONE) as page:

        def reach(selector):
            for _ in range(80):
                page.keyboard.press("Tab")
                if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                    return page.keyboard
            pytest.fail(f"The keyboard doesn't reach {selector}")

        reach("#tab-elections").press("Enter")
        reach("#answer").press("ArrowDown")
        assert page.inner_text("#title") == "mayor: Con's share of the vote"
        assert len(rows_of(page, "parties")) == 6
        assert overflows(drawn(page)) == []
        reach("#areas-heading-1").press("Enter")
        reach("#areas tbody a").press("Enter")
        best = build.table("election_estimates", party="Con").sort("vote_share").row(-1, named=True)
        assert page.inner_text("#title") == best["area_name"]
        assert rows_of(page, "votes")[1][:2] == ["mayor: Con", f"{best['vote_share']:.1%}"]
        assert overflows(page) == []
