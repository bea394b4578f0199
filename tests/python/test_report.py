"""The report of a simulated study that has every view, used as a reader would."""

import io
from itertools import pairwise
from xml.etree import ElementTree

import geopandas
import numpy as np
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import PHONE, WIDE, downloaded, drawn, opened_report, overflows, rows_of, show
from building import mrpw_build, write_study
from pypdf import PdfReader
from scipy.special import expit
from shapely import box

STUDY = """
name: states
label: Four states
simulated: true
surveys: [{name: poll, path: survey.csv, zip: zip, variables: {state: st}}]
questions:
  - {name: parks, label: More parks, column: parks, positive: 1, negative: 0, geographies: [sldu, cd], model: {period: wave, formula: "x + factor(wave) + (1 | race) + (1 | area)"}}
  - {name: roads, label: More roads, column: roads, positive: 1, negative: 0, only: {voted: 1}, stands_for_everyone: true}
  - {name: vote, column: roads, positive: 1, negative: 0, geographies: []}
geographies:
  - name: sldu
    label: State senates
    <<: &common {keys: us_legislature, frame: {path: frame.csv}, areas: {path: areas.csv, name: name}, crosswalk: {path: zips.csv}}
    shapes: {path: shapes.parquet}
    subgroups: race
    chambers: state
  - {name: cd, <<: *common}
variables:
  wave: {type: category, labels: {1: Spring, 2: Summer, 3: Autumn}}
model: {formula: x + (1 | race) + (1 | area), draws: 200}
elections:
  - {name: e, label: The senate races, preference: vote, parties: [Blue, Red], geographies: sldu, scenarios: {surge: {vote: {Blue: 0.05}}}}
validation:
  split_samples: [{questions: roads, geographies: sldu, sizes: [500, 1000], repeats: 2}]
  outside: [{name: truth, question: roads, geography: sldu, results: {path: areas.csv, share: truth}}]
"""
SEATS = {"CT": 236, "RI": 38, "VA": 40, "WV": 17}
AREA = {"view": "area", "geography": "sldu", "area": "VA-010"}
VIEWS = [
    {"view": name, "geography": "sldu", "place": place}
    for name in (
        "overview",
        "opinion",
        "groups",
        "trends",
        "elections",
        "validation",
        "diagnostics",
    )
    for place in ("", "state=VA")
] + [AREA]


