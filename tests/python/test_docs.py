"""The manual's reference pages, links, Python and YAML are true of the code."""

import re
import shlex

import polars as pl
import pytest
import yaml
from building import ROOT, mrpw_build, run, write_study
from make_reference import PAGES
from pydantic import create_model

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.loader import load_yaml
from mrp_warehouse.config.schema import Study
from mrp_warehouse.demo.starter import write_starter
from mrp_warehouse.demo.writer import write_demo
from mrp_warehouse.inference.settings import Strict

PAGES_WITH_TEXT = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


YAML_BLOCKS = [
    block
    for page in PAGES_WITH_TEXT[1:]
    for block in blocks(page.name, "yaml")
    if not block.startswith(("packages:", "vars:"))  # dbt's own, which test_as_package.py builds
]


@pytest.mark.parametrize("page", PAGES)
def test_reference_pages_are_up_to_date(page):
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == PAGES[page]()


@pytest.mark.parametrize("page", PAGES_WITH_TEXT, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    assert names["voters"].height == 3
    assert names["estimates"]["estimate"].to_numpy() == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("block", YAML_BLOCKS, ids=lambda block: block.split(":")[0])
def test_each_example_of_a_study_is_valid_by_itself(block, tmp_path):
    (path := tmp_path / "part.yml").write_text(block)
    keys = yaml.safe_load(block).keys()
    whole = next(each for each in (Study, Election, Geography) if keys <= each.model_fields.keys())
    fields = {key: (whole.model_fields[key].annotation, whole.model_fields[key]) for key in keys}
    part = whole if "name" in keys else create_model("Part", __base__=Strict, **fields)
    assert load_yaml(path, part).model_fields_set == keys


def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    first, *others = "".join(blocks("tutorial.md", "sh")).splitlines()
    run(*shlex.split(first), cwd=tmp_path).succeeded()
    write_study(tmp_path, blocks("tutorial.md", "yaml")[0])
    built, queried = (run(*shlex.split(line), cwd=tmp_path).succeeded().console for line in others)
    for line in blocks("tutorial.md", "text")[1].splitlines():
        assert line.strip(" .") in built.replace(f"{tmp_path}/", "")
    shown = re.findall(r"\| Simulated \S+ \| ([\d.]+)", (ROOT / "docs/tutorial.md").read_text())
    printed = re.findall(r"Simulated \S+ +│ +([\d.]+)", queried)
    assert [*map(float, printed)] == pytest.approx([*map(float, shown)], abs=0.011)


@pytest.fixture(scope="module")
def kitchen(folder):
    """The tutorial's files, and what else the recipes say that they need."""
    write_starter(folder)
    survey, frame = (
        pl.read_csv(folder / f"{n}.csv", infer_schema=False) for n in ("survey", "frame")
    )
    survey = survey.with_columns(
        gender=pl.col("sex").replace({"male": "1", "female": "2"}),
        intention=pl.col("vote_2016").replace_strict(
            {"democratic": "D", "republican": "R"}, default=None
        ),
    )
    (folder / "waves").mkdir()
    for number, wave in enumerate(survey.iter_slices(1000), 1):
        wave.with_columns(interviewed_at=pl.lit(f"2024-10-{7 * number}")).write_csv(
            folder / f"waves/{number}.csv"
        )
    cells = frame.rename({"district": "precinct"})
    precincts = cells.group_by("precinct").agg(people=pl.col("count").cast(int).sum())
    plan = precincts.select("precinct", district=pl.col("precinct").str.head(2))
    write_study(
        folder,
        "",
        survey_csv=survey,
        precinct_cells_csv=cells,
        precincts_csv=precincts,
        plan_csv=plan,
    )
    return folder


@pytest.mark.parametrize(
    ("recipe", "table"),
    [
        *zip(
            blocks("recipes.md", "yaml"),
            ["crosstabs", "chamber_outcomes", "changes", "estimates"],
            strict=True,
        )
    ],
    ids=["opinion", "forecast", "tracker", "new map"],
)
def test_each_recipe_builds(kitchen, tmp_path, recipe, table):
    build = mrpw_build(write_study(kitchen, recipe), tmp_path).succeeded()
    assert set(build.table(table)["geography"]) == set(build.table("areas")["geography"])


def test_the_queries_for_a_wrong_number_give_rows(starter):
    queries = blocks("recipes.md", "sql")
    assert len(queries) > 3
    for number, query in enumerate(queries):
        assert (starter.query if number < 3 else starter.private)(query).height, query


def test_the_tutorial_builds_a_map(real_data, tmp_path):
    """On stand-ins for its downloads: a sample of its survey, and the demo's census tables."""
    demo = write_demo(tmp_path / "demo").parent
    text = blocks("tutorial.md", "yaml")[1].replace("path: acs", f"path: '{demo}/simulated_acs_cd'")
    text = text.replace("results2016.csv", f"'{real_data}/us2016/cd_results_2016.csv'")
    text = text.replace("ces2018.csv", f"'{real_data}/formats/ces2018_common_sample.csv.gz'")
    text = text.replace(
        "cb_2018_us_cd116_20m.zip, area: GEOID", f"'{real_data}/us2016/cd_shapes.parquet'"
    )
    build = mrpw_build(write_study(tmp_path, text), tmp_path / "out").succeeded()
    assert build.table("estimates").height == 436
    assert "vote_2016" in build.table("fits", question="ban")["formula"].item()
    assert (build.out / "guns/shapes/cd116.geojson").exists()
