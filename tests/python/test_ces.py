"""Three questions of the national study, for Congress and both chambers of every legislature."""

import numpy as np
import polars as pl
import pytest
import yaml
from browsing import opened_report, rows_of, show
from building import EXAMPLES, mrpw_build, read_text, write_study


@pytest.fixture(scope="module")
def build(real_data, folder):
    study = yaml.safe_load((EXAMPLES / "ces2016.yml").read_text())
    study["questions"] = study["questions"][:3]
    study["model"]["draws"] = 400
    return mrpw_build(write_study(folder, study), folder, real_data / "us2016").succeeded()


def test_every_district_has_every_question(build):
    counts = build.table("estimates").group_by("geography", "question").len()
    assert counts.height == 9
    assert dict(counts["geography", "len"].unique().rows()) == {
        "cd": 436,
        "sldu": 1946,
        "sldl": 4785,
    }


def test_no_fit_needs_more_than_the_approximation(build):
    assert build.table("fits")["method"].unique().to_list() == ["approximation"]


def test_every_respondent_is_accounted_for(build):
    counts = build.table("respondent_counts")
    assert counts.group_by("fit_id").agg(pl.sum("respondents"))[
        "respondents"
    ].unique().to_list() == [64_600]
    assert counts.filter(outcome="outside_geography")["fit_id"].str.ends_with("sldl").all()


def test_the_assault_rifle_ban_tracks_washington_s_initiative(build, real_data):
    votes = read_text(real_data / "us2016/wa_initiative_1639.csv").filter(geography="sldu")
    both = build.table("estimates", question="assault_rifle_ban", geography="sldu").join(
        votes, on="area_id"
    )
    assert both.height == 49
    assert np.corrcoef(both["estimate"], both["yes"] / (both["yes"] + both["no"]))[0, 1] >= 0.92


def test_national_crosstabs_agree_with_weighted_raw_means(build):
    raw = build.private("""
        select race || ':' || if(education in ('bachelor', 'graduate'), 'college', 'no_college') as level,
            weighted_avg((assault_rifle_ban = 'positive')::int, weight) as mean,
            sqrt(mean * (1 - mean) * sum(weight ** 2)) / sum(weight) as error
        from respondents where assault_rifle_ban is not null group by all""")
    keys = {"question": "assault_rifle_ban", "variable": "race:degree", "group_by": "all"}
    both = build.table("crosstabs", **keys).join(raw, on="level")
    assert both.height == 8
    assert ((both["estimate"] - both["mean"]).abs() < 3 * both["error"]).all(), both


def test_the_report_maps_the_country_and_does_without_shapes(build):
    with opened_report(build.out / "ces2016" / "report.html") as page:
        assert show(page, view="opinion").locator("#map path").count() == 435
        page.select_option("#geography", "sldl")
        assert page.locator("#map").count() == 0
        assert "4,785 areas (State house districts)" in page.inner_text("#summary")
        show(page, view="opinion", geography="sldu", search="Virginia")
        assert len(rows_of(page, "areas")) == 40
        # Alaska and Hawaii are insets.
        assert (
            page.evaluate("(b => b.width / b.height)(document.querySelector('.map svg').getBBox())")
            > 1.4
        )
