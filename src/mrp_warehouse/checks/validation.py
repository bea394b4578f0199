"""Run the suites with Great Expectations, and return the results as a table."""

import gc
import logging
import os
import warnings
from typing import Any

import polars as pl

from mrp_warehouse.checks.suites import Check, Suite
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.utils.tables import build_schema

SCHEMA = build_schema(
    text="check_name table_name input_id severity description place detail",
    flag="has_passed",
    integer="failing_rows",
    number="observed",
)


def import_great_expectations() -> Any:
    """Import and return Great Expectations, with its analytics and import warnings disabled."""
    # It reports usage over the network unless told not to.
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    logging.getLogger("great_expectations.data_context.types.base").disabled = True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import great_expectations

    return great_expectations


def preload_great_expectations() -> None:
    """Import Great Expectations and create a context, so that later validation starts quickly."""
    # Searching the import's many objects for cycles, then and at exit, is a third of its time.
    gc.disable()
    import_great_expectations().get_context(mode="ephemeral")
    gc.freeze()
    gc.enable()


def validate_suites(suites: list[Suite]) -> pl.DataFrame:
    """Return one result row for each distinct check of `suites`."""
    gx = import_great_expectations()
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("inputs").add_dataframe_asset("table")
    definition = asset.add_batch_definition_whole_dataframe("all_rows")
    rows = []
    for suite in suites:
        # Columns are renamed by index, so that Great Expectations never interprets a user's name.
        names = {name: f"column_{index}" for index, name in enumerate(suite.table.columns)}
        table = suite.table.cast({pl.Boolean: pl.Float64}).rename(names)
        expectations = gx.ExpectationSuite(name="checks")
        expectations.expectations = [
            _build_expectation(check, names[check.column], table, number)
            for number, check in enumerate(suite.checks)
        ]
        batch = definition.get_batch({"dataframe": table.to_pandas()})
        for result in batch.validate(expectations).results:
            rows.append(
                _build_result_row(
                    suite, suite.checks[result.expectation_config.meta["number"]], result
                )
            )
    return pl.DataFrame(rows, schema=SCHEMA).unique("check_name").sort("check_name")


def _build_expectation(check: Check, column: str, table: pl.DataFrame, number: int) -> Any:
    from great_expectations.expectations import registry

    known = registry.list_registered_expectation_implementations()
    if check.type not in known:
        raise InputError(
            f"There is no expectation '{check.type}'.{format_suggestion(check.type, known)}"
        )
    arguments = dict(check.arguments)
    if "value_set" in arguments:
        values = pl.Series(arguments["value_set"], dtype=pl.String)
        arguments["value_set"] = values.cast(table[column].dtype, strict=False).to_list()
    expectation: Any = registry.get_expectation_impl(check.type)
    try:
        return expectation(column=column, meta={"number": number}, **arguments)
    except ValueError as error:
        raise InputError(f"The expectation on '{check.column}' can't be used: {error}") from None


def _build_result_row(suite: Suite, check: Check, outcome: Any) -> dict[str, Any]:
    result = outcome.result
    observed = result.get("observed_value", result.get("unexpected_percent"))
    if "unexpected_percent" in result and observed is not None:
        observation = f"{observed:.1f}% of rows break that"
        examples = [] if "null" in check.type else result.get("partial_unexpected_list", [])
        if examples:
            observation += f", with {format_values(dict.fromkeys(examples))}"
        observed /= 100
    elif isinstance(observed, int | float):
        observation = f"found {observed:.4g}"
    else:
        observation = (
            f"found {format_values(observed)}" if observed else "it can't be checked on this column"
        )
        observed = None
    # A mean of answers, with the published raw means, would disclose the suppressed ones.
    is_publishable = check.counts_missing_values or suite.input_spec.kind != "survey"
    failing_rows = 0
    if not outcome.success:
        failing_rows = result.get("unexpected_count", 1) if is_publishable else 1
    return {
        "check_name": f"{suite.name}: {check.column}: {check.description}",
        "table_name": suite.name,
        "input_id": suite.input_spec.input_id,
        "severity": check.severity,
        "has_passed": bool(outcome.success),
        "failing_rows": failing_rows,
        "observed": observed if is_publishable else None,
        "description": f"Expects {check.description}.",
        "place": f"{suite.input_spec.path}, '{check.column}'",
        "detail": f"expected {check.description}, but {observation}. {check.advice}".strip(),
    }
