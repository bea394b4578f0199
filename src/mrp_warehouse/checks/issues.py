"""Convert the issues of the Python checks into rows like those of the SQL checks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.poststratification.design_check import ValidationIssue
from mrp_warehouse.utils.tables import build_schema

SCHEMA = build_schema(text="check_name severity place detail", integer="failing_rows")


@dataclass(frozen=True)
class LocatedIssue:
    """A validation issue with the file and the fit that it concerns."""

    file: str | None
    issue: ValidationIssue
    fit_id: str | None = None


def catch_input_error(file: object, check: Callable[[], object]) -> list[LocatedIssue]:
    """Call `check`, and return its `InputError`, if any, as an issue in `file`."""
    try:
        check()
    except InputError as error:
        return [
            LocatedIssue(str(file) if file else None, ValidationIssue(error.variable, str(error)))
        ]
    return []


def build_issue_table(issues: Iterable[LocatedIssue]) -> pl.DataFrame:
    """Return one row for each distinct issue and file, listing the fits that it affects."""
    fit_ids_by_issue: dict[tuple[str | None, ValidationIssue], list[str]] = {}
    for located in issues:
        fit_ids_by_issue.setdefault((located.file, located.issue), []).extend(
            filter(None, [located.fit_id])
        )
    rows = [
        {
            "check_name": issue.check_name
            or ("formulas_meet_frames" if issue.is_error else "designs_are_safe"),
            "severity": "error" if issue.is_error else "warning",
            "place": f"{file}, column '{issue.variable}'" if file and issue.variable else file,
            "detail": issue.text
            + (f" (Fitting {format_values(dict.fromkeys(fit_ids))}.)" if fit_ids else ""),
            "failing_rows": issue.count or max(len(fit_ids), 1),
        }
        for (file, issue), fit_ids in fit_ids_by_issue.items()
    ]
    return pl.DataFrame(rows, schema=SCHEMA)