@pytest.fixture(scope="module")
def build(folder):
    rng = np.random.default_rng(0)
    named = [(state, number) for state, count in SEATS.items() for number in range(1, count + 1)]
    areas = pl.DataFrame(named, ["st", "number"], orient="row").with_row_index("zip", 10_000)
    areas = areas.with_columns(
        area_id=pl.format("{}-{}", "st", "number"),
        name=pl.format("{} State Senate District {}", "st", "number"),
        seats=pl.when(pl.col("st") != "WV").then(1),
        x=(x := rng.normal(size=len(named))),
        truth=expit(x / 2),
    )
    squares = [
        box(-80 + i % 24 / 9, 37 + i // 24 / 9, -80 + (i % 24 + 1) / 9, 37 + (i // 24 + 1) / 9)
        for i in range(len(named))
    ]
    geopandas.GeoDataFrame({"area_id": areas["area_id"]}, geometry=squares, crs=4326).to_parquet(
        folder / "shapes.parquet"
    )
    people = areas[rng.integers(len(named), size=6000)].with_columns(wave=rng.integers(1, 4, 6000))
    survey = people.select(
        "st",
        "wave",
        zip=pl.when(pl.int_range(6000) < 196).then(99_999).otherwise("zip"),
        race=pl.Series(rng.choice(["black", "white"], 6000)),
        voted=pl.Series([1, 0, 1] * 2000),
        parks=pl.Series(rng.binomial(1, expit(people["x"] / 2 + people["wave"] / 3))),
        roads=pl.Series(rng.binomial(1, people["truth"])),
    )
    races = pl.DataFrame({"race": ["black", "white"], "count": [9000, 21_000]})
    study = write_study(
        folder,
        STUDY,
        survey_csv=survey,
        areas_csv=areas.drop("st", "number", "zip"),
        frame_csv=areas.select("area_id").join(races, how="cross"),
        zips_csv=areas.select("zip", "area_id", population=1),
    )
    return mrpw_build(study, folder / "out").succeeded()


@pytest.fixture(scope="module")
def browser_page(build):
    with opened_report(build.out / "states" / "report.html") as page:
        yield page


@pytest.fixture
def page(browser_page):
    browser_page.set_viewport_size(WIDE)
    return show(browser_page, view="opinion", geography="sldu")


def percent(share):
    return f"{share:.1%}"


def test_back_a_reload_and_another_tab_keep_the_view(page):
    page.select_option("#question", "roads")
    page.select_option("#place", "state=VA")
    page.click("#areas th >> text=Estimate")
    before = page.inner_text("#title"), rows_of(page, "areas")
    page.goto("about:blank")
    for step in (
        page.go_back,
        page.reload,
        lambda: [page.click(f"#tab-{t}") for t in ("groups", "opinion")],
    ):
        step()
        assert (page.input_value("#question"), page.input_value("#place")) == ("roads", "state=VA")
        assert (page.inner_text("#title"), rows_of(page, "areas")) == before


def test_charts_refit_a_narrower_window(page):
    page.select_option("#question", "roads")
    page.set_viewport_size(PHONE)
    charts = [each.bounding_box() for each in drawn(page).locator(".main-svg").all()]
    assert all(each["height"] > 200 and each["width"] < PHONE["width"] for each in charts)
    cards = [each.bounding_box() for each in page.locator(".card").all()]
    assert all(above["y"] + above["height"] <= below["y"] for above, below in pairwise(cards))


def test_a_searched_and_sorted_table_prints_and_downloads_whole(page, build):
    page.fill("#search", "CT")
    page.click("#areas th >> text=Estimate")
    printed = "".join(each.extract_text() for each in PdfReader(io.BytesIO(page.pdf())).pages)
    assert all(f"CT State Senate District {number} " in printed for number in range(1, 237))
    saved = pl.read_csv(downloaded(page, "areas").encode())
    assert saved.height == 236
    assert saved["Estimate"].is_sorted(descending=True)
    assert set(saved["Data"]) == {"SIMULATED"}


@pytest.mark.parametrize(
    ("query", "count"),
    [("Virginia", 40), ("VA 10", 1), ("va-010", 1), ("RI", 38), ("west virg", 17)],
)
def test_search_knows_states_and_whole_numbers(page, query, count):
    page.fill("#search", query)
    assert len(rows_of(page, "areas")) == count


def test_sorting_is_natural_shown_and_kept(page):
    assert [row[0][-2:] for row in rows_of(page, "areas")[:10]][1::8] == [" 2", "10"]
    page.click("#areas th >> text=Estimate")
    page.select_option("#question", "roads")
    assert page.inner_text("#areas th[aria-sort=descending]") == "Estimate"
    shares = [float(row[1][:-1]) for row in rows_of(page, "areas")]
    assert shares == sorted(shares, reverse=True)


def test_a_chamber_scopes_the_whole_page_and_stays(page, build):
    show(page, view="elections", geography="sldu")
    assert "can't be counted in West Virginia" in page.inner_text("#chambers")
    page.click("#chambers >> text=/^Virginia$/")
    assert page.inner_text("#title").endswith("in Virginia")
    assert len(rows_of(page, "areas")) == page.locator("#map path").count() == 40
    assert drawn(page).locator("#ranked .point").count() == 40
    [seats] = build.table("chamber_outcomes", chamber="VA").rows(named=True)
    assert f"90% interval: {seats['lower_90']} to {seats['upper_90']}" in page.inner_text("main")
    assert "Chance of a tie" in page.inner_text("main")
    assert [row[0] for row in rows_of(page, "scenarios")] == ["As estimated", "Surge"]
    assert all(
        row[0].startswith("VA") for row in rows_of(page, "closest") + rows_of(page, "deciding")
    )
    page.click("#tab-opinion")
    own = build.table(
        "rollup_estimates", question="parks", geography="sldu", period="3", group_id="VA"
    )
    assert f"Virginia\n{percent(own['estimate'].item())}" in page.inner_text(".tiles")


def test_every_figure_is_rounded_once(page, build):
    page.click("#areas .more")
    page.locator("#areas .more").wait_for(state="hidden")
    published = build.table("estimates", question="parks", geography="sldu", period="3")
    assert {tuple(row[:3]) for row in rows_of(page, "areas")} == {
        (name, percent(mean), f"{percent(low)} to {percent(high)}")
        for name, mean, low, high in published[
            "area_name", "estimate", "lower_90", "upper_90"
        ].rows()
    }


def test_diagnostics_say_who_was_left_out_and_judge_each_fit(page, build):
    show(page, view="diagnostics", fit="roads @ sldu")
    assert [row[:2] for row in rows_of(page, "respondents")] == [
        ["Used", "4,000"],
        ["Aren't among those whom the study picks, such as voters", "2,000"],
    ]
    assert all(row[2].startswith("Sound") for row in rows_of(page, "fits"))
    quality = build.table("data_quality")
    assert quality.filter(check_name="zip_codes_are_matched")["failing_rows"].item() == 196
    assert quality["description"].str.len_chars().min() > 10


def test_validation_hides_no_method_and_explains_its_terms(page):
    show(page, view="validation")
    bars = [each.bounding_box() for each in page.locator("#mean_absolute_error .bars path").all()]
    assert len({round(bar["x"]) for bar in bars}) == len(bars) >= 4
    assert {"Raw means", "Repeats won"} <= {*page.locator("#terms dt").all_inner_texts()}


def test_titles_and_downloaded_charts_say_what_they_show(page):
    assert page.inner_text("#title") == "More parks: share who say yes, Autumn"
    assert "withheld for privacy" in page.inner_text("#raw")
    assert "sldu" not in page.inner_text("body")
    show(page, view="elections")
    assert page.inner_text("#title") == "The senate races: Blue's share of the vote against Red"
    for card in ("map", "ranked"):
        picture = ElementTree.fromstring(downloaded(page, card))
        text = " ".join(picture.itertext())
        assert all(part in text for part in ("against Red", "SIMULATED", "Source: Four states"))
        assert picture.findall(".//{*}path")


def test_the_map_keeps_its_zoom_and_borders_and_leads_to_areas(page):
    whole = page.get_attribute(".map svg", "viewBox")
    page.get_by_role("button", name="Zoom in").click()
    zoomed = page.get_attribute(".map svg", "viewBox")
    page.select_option("#question", "roads")
    assert page.get_attribute(".map svg", "viewBox") == zoomed != whole
    assert page.get_attribute("#map path", "vector-effect") == "non-scaling-stroke"
    page.get_by_role("button", name="Reset the zoom").click()
    page.locator("#map path").first.click()
    assert page.inner_text("#title") == "CT State Senate District 1"


def test_an_area_s_page_sets_it_beside_its_state_and_prints_on_one_sheet(page, build):
    show(page, **AREA)
    roads = {"question": "roads", "geography": "sldu"}
    figures = [
        build.table("estimates", area_id="VA-010", **roads),
        *(build.table("rollup_estimates", group_id=each, **roads) for each in ("VA", "all")),
    ]
    [_, here, _, _, *larger] = rows_of(page, "questions")[1]
    assert [here, *larger] == [percent(each["estimate"].item()) for each in figures]
    assert [len(rows_of(page, card)) for card in ("votes", "groups", "scenarios")] == [1, 2, 1]
    assert page.locator("#trend .legendtext").count() == 3
    assert [len(PdfReader(io.BytesIO(page.pdf(format=f))).pages) for f in ("A4", "Letter")] == [
        1,
        1,
    ]


def test_groups_and_changes_are_the_database_s(page, build):
    keys = {"question": "parks", "geography": "sldu", "group_id": "VA"}
    show(page, view="groups", geography="sldu", place="state=VA")
    groups = build.table("crosstabs", period="3", **keys).sort("level")
    assert [row[2] for row in rows_of(page, "groups")] == [*map(percent, groups["estimate"])]
    show(page, view="trends", geography="sldu", place="state=VA", step="1 to 3")
    change = build.table("changes", from_period="1", to_period="3", **keys).filter(
        pl.col("level").is_null()
    )
    [_, name, size, *_, verdict] = rows_of(page, "changes")[0]
    assert (name, size, verdict) == ("Everyone", f"+{100 * change['change'].item():.1f}", "Rose")


def test_the_first_screen_says_what_for_whom_from_whom_and_how_surely(page):
    text = show(page, geography="sldu").inner_text("main")
    assert all(
        part in text for part in ("2 questions and 1 election", "9.93 million", "6,000", "±")
    )


@pytest.mark.parametrize("choices", VIEWS, ids=lambda each: "-".join(each.values()))
def test_every_view_fits_a_phone_and_has_no_serious_fault_of_access(page, choices):
    page.set_viewport_size(PHONE)
    assert overflows(show(page, **choices)) == []
    if choices.get("place", "VA"):
        faults = Axe().run(page).response["violations"]
        assert [
            (each["id"], each["nodes"][0]["html"])
            for each in faults
            if each["impact"] in ("serious", "critical")
        ] == []
