"""Check the frame variables that `formula: auto` finds in only some surveys, or in none.

The plan reads neither such a variable nor the survey column that may hold it under another name,
so both are read here.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from mrp_warehouse.checks.issues import LocatedIssue
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.planning.code_filters import get_kept_row_mask
from mrp_warehouse.planning.inputs import Input
from mrp_warehouse.planning.plan import Candidates, FitPlan, Plan
from mrp_warehouse.planning.row_indexes import MAX_CATEGORY_LEVELS, read_any_columns
from mrp_warehouse.poststratification.design_check import ValidationIssue
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.readers.metadata import normalize_column_name
from mrp_warehouse.utils.normalization import MISSING_MARKERS, normalize_keys

CHECK_NAME = "frame_variables_are_adjusted_for"
# Levels such as these occur in unrelated columns too.
GENERIC_LEVEL = re.compile(r"-?[\d.]+|yes|no|y|n|true|false|t|f|other")
MIN_MATCHING_ROW_SHARE = 0.8
MIN_PREFIX_LENGTH = 4


class FrameVariableCheck:
    """Finds frame variables that `formula: auto` cannot adjust for."""

    def __init__(self, plan: Plan, frames: FrameTables, session: Session) -> None:
        self.plan = plan
        self.frames = frames
        self.session = session
        self._level_counts: dict[str, dict[str, pl.DataFrame]] = {}
        self._frame_levels: dict[tuple[str, ...], dict[str, set[str]]] = {}

    def check_fit(self, fit: FitPlan) -> Iterator[LocatedIssue]:
        """Yield the issues of each automatic formula of `fit`."""
        surveys = [
            survey for survey in self.plan.get_inputs("survey") if survey.owner in fit.surveys
        ]
        for candidates in filter(None, (formula.candidates for formula in fit.formulas)):
            partial = [
                n
                for n in candidates.shared
                if not all(_has_variable(survey, n) for survey in surveys)
            ]
            names = [*partial, *candidates.unsurveyed, *candidates.unshared]
            for name, levels in self._get_frame_levels(fit, candidates, names).items():
                for path, issue in self._check_variable(fit, candidates, surveys, name, levels):
                    yield LocatedIssue(path, issue, fit.fit_id)

    def _check_variable(
        self,
        fit: FitPlan,
        candidates: Candidates,
        surveys: list[Input],
        name: str,
        levels: set[str],
    ) -> Iterator[tuple[str, ValidationIssue]]:
        frame_path = self.plan.get_variable_path(fit.geography, None)
        is_accepted = name in fit.model.settings.extrapolate
        accept = f"list '{name}' under `extrapolate`."
        if name in candidates.unshared:
            text = (
                f"`formula: auto` can't adjust for '{name}', because a frame that is scored with "
                "this fit lacks it. Add it to the frames of "
                f"{format_values(candidates.geographies[1:])}."
            )
            advice = "" if is_accepted else f" To do without it, {accept}"
            yield frame_path, ValidationIssue(name, text + advice, is_error=not is_accepted)
            return
        is_unsurveyed = name in candidates.unsurveyed
        for survey in (survey for survey in surveys if not _has_variable(survey, name)):
            columns = [] if is_accepted else self._find_renamed(survey, name, levels, is_unsurveyed)
            if columns:
                text = (
                    f"it lacks the frame's '{name}', which "
                    f"{format_values(columns)} seems to hold. Give "
                    f"the survey `variables: {{{name}: {columns[0]}}}`, with `levels` if its "
                    f"codes differ from the frame's. If it is another variable, {accept}"
                )
                yield str(survey.path), ValidationIssue(None, text)
            elif is_unsurveyed:
                text = (
                    f"no survey has '{name}', so the estimates aren't adjusted for it. If one has "
                    f"it under another name, give it `variables: {{{name}: COLUMN}}`."
                )
                yield frame_path, ValidationIssue(name, text, is_error=False, check_name=CHECK_NAME)

    def _find_renamed(
        self, survey: Input, name: str, levels: set[str], matches_names: bool
    ) -> list[str]:
        """Return the unused columns of `survey` with the frame's `levels`, or a similar name."""
        is_distinctive = not all(map(GENERIC_LEVEL.fullmatch, levels))
        columns = []
        for column, counts in self._get_level_counts(survey).items():
            matched = counts.filter(pl.col("level").is_in(levels))
            has_levels = matched.height >= max(2, len(levels) / 2) and (
                int(matched["count"].sum()) >= MIN_MATCHING_ROW_SHARE * int(counts["count"].sum())
            )
            is_similar = _are_similar(name, column)
            if (has_levels and (is_distinctive or is_similar)) or (is_similar and matches_names):
                columns.append(column)
        return columns

    def _get_level_counts(self, survey: Input) -> dict[str, pl.DataFrame]:
        """Return the rows with each level key, for each unused column that may be a category."""
        if survey.input_id not in self._level_counts:
            self._level_counts[survey.input_id] = by_column = {}
            used = {*_list_used_columns(survey), *survey.only}
            for column in self._read_columns(survey, _list_columns(survey, used)):
                if 2 <= column.n_unique() <= MAX_CATEGORY_LEVELS:
                    counts = column.alias("level").value_counts().drop_nulls()
                    labels = survey.layout.value_labels.get(column.name) if survey.layout else None
                    keys = normalize_keys(counts["level"].replace(labels or {}))
                    counts = counts.with_columns(level=keys).filter(~keys.is_in(MISSING_MARKERS))
                    by_column[column.name] = counts
        return self._level_counts[survey.input_id]

    def _get_frame_levels(
        self, fit: FitPlan, candidates: Candidates, names: list[str]
    ) -> dict[str, set[str]]:
        """Return the level keys of those of `names` that subdivide the cells that `auto` uses."""
        used = [name for name in candidates.shared if name not in names]
        key = (fit.geography, *names, "", *used)
        if names and key not in self._frame_levels:
            profiles = self.frames.build_frame(fit.geography, []).profiles
            levels = _find_subdivisions(profiles, names, used)
            frame = self.plan.get_inputs("frame", "seed", owner=fit.geography)[0]
            unread = {}
            for name in names:
                if frame.layout and not _has_variable(frame, name):
                    column = frame.layout.find_column(name)
                    if column:
                        unread[column] = name
            if unread:
                fields = [f for f in frame.fields if f.name in candidates.shared or f.role == "key"]
                keys = [column for field in fields for column in field.selection.columns]
                keys += frame.roles["area"].columns if "area" in frame.roles else []
                rows = self._read_columns(frame, [*unread, *keys])
                unread_levels = _find_subdivisions(rows, list(unread), keys)
                levels |= {unread[column]: values for column, values in unread_levels.items()}
            self._frame_levels[key] = levels
        return self._frame_levels.get(key, {})

    def _read_columns(self, input_spec: Input, names: list[str]) -> pl.DataFrame:
        """Return the rows that `only` keeps, or none if these unused columns can't be read."""
        layout = input_spec.layout
        names = [name for name in dict.fromkeys(names) if name not in input_spec.constants]
        only = {n: codes for n, codes in input_spec.only.items() if n not in input_spec.constants}
        with suppress(InputError):
            if layout and names:
                rows = read_any_columns(layout, [*dict.fromkeys([*names, *only])], self.session)
                return rows.filter(get_kept_row_mask(rows, only, layout))[names]
        return pl.DataFrame()


