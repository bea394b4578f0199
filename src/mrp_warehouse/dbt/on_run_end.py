"""End a build: list its problems, and publish it if every node passed."""

import atexit
import re
import shlex
from collections.abc import Iterator
from itertools import chain, groupby

import duckdb

from mrp_warehouse.dbt.model_utils import load_plan
from mrp_warehouse.dbt.run_results import GATE_TEST, Run
from mrp_warehouse.errors import MrpError
from mrp_warehouse.publishing import locations
from mrp_warehouse.publishing.database import Mart
from mrp_warehouse.publishing.history import CurrentBuild
from mrp_warehouse.publishing.publisher import publish
from mrp_warehouse.utils.console import log_info

PROBLEMS_MODEL = "input_problems"
OUTPUT_TEST = "no_check_failed"
CHECK_MODELS = ("table_checks", "consistency_checks")
NOT_PUBLISHED = "Nothing was published; what was published before is as it was."
INCOMPLETE_BUILD = (
    "Nothing was published: that needs one `dbt build` of every model and test, on all rows."
)
MAX_LINES_BY_SEVERITY = {"error": 12, "warning": 3, "info": 3}
MAX_LISTED_LOCATIONS = 4
ROW_COUNT = re.compile(r" \([\d,]+ rows\)")
EXAMPLE_QUERY = "select question, area_name, estimate, lower_90, upper_90 from estimates limit 10"

closing_lines: list[str] = []
"""Printed when the process ends, so that they come after dbt's own last line."""
printed_severities = ["warning", "error"]
"""In the order of printing. `mrpw check` adds `info`, which a build leaves to `data_quality`."""


@atexit.register
def print_closing_lines() -> None:
    """Print and clear `closing_lines`."""
    while closing_lines:
        log_info(closing_lines.pop(0))


def end_build(connection: duckdb.DuckDBPyConnection, run: Run) -> None:
    """Queue the messages for the outcome of `run`, and publish it if it is complete and passed."""
    problems = run.get_node(PROBLEMS_MODEL)
    failed = [node for node in run.nodes if node.has_failed]
    has_checked_inputs = run.get_node(GATE_TEST).has_passed or any(
        node.is_gate_error for node in failed
    )
    if problems.has_passed or has_checked_inputs:
        closing_lines.extend(_format_problems(connection, str(problems.relation)))
    for node in failed:
        if node.name == OUTPUT_TEST and node.status == "fail":
            closing_lines.extend(_describe_failed_checks(connection, run))
        elif not node.is_gate_error:
            closing_lines.append(f"Error: {node.explanation}")
    if failed:
        closing_lines.append(NOT_PUBLISHED)
    elif run.is_publishable:
        _publish(connection, run)
    else:
        closing_lines.append(INCOMPLETE_BUILD)


def _format_problems(connection: duckdb.DuckDBPyConnection, problems: str) -> Iterator[str]:
    """Yield a few lines for each kind of problem, merging those that differ only in location."""
    cursor = connection.execute(
        f"select severity, kind, place, detail from {problems} where list_contains($1, severity) "
        "order by list_position($1, severity), 2, 3, 4",
        [printed_severities],
    )
    for (severity, _), rows in groupby(cursor.fetchall(), lambda row: row[:2]):
        rows_by_detail: dict[str, list[tuple[str, str]]] = {}
        for *_, location, detail in rows:
            rows_by_detail.setdefault(ROW_COUNT.sub("", detail), []).append((location, detail))
        groups = list(rows_by_detail.values())
        last_index = MAX_LINES_BY_SEVERITY[severity] - 1
        overflow = [*chain(*groups[last_index:])]
        for (location, detail), *others in filter(None, [*groups[:last_index], overflow]):
            line = ": ".join(filter(None, [severity.capitalize(), location, detail]))
            other_locations = {other for other, _ in others if other} - {location}
            yield line + _format_similar_locations(sorted(other_locations))


def _format_similar_locations(names: list[str]) -> str:
    omitted_count = len(names) - MAX_LISTED_LOCATIONS
    more = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return f" Likewise in {'; '.join(names[:MAX_LISTED_LOCATIONS])}{more}." if names else ""


def _describe_failed_checks(connection: duckdb.DuckDBPyConnection, run: Run) -> list[str]:
    checks = " union all ".join(f"from {run.get_node(name).relation}" for name in CHECK_MODELS)
    query = f"select table_name, failing_rows, check_name, description, example from ({checks})"
    return [
        f"Error: The table {table} has {row_count:,} rows that fail the check {name}. "
        f"{description} No check of the inputs caught this, which is a fault in mrp-warehouse. "
        f"This row shows which input leads to it: {example}."
        for table, row_count, name, description, example in connection.sql(query).fetchall()
        if row_count
    ] or [f"Error: {run.get_node(OUTPUT_TEST).explanation}"]


def _list_marts(run: Run) -> dict[str, Mart]:
    return {
        node.name: Mart(
            node.name,
            f"select * from {node.relation}",
            node.description,
            dict(zip(node.columns, node.column_descriptions, strict=True)),
        )
        for node in run.nodes
        if node.is_mart
    }


def _publish(connection: duckdb.DuckDBPyConnection, run: Run) -> None:
    try:
        shapes = connection.sql(f"from {run.get_node('int_area_shapes').relation}").pl()
        plan = load_plan(connection.sql(f"from {run.get_node('stg_study__plan').relation}"))
        names = ("builds", "int_history_rows", "int_sample_counts")
        build = CurrentBuild(plan, *(str(run.get_node(name).relation) for name in names))
        database, is_simulated = publish(
            connection, build, _list_marts(run), shapes, locations.get_output_directory()
        )
    except MrpError as error:
        closing_lines.extend([f"Error: {error}", NOT_PUBLISHED])
        raise
    except Exception as error:
        closing_lines.append(f"Error: publishing failed: {error}")
        raise
    prefix = "SIMULATED results in " if is_simulated else ""
    closing_lines.append(
        f"Published {prefix}{database}, with a report in "
        f"{database.with_suffix('') / 'report.html'}. "
        f'Try: mrpw query --database {shlex.quote(str(database))} "{EXAMPLE_QUERY}"'
    )
