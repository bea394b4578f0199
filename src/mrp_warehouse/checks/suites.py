"""Build the expectations and tables for each survey and for each geography's areas."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from mrp_warehouse.config.files import Survey
from mrp_warehouse.planning.inputs import IngestionPlan, Input
from mrp_warehouse.planning.plan import SURVEY

MAX_MISSING_SHARE = 0.05
MAX_RELATIVE_WEIGHT = 50
MIN_ANSWER_SHARE = 0.005
MAX_UNMATCHED_ZIP_SHARE = 0.05
UNMATCHED_PREFIX = "unmatched ZIP in "


@dataclass(frozen=True)
class Check:
    """One expectation on a column. `type` and `arguments` are those of Great Expectations."""

    column: str
    type: str
    arguments: dict[str, Any]
    description: str
    severity: str = "warning"
    advice: str = ""

    @property
    def counts_missing_values(self) -> bool:
        """Whether the check counts missing values, and so discloses no answer."""
        return "null" in self.type or self.column.startswith(UNMATCHED_PREFIX)


@dataclass(frozen=True)
class Suite:
    """A table derived from one input, with the checks to run on it."""

    name: str
    input_spec: Input
    table: pl.DataFrame
    checks: list[Check] = field(default_factory=list)


def build_survey_suite(
    sources: IngestionPlan,
    input_spec: Input,
    rows: pl.DataFrame,
    levels: pl.DataFrame,
    zips: pl.DataFrame,
) -> Suite:
    """Return a survey's suite, on each respondent's weight (mean 1), fields and ZIP matches.

    Args:
        sources: The study's inputs and expectations.
        input_spec: The survey.
        rows: The `weight` and `poll` of every survey's rows.
        levels: Each field's levels, with the `row_numbers` that have them.
        zips: Each row's `is_unmatched`, by geography.
    """
    survey = next(candidate for candidate in sources.surveys if candidate.name == input_spec.owner)
    weight = pl.col("weight") / pl.col("weight").mean().over("poll")
    levels = levels.filter(input_id=input_spec.input_id)
    rows = rows.filter(input_id=input_spec.input_id).select("row_number", weight)
    # Rows with no answer at all, such as the children in a census survey, reach no fit.
    answered = levels.filter(field_role="answer").drop_nulls("level_name")
    if answered.height:
        rows = rows.filter(rows["row_number"].is_in(answered["row_numbers"].explode().implode()))
    columns = {"weight": rows["weight"]}
    checks = [
        Check(
            "weight",
            "expect_column_max_to_be_between",
            {"max_value": MAX_RELATIVE_WEIGHT},
            f"no weight above {MAX_RELATIVE_WEIGHT} times the mean",
            advice="Check the column, or trim the weights.",
        )
    ]
    for (role, name), part in sorted(
        levels.partition_by("field_role", "field_name", as_dict=True).items()
    ):
        level_rows = part.select(
            _infer_column_type(part["level_name"], role), row_number="row_numbers"
        )
        row_levels = level_rows.explode("row_number").unique("row_number")
        columns[name] = rows.join(row_levels, "row_number", "left", maintain_order="left")[
            "level_name"
        ]
        if name != SURVEY:
            checks += _build_value_checks(name, role, columns[name])
    for (geography,), part in zips.filter(input_id=input_spec.input_id).group_by("geography"):
        name = UNMATCHED_PREFIX + geography
        matches = rows.join(part, on="row_number", how="left", maintain_order="left")
        columns[name] = matches["is_unmatched"].cast(pl.Float64)
        checks += _build_zip_checks(name, survey)
    return Suite(
        input_spec.owner,
        input_spec,
        pl.DataFrame(columns),
        checks + list(_build_study_checks(sources, input_spec.owner)),
    )


def build_area_suites(
    sources: IngestionPlan, attributes: pl.DataFrame, areas: pl.DataFrame
) -> Iterator[Suite]:
    """Yield a suite for each geography that the study has expectations on."""
    for geography in sources.geographies:
        if checks := list(_build_study_checks(sources, geography.name)):
            columns = {
                "population": areas.filter(geography=geography.name).sort("area_number")[
                    "population"
                ]
            }
            attribute_rows = attributes.filter(geography=geography.name).sort("area_number")
            for (name,), part in attribute_rows.group_by("variable_name"):
                columns[name] = part["numeric_value" if part["is_numeric"].all() else "level_name"]
            inputs = sources.get_inputs("areas", owner=geography.name) or sources.get_inputs(
                "frame", "seed", owner=geography.name
            )
            yield Suite(geography.name, inputs[0], pl.DataFrame(columns), checks)


def _infer_column_type(column: pl.Series, role: str) -> pl.Series:
    """Return a binary answer as booleans, so that its mean is a share, and numbers as floats."""
    numbers = column.cast(pl.Float64, strict=False)
    if role == "answer" and column.is_in(["positive", "negative"]).all():
        return column == "positive"
    return numbers if numbers.null_count() == column.null_count() else column


def _build_value_checks(name: str, role: str, column: pl.Series) -> list[Check]:
    if role == "variable":
        arguments = {"mostly": 1 - MAX_MISSING_SHARE}
        description = f"at most {MAX_MISSING_SHARE:.0%} missing"
        return [Check(name, "expect_column_values_to_not_be_null", arguments, description)]
    if column.dtype != pl.Boolean or column.null_count() == len(column):
        return []
    bounds = {"min_value": MIN_ANSWER_SHARE, "max_value": 1 - MIN_ANSWER_SHARE}
    description = f"each answer from at least {MIN_ANSWER_SHARE:.1%}"
    return [
        Check(
            name, "expect_column_mean_to_be_between", bounds, description, advice="Check its codes."
        )
    ]


def _build_zip_checks(name: str, survey: Survey) -> list[Check]:
    advice = "Check the ZIP column and the crosswalk, or raise the survey's `allow_unmatched_zips`."
    return [
        Check(
            name,
            "expect_column_mean_to_be_between",
            {"max_value": share},
            f"at most {share:.0%}",
            severity,
            hint,
        )
        for share, severity, hint in [
            (MAX_UNMATCHED_ZIP_SHARE, "warning", ""),
            (survey.allow_unmatched_zips, "error", advice),
        ]
    ]


def _build_study_checks(sources: IngestionPlan, table: str) -> Iterator[Check]:
    """Yield the checks for the study's `expectations` on `table`."""
    for number, expectation in enumerate(sources.expectations, 1):
        if expectation.table == table:
            arguments = expectation.model_dump(
                exclude={"table", "column", "type", "severity"}, exclude_none=True
            )
            # The description is published, and a set may hold respondents' identifiers.
            published = arguments | (
                {"value_set": f"of expectation {number}"} if expectation.value_set else {}
            )
            argument_text = ", ".join(f"{key} {value}" for key, value in published.items())
            description = expectation.type.removeprefix("expect_").replace("_", " ")
            if argument_text:
                description += f" ({argument_text})"
            yield Check(
                expectation.column, expectation.type, arguments, description, expectation.severity
            )
