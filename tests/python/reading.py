"""Plan a small study and read its raw tables, without a dbt build."""

from types import SimpleNamespace

import polars as pl
from building import write_study

from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.raw_tables import read_attributes, read_counts, read_surveys
from mrp_warehouse.planning.planner import make_plan

SURVEY = pl.DataFrame({"area": "a", "sex": "f", "age": "old", "q": ["D", "R"]})
FRAME = pl.DataFrame({"area": ["a"], "sex": "f", "age": "old", "count": 10})
QUESTION = {"name": "q", "column": "q", "positive": "D", "negative": "R"}


def read_tables(
    directory,
    survey=SURVEY,
    survey_spec=None,
    question=QUESTION,
    frame=FRAME,
    formula="1",
    results=None,
    results_spec=None,
    model_spec=None,
):
    """Each `*_spec` has further keys for that input. `survey` is None for a file that exists."""
    study = {
        "name": "small",
        "surveys": [{"name": "poll", "path": "survey.csv"} | (survey_spec or {})],
        "questions": [question],
        "geographies": [{"name": "g", "area": "area", "frame": {"path": "frame.csv"}}],
        "model": {"formula": formula} | (model_spec or {}),
    }
    if results is not None:
        past = {"g": {"path": "results.csv"} | results_spec}
        study["elections"] = [{"name": "e", "preference": "q", "parties": ["D", "R"], "past": past}]
    files = {"survey_csv": survey, "frame_csv": frame, "results_csv": results}
    path = write_study(directory, study, **{k: v for k, v in files.items() if v is not None})
    sources = make_plan(load_study(path), directory).sources
    return SimpleNamespace(
        surveys=read_surveys(sources),
        counts=read_counts(sources),
        attributes=read_attributes(sources),
    )
