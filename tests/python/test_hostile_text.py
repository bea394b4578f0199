"""Quotes, SQL, Jinja, paths, Python and HTML in every name: all stay text, to the browser."""

from xml.etree import ElementTree

import geopandas
import polars as pl
import pytest
from browsing import downloaded, drawn, opened_report, show
from building import mrpw_build, write_study
from shapely import box

SCRIPT = "<script>alert(1)</script>"
TAIL = """'"; drop table x; -- {{ 1 + 1 }}{% if %} ../../ __import__('os') %{z} \\ </script>"""
NAMES = {
    role: role + TAIL
    for role in [
        "survey",
        "question",
        "place",
        "election",
        "check",
        "yes",
        "group",
        "size",
        "state",
    ]
}
AREAS = [SCRIPT, "=1+1", *(f"{number}{TAIL}" for number in range(10))]


@pytest.fixture(scope="module")
def build(folder):
    (data := folder / 'it\'s a "folder"; {{ x }} [1]').mkdir()
    name = type("Names", (), NAMES)
    cells = pl.DataFrame({"id.*[$": AREAS}).join(
        pl.DataFrame({name.group: ["a" + TAIL, "b" + TAIL]}), how="cross"
    )
    answers = pl.DataFrame({"**": [name.yes, name.yes, "no"] * 8})
    areas = pl.DataFrame(
        {"id.*[$": AREAS, name.size: range(12), name.state: ["x" + TAIL, "y"] * 6, "select": 0.5}
    )
    shapes = geopandas.GeoDataFrame(
        {"key": AREAS}, geometry=[box(i, 50, i + 1, 51) for i in range(12)], crs=4326
    )
    shapes.to_parquet(data / "shapes.parquet")
    results = {"path": "areas.csv", "share": "select"}
    study = {
        "name": "select",
        "surveys": [{"name": name.survey, "path": "{{ survey }}';.csv"}],
        "questions": [
            {
                "name": name.question,
                "label": SCRIPT + TAIL,
                "column": "**",
                "positive": name.yes,
                "negative": "no",
            }
        ],
        "geographies": [
            {
                "name": name.place,
                "area": "id.*[$",
                "frame": {"path": "frame.csv"},
                "areas": {"path": "areas.csv", "keep": "select"},
                "shapes": {"path": "shapes.parquet", "area": "key"},
                "subgroups": name.group,
                "roll_ups": name.state,
                "chambers": name.state,
            }
        ],
        "model": {"formula": f"`{name.size}` + (1 | `{name.group}`) + (1 | area)", "draws": 200},
        "elections": [
            {
                "name": name.election,
                "turnout": name.question,
                "preference": name.question,
                "parties": [SCRIPT, TAIL],
            }
        ],
        "validation": {
            "outside": [
                {
                    "name": name.check,
                    "question": name.question,
                    "geography": name.place,
                    "results": results,
                    "proxies": {SCRIPT: results},
                }
            ],
            "split_samples": [{"sizes": [50, 100], "repeats": 2, "formulas": {SCRIPT: "1"}}],
            "model_checks": {},
        },
        "expectations": [
            {
                "table": name.survey,
                "column": name.group,
                "type": "expect_column_values_to_not_be_null",
            }
        ],
    }
    files = {
        "{{ survey }}';_csv": pl.DataFrame(
            [
                *(c.gather(list(range(24)) * 24) for c in cells),
                answers.to_series().gather(sorted(list(range(24)) * 24)),
            ]
        )
    }
    path = write_study(
        data,
        study,
        frame_csv=pl.DataFrame([*cells, pl.Series("count", [5] * 24)]),
        areas_csv=areas,
        **files,
    )
    return mrpw_build(path, data / "out").succeeded()


def test_names_come_out_as_they_went_in(build):
    assert set(build.table("estimates")["question", "geography", "area_id"].rows()) == {
        (NAMES["question"], NAMES["place"], area) for area in AREAS
    }
    assert NAMES["question"] in build.table("estimates_wide").columns
    assert {NAMES["size"], NAMES["state"], "select_value"} < set(build.table("areas").columns)
    assert set(build.table("seat_distribution")["chamber"]) == {"x" + TAIL, "y"}


def test_shapes_are_published_inside_the_study_s_folder(build):
    geojson, parquet = sorted((build.out / "select" / "shapes").iterdir())
    for shapes in (geopandas.read_file(geojson), geopandas.read_parquet(parquet)):
        assert sorted(shapes["area_id"]) == sorted(AREAS)
        assert shapes.total_bounds == pytest.approx([0, 50, 12, 51])


def test_the_report_shows_text_with_no_request_and_no_error(build):
    with opened_report(build.out / "select" / "report.html") as page:
        assert show(page, view="opinion").locator("#map path").count() == len(AREAS)
        assert SCRIPT in page.locator("#ranked .ytick").all_text_contents()
        assert '"\'=1+1","\'=1+1"' in downloaded(page, "areas")
        assert SCRIPT in "".join(ElementTree.fromstring(downloaded(page, "ranked")).itertext())
        page.fill("#search", "alert")
        page.click("#areas tbody a")
        assert page.inner_text("#title") == SCRIPT
        for tab in page.locator("nav a").all():
            tab.click()
            assert drawn(page).locator("table").count()
        page.click("#tab-validation")
        page.select_option("#check", index=1)
        assert SCRIPT in drawn(page).locator(".legendtext").all_text_contents()
