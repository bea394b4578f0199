"""Check the key that each model's description states against a build's private tables."""

import re
from functools import cache

import duckdb
import yaml
from building import ROOT


@cache
def get_documented_keys():
    paths = [*ROOT.glob("models/**/*.yml"), *ROOT.glob("python_models/**/*.yml")]
    documents = (yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in paths)
    return {
        model["name"]: match[1]
        for document in documents
        for model in document.get("models", [])
        if (match := re.search(r"One row per ([\w, ]+)\.", " ".join(model["description"].split())))
    }


def check_documented_keys(build_file):
    """Assert that no key repeats in `build_file`, if its last run reached the last model.

    Return the models with rows, on which that could have failed.
    """
    query = " union all ".join(
        f"select '{name}', count(*), count(distinct row({key})) from {name}"
        for name, key in get_documented_keys().items()
    )
    with duckdb.connect(build_file, read_only=True) as connection:
        invocations = dict(
            connection.sql("select name, invocation_id from model_fingerprints").fetchall()
        )
        if invocations.get("data_quality", "never") != invocations.get("raw_study"):
            return set()
        counts = connection.sql(query).fetchall()
    assert [name for name, row_count, key_count in counts if row_count != key_count] == []
    return {name for name, row_count, _ in counts if row_count}
