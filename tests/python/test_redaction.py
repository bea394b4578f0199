"""What is published of a study's text and filters, with and without disclosure control."""

import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study

import mrp_warehouse as mrp
from mrp_warehouse.config.coding import Excluded, Range
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.publishing.identifiers import is_identifying
from mrp_warehouse.publishing.redaction import redact_study_text
from mrp_warehouse.readers.metadata import TableMetadata

STUDY = """
name: town  # vault code SECRET-1
files: {poll.csv: {only: {phone: {not: &opted_out [SECRET-phone-7]}}}}
surveys:
  - name: poll
    path: poll.csv
    only: {mode: {not: mail}}
    variables:
      consent: {column: handle, levels: {refused: [SECRET-handle-8]}, otherwise: given}
questions:
  - {name: agrees, column: agrees, positive: 1, negative: 0, stands_for_everyone: true,
     only: {consent: given, phone: {not: *opted_out}}}
geographies: [{name: ward, area: ward, frame: {path: frame.csv}}]
model: {formula: (1 | area), draws: 100, disclosure_control: false}
validation: {model_checks: {}}
expectations:
  - {table: poll, column: badge, type: expect_column_values_to_not_be_in_set, value_set: [SECRET-badge]}
"""


@pytest.fixture(scope="module")
def build(folder):
    """Ward w3 has one respondent, who agrees."""
    rows = range(301)
    poll = pl.DataFrame(
        {
            "ward": [f"w{row // 100}" for row in rows],
            "agrees": [int(row % 4 == 0) for row in rows],
            "mode": ["mail" if row % 10 == 5 else "web" for row in rows],
            "phone": [f"SECRET-phone-{row}" for row in rows],
            "handle": [f"SECRET-handle-{row}" for row in rows],
            "badge": [f"b{row}" for row in rows],
        }
    )
    frame = pl.DataFrame({"ward": [f"w{index}" for index in range(4)], "count": 800})
    return mrpw_build(
        write_study(folder, STUDY, poll_csv=poll, frame_csv=frame), folder / "out"
    ).succeeded()


def test_no_published_file_has_an_identifier_or_comment(build):
    for name in build.query("show tables")["name"]:
        assert "SECRET" not in build.table(name).write_json(), name
    assert "SECRET" not in (build.out / "town/report.html").read_text()


def test_filters_on_categories_are_still_described(build):
    describes = build.table("estimates")["describes"][0]
    assert "phone (withheld)" in describes
    assert "mode not mail" in describes
    assert "only: {mode: {not: mail}}" in build.table("builds")["study_text"].item()


def test_disclosure_control_can_be_switched_off(build):
    lone = build.table("estimates", area_id="w3")
    assert lone["respondents", "direct_estimate"].row(0) == (1, 1.0)
    assert build.table("fits")["withheld_respondents"].item() == 0
    assert build.table("coefficients", kind="group").height == 4
    assert build.table("data_quality", check_name="disclosure_control")["status"].item() == "warn"


def test_disclosure_control_is_refused_on_one_question(tmp_path):
    study = STUDY.replace("stands_for_everyone: true", "model: {disclosure_control: false}")
    with pytest.raises(mrp.InputError, match="move it from 'agrees'"):
        load_study(write_study(tmp_path, study))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# a\nname: x  # b\n  # c\nlabel: 'No. #1' # d", "name: x\nlabel: 'No. #1'"),
        ("\ufeff# a\r\nname: x#y # b\r\n", "\ufeff\r\nname: x#y\r\n"),
        ("label: | # a\n  # text\n# b\nname: x\n", "label: |\n  # text\nname: x\n"),
        ("a: [1, # b\n  2]\n", "a: [1,\n  2]\n"),
        (
            "only: {ID: [1, {min: 5}], wave: 1}",
            "only: {ID: [(withheld), {min: (withheld)}], wave: 1}",
        ),
        ("a: &b ['é', 2]\nonly: {id: *b}", "a: &b [(withheld), (withheld)]\nonly: {id: *b}"),
        ("a: &b {id: 7}\nonly: {<<: *b}", "a: &b {id: (withheld)}\nonly: {<<: *b}"),
        ("only:\n  id: >\n    7\nname: x", "only:\n  id: (withheld)\nname: x"),
        ("compute: {scheduler: 'tcp://u:p@h'}", "compute: {scheduler: (withheld)}"),
    ],
)
def test_redact_study_text(text, expected):
    assert redact_study_text(text, {"id"}) == expected


@pytest.mark.parametrize(
    ("values", "codes", "expected"),
    [
        pytest.param(np.arange(600) % 3, ["1"], False, id="category"),
        pytest.param(np.arange(600) // 598, ["1"], True, id="rare category"),
        pytest.param(np.arange(6000) % 500, [Excluded(**{"not": ["17"]})], True, id="panel id"),
        pytest.param(np.arange(600), [Range(min=100)], False, id="wide range"),
        pytest.param(
            np.arange(600), [Excluded(**{"not": [Range(min=7, max=8)]})], True, id="narrow range"
        ),
        pytest.param(np.arange(600), [Excluded(**{"not": [""]})], False, id="not blank"),
    ],
)
def test_is_identifying(values, codes, expected):
    column = pl.Series("column", values).cast(pl.String)
    assert is_identifying(column, codes, TableMetadata(path="poll.csv")) == expected


def test_fit_protects_a_lone_respondent_by_default():
    rng = np.random.default_rng(3)
    area = np.append(0, rng.integers(1, 12, 500))
    scores = rng.normal(50, 10, 12)[area] + rng.normal(0, 3, len(area))
    frame = pl.DataFrame({"area": range(12), "count": 100})

    def estimate_lone_area(score, **options):
        survey = pl.DataFrame({"area": area, "score": np.append(score, scores[1:])})
        fit = mrp.fit("(1 | area)", survey, "score", numeric=True, **options)
        return mrp.poststratify(fit, frame, by="area").filter(area=0)["estimate"].item()

    assert estimate_lone_area(30) == estimate_lone_area(70)
    assert estimate_lone_area(70, private=False) - estimate_lone_area(30, private=False) > 30


def test_fit_refuses_when_every_respondent_is_withheld():
    with pytest.raises(mrp.InputError, match=r"all 2 respondents.*private=False"):
        mrp.fit("1", pl.DataFrame({"agrees": [1, 1]}), "agrees")
