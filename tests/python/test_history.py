"""Which earlier builds `history` keeps."""

import shutil

import duckdb
import numpy as np
import polars as pl
import pytest
from building import mrpw_build, write_study

from mrp_warehouse.config.schema import Study
from mrp_warehouse.dbt.history_log import extend_history_log
from mrp_warehouse.planning.plan import Plan, Target
from mrp_warehouse.publishing.history import CurrentBuild

STUDY = {
    "name": "town",
    "surveys": [{"name": "poll", "path": "poll.csv"}],
    "questions": [
        {"name": name, "column": name, "positive": 1, "negative": 0} for name in ("vote", "turnout")
    ],
    "geographies": [{"name": "ward", "area": "ward", "frame": {"path": "frame.csv"}}],
    "model": {"formula": "1", "draws": 100},
}
ELECTION = {"name": "mayor", "preference": "vote", "turnout": "turnout"}
SUBJECTS = [("question", "vote"), ("question", "turnout"), ("election", "mayor")]
BASELINE = {
    "vote": [500, 500],
    "turnout": [600, 400],
    "estimate": 0.5,
    "study_hash": "a",
    "profile": 0,
}


def get_build_numbers(changes, **model):
    """Log a baseline build and one for each of `changes`. Return each subject's kept builds."""
    study = Study.model_validate(STUDY | {"elections": [ELECTION], "model": model})
    targets = [
        Target(question=name, geography="ward", fit_id=f"{name} @ ward")
        for name in ("vote", "turnout")
    ]
    plan = Plan.model_construct(study=study, targets=targets)
    with duckdb.connect() as connection:
        for number, change in enumerate([{}, *changes]):
            spec = BASELINE | change
            build = f"""(
                select '{number}' as build_id, '2030-01-01'::timestamp + interval {number} day as started_at,
                    '{spec["study_hash"]}' as study_hash, '' as input_hashes, 250 as history_builds)"""
            rows = f"""(
                select *, 'ward' as geography, '' as answer, 'all' as period, 'all' as group_by, 'all' as group_id,
                    '' as variable, '' as level, {spec["estimate"]}::double as estimate, 0 as lower_90, 1 as upper_90
                from (values {", ".join(map(str, SUBJECTS))}) as subjects(kind, question))"""
            counts = [
                (f"{name} @ ward", bucket, spec["profile"], count)
                for name in ("vote", "turnout")
                for bucket, count in enumerate(spec[name])
            ]
            samples = f"""(
                from (values {", ".join(map(str, counts))}) as counts(fit_id, cell_bucket, profile_bucket, respondents))"""
            log = extend_history_log(connection, CurrentBuild(plan, build, rows, samples), "log")
            connection.execute(f"create or replace table log as {log.sql_query()}")
        query = "select question, string_agg(build_id, '' order by build_id) from log where fit_id is null group by all"
        kept = dict(connection.sql(query).fetchall())
    return [kept[name] for _, name in SUBJECTS]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        pytest.param([{}], ["1", "1", "1"], id="unchanged"),
        pytest.param([{"vote": [509, 500]}], ["1", "1", "1"], id="nine added"),
        pytest.param([{"vote": [510, 500]}], ["01", "1", "01"], id="ten added"),
        pytest.param([{"vote": [300, 700]}], ["01", "1", "01"], id="same size"),
        pytest.param([{"vote": [501, 499], "estimate": 0.51}], ["1", "01", "1"], id="one answer"),
        pytest.param([{"turnout": [900, 600]}], ["1", "01", "01"], id="turnout only"),
        pytest.param([{"profile": 1}], ["01", "01", "01"], id="other profiles"),
        pytest.param([{"estimate": 0.55}], ["01", "01", "01"], id="new frame"),
        pytest.param([{"study_hash": "b"}], ["01", "01", "01"], id="new model"),
        pytest.param(
            [{"study_hash": "b", "profile": 1, "vote": [499, 500]}],
            ["1", "01", "1"],
            id="new model, one removed",
        ),
        pytest.param(
            [{"vote": [900, 900]}, {"vote": [901, 900]}], ["02", "2", "02"], id="only the last"
        ),
    ],
)
def test_history_replaces_only_duplicates_and_subtractable_builds(changes, expected):
    assert get_build_numbers(changes) == expected


def test_history_keeps_subtractable_builds_without_disclosure_control():
    assert get_build_numbers([{"vote": [501, 500]}], disclosure_control=False) == ["01", "1", "01"]


def test_published_history_survives_the_loss_of_any_one_output(tmp_path):
    out, frame = tmp_path / "out", "ward,count\nw0,900\nw1,700\n"

    def build_toplines(yes_count, row_count=1000):
        rows = np.arange(row_count)
        poll = pl.DataFrame(
            {
                "ward": [f"w{row % 2}" for row in rows],
                "vote": 1 * (rows < yes_count),
                "turnout": rows // 2 % 2,
            }
        )
        build = mrpw_build(write_study(tmp_path, STUDY, poll_csv=poll, frame_csv=frame), out)
        history = build.succeeded().table("history", question="vote", group_by="all")
        return history.sort("started_at")["estimate"].to_list()

    assert build_toplines(300) == [0.3]
    shutil.rmtree(out / "town")
    assert build_toplines(600) == [0.3, 0.6]
    (out / "town.duckdb").unlink()
    shutil.rmtree(out / ".private")
    assert build_toplines(800) == [0.3, 0.6, 0.8]
    shutil.rmtree(out / ".private")
    assert build_toplines(800, row_count=1001) == [0.3, 0.6, 0.8]