def _find_subdivisions(
    table: pl.DataFrame, names: list[str], keys: list[str]
) -> dict[str, set[str]]:
    """Return the level keys of the categories among `names` that `keys` don't determine."""
    keys = [key for key in dict.fromkeys(keys) if key in table.columns]
    cell_count = table.n_unique(keys) if keys else 1
    levels = {}
    for name in (name for name in names if name in table.columns):
        values = format_levels(table[name].drop_nulls().unique())
        # A count or a row index has nearly as many values as the table has rows.
        is_category = 2 <= len(values) <= MAX_CATEGORY_LEVELS and (
            not keys or 2 * len(values) <= table.height
        )
        if is_category and table.n_unique([*keys, name]) > cell_count:
            levels[name] = set(normalize_keys(values))
    return levels


def _has_variable(input_spec: Input, name: str) -> bool:
    fields = [field.name for field in input_spec.fields if field.role == "variable"]
    return name in fields or name in input_spec.derived


def _list_used_columns(input_spec: Input) -> list[str]:
    selections = [*input_spec.roles.values(), *(field.selection for field in input_spec.fields)]
    return [column for selection in selections for column in selection.columns]


def _list_columns(input_spec: Input, excluded: set[str]) -> list[str]:
    columns = input_spec.layout.columns if input_spec.layout else []
    names = pl.Series(columns, dtype=pl.String)
    return [name for name in names.filter(names.is_unique()) if name and name not in excluded]


def _are_similar(name: str, column: str) -> bool:
    """Return whether one name abbreviates the other, or is one of its words."""
    shorter, longer = sorted([name, column], key=len)
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", longer).lower())
    key = normalize_column_name(shorter)
    return key in words or (
        len(key) >= MIN_PREFIX_LENGTH and normalize_column_name(longer).startswith(key)
    )
