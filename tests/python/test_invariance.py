"""Layout never changes the answer. `python -m invariance` in benchmarks/ runs more seeds."""

import polars as pl
import pytest
from building import mrpw_build
from invariance import transformations
from invariance.comparison import compare_tables
from invariance.generator import FEATURES
from invariance.runner import InvarianceCheck
from invariance.transformations import REFUSAL_PATTERNS, RESAMPLING, TRANSFORMATIONS

ACCEPTED = set(TRANSFORMATIONS) - set(REFUSAL_PATTERNS)


def run_build(study_path, output_directory):
    build = mrpw_build(study_path, output_directory)
    return build.code, build.console


@pytest.fixture(scope="module")
def written_formula(tmp_path_factory):
    features = set(FEATURES) - {"auto"}
    return InvarianceCheck(1, features, tmp_path_factory.mktemp("written"), run_build)


@pytest.fixture(scope="module")
def auto_formula(tmp_path_factory):
    features = {"auto", "periods", "subgroups", "weights"}
    return InvarianceCheck(2, features, tmp_path_factory.mktemp("auto"), run_build)


def test_written_formula_gives_identical_tables_in_another_layout(written_formula):
    outcome = written_formula.run(ACCEPTED - RESAMPLING)
    assert outcome.failures == []
    assert outcome.is_exact
    expected_tables = {"estimates", "changes", "crosstabs", "modelled_shares", "election_estimates"}
    assert expected_tables <= written_formula.reference_tables.keys()


def test_auto_formula_gives_same_estimates_in_another_layout(auto_formula):
    assert auto_formula.run(ACCEPTED - {transformations.split_waves_into_surveys}).failures == []


@pytest.mark.parametrize("name", ["rescale_undeclared_polls", "add_total_level"])
def test_ambiguous_layout_is_refused_with_its_cause(auto_formula, name):
    outcome = auto_formula.run({getattr(transformations, name), transformations.shuffle_rows})
    assert (outcome.summary, outcome.failures) == ("refused with the cause", [])


@pytest.mark.parametrize(
    ("column", "change", "is_exact"),
    [
        ("estimate", pl.col("estimate") + 1e-4, True),
        ("estimate", pl.col("estimate") + 0.5 * pl.col("sd"), False),
        ("upper_90", pl.col("upper_90") + pl.col("sd"), False),
        ("respondents", pl.col("respondents") + 1, False),
        ("estimate", pl.lit(None, float), False),
    ],
)
def test_compare_tables_detects_one_changed_value(auto_formula, column, change, is_exact):
    reference = auto_formula.reference_tables
    values = pl.when(pl.int_range(pl.len()) == 0).then(change).otherwise(column)
    actual = reference | {"estimates": reference["estimates"].with_columns(values.alias(column))}
    differences = compare_tables(reference, actual, is_exact)
    failures = [(failure.table, failure.column) for failure in differences if failure.ratio > 1]
    assert failures == [("estimates", column)]
