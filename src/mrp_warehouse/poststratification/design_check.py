"""Check that a design, its survey and a frame agree, for the quality gate and the Python API.

A model would treat a misspelt level as a new one, extrapolate a slope to any value, and report
either with narrow intervals.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.inference.covariates import TRANSFORMS, Covariate, apply_transform
from mrp_warehouse.inference.design import SIZE, Block, Design
from mrp_warehouse.inference.grouping import Grouper, format_levels
from mrp_warehouse.inference.structured_priors import parse_level_positions
from mrp_warehouse.poststratification.frame import POPULATION, Frame
from mrp_warehouse.poststratification.predictor import build_reference_levels
from mrp_warehouse.utils.normalization import TOTAL_MARKERS, index_by_key, normalize_keys

# Distances beyond the surveyed range, in widths of that range.
WARNING_DISTANCE = 0.1
ERROR_DISTANCE = 1.0
# The largest share of the population that may lie outside what the survey covers.
MAX_UNSURVEYED_SHARE = 0.25
# With fewer covariate values than this, that share is too coarse to test.
MIN_VALUES_FOR_SHARE = 8
# A level that is expected to have this many respondents does not have none by chance.
MIN_EXPECTED_RESPONDENTS = 20
MISSING_CODE = re.compile(r"-[1-9]|-?9+[6-9]|-?([678])\1+|-?9+\.9+")
EXTRAPOLATE_ADVICE = "If that is meant, list '{}' under `extrapolate`."


@dataclass(frozen=True)
class ValidationIssue:
    """An error or a warning about the inputs, with the variable that it concerns."""

    variable: str | None
    text: str
    is_error: bool = True
    check_name: str | None = None
    """A row of `seeds/input_checks.csv`, which gives the severity of what is not an error."""
    count: int | None = None
    """How many respondents, areas or periods it concerns."""


def check_survey(design: Design, survey: pl.DataFrame) -> Iterator[ValidationIssue]:
    """Yield errors for missing-value codes in the survey's covariates."""
    for name in dict.fromkeys(covariate.variable for covariate in design.covariates):
        if name in survey.columns and name not in design.extrapolate:
            yield from check_missing_codes(survey[name])


def check_missing_codes(
    column: pl.Series, surveyed: Collection[float] = (), names: pl.Series | None = None
) -> Iterator[ValidationIssue]:
    """Yield an error if `column` has a run of nines or a small negative number as an outlier.

    Args:
        column: The values to check.
        surveyed: Further values that count as the variable's range.
        names: The area name of each value, for the message.
    """
    numbers = column.cast(pl.Float64, strict=False)
    values = np.union1d(numbers.drop_nulls().to_numpy(), list(surveyed))
    extremes = np.union1d(values[:9], values[-9:])
    codes = [value for value in extremes if MISSING_CODE.fullmatch(f"{value:.15g}")]
    regular_values = np.setdiff1d(values, codes)
    if len(regular_values) < 2:
        return
    low, high = regular_values[0], regular_values[-1]
    outliers = [
        code
        for code in codes
        if max(low - code, code - high) > (high - low) * (1 if len(regular_values) > 2 else 3)
        or (code < 0 <= low and (code <= -88 or low > -10 * code))
    ]
    is_code = numbers.is_in(outliers).fill_null(False)
    if is_code.any():
        yield ValidationIssue(
            column.name,
            f"'{column.name}' is "
            f"{format_values(format_levels(numbers.filter(is_code).unique().sort()))}"
            f"{_format_area_suffix(names, is_code.to_numpy())}, which looks like a code for a "
            f"missing value: the rest run from {low:g} to {high:g}. Mend it or mark it as missing. "
            + EXTRAPOLATE_ADVICE.format(column.name),
        )


def check_frame(
    design: Design,
    frame: Frame,
    at: Mapping[str, str],
    draws: int,
    names: pl.Series | None = None,
    matched: Collection[str] = (),
) -> list[ValidationIssue]:
    """Return the issues of predicting `design` on `frame`.

    Args:
        design: The fit's design.
        frame: The population to predict.
        at: The levels that variables are fixed at.
        draws: The number of posterior draws, for the memory limit.
        names: The name of each area, for messages.
        matched: Variables whose levels are already known to match.
    """
    issues: list[ValidationIssue] = []
    for covariate in design.covariates:
        name = covariate.variable
        if name in at:
            fixed_values = pl.DataFrame({name: [at[name]]})
            issues += check_covariate(
                design.extrapolate, covariate, fixed_values, np.zeros(1), None
            )
        elif name in frame.areas.columns:
            is_populated = frame.populations > 0
            area_names = None if names is None else names.filter(is_populated)
            areas = frame.areas.filter(is_populated)
            populations = frame.populations[is_populated]
            issues += check_covariate(design.extrapolate, covariate, areas, populations, area_names)
        elif name in frame.variables:
            values = frame.sum_populations([name])
            issues += check_covariate(
                design.extrapolate, covariate, values, values[POPULATION].to_numpy(), None
            )
    for name in design.variables:
        if name in frame.variables and name not in [
            *matched,
            *design.extrapolate,
            *design.walk_variables,
        ]:
            issues += _check_levels(design.count_respondents_by_level(name), frame, name)
    return issues + list(_check_effects(design, frame, at, draws))


def check_level_coverage(
    answered: pl.Series, respondents: float, frame: Frame
) -> Iterator[ValidationIssue]:
    """Yield an error if much of the frame has levels in which no one was asked the question.

    Args:
        answered: The levels that respondents have, named for their variable.
        respondents: The number of respondents.
        frame: The population.
    """
    name = answered.name
    tally = frame.sum_populations([name])
    levels = normalize_keys(format_levels(tally[name]))
    asked = normalize_keys(format_levels(answered).drop_nulls().unique())
    is_unasked = ~levels.is_in(asked.implode())
    share = np.average(is_unasked.to_numpy(), weights=tally[POPULATION].to_numpy())
    do_levels_match = len(asked) > 0 and asked.is_in(levels.implode()).all()
    if (
        do_levels_match
        and share > MAX_UNSURVEYED_SHARE
        and share * respondents >= MIN_EXPECTED_RESPONDENTS
    ):
        yield ValidationIssue(
            name,
            f"nobody whose '{name}' is "
            f"{format_values(tally[name].filter(is_unasked))} answered, and they "
            f"are {share:.0%} of the frame. Say who was asked with `only`. "
            f"{EXTRAPOLATE_ADVICE.format(name)}",
        )


def resolve_fixed_levels(design: Design, at: Mapping[str, object]) -> dict[str, str]:
    """Return the levels of `at` as the fit spells them. Raise an error for an unknown one."""
    fixed_levels = {}
    for name, level in at.items():
        if name not in design.variables:
            raise InputError(f"`at`: '{name}' is not in the formula.")
        surveyed = index_by_key(design.count_respondents_by_level(name), f"The fit's '{name}'")
        [key] = index_by_key([str(level)], "`at`")
        if surveyed and key not in surveyed and name not in design.walk_variables:
            raise InputError(
                f"No respondent has '{name}' = '{level}', only {format_values(surveyed.values())}."
            )
        fixed_levels[name] = surveyed.get(key, str(level))
    return fixed_levels


def resolve_applicable_levels(design: Design, at: Mapping[str, object] | None) -> dict[str, str]:
    """Return the resolved levels of `at`, ignoring variables that `design` lacks."""
    applicable = {name: level for name, level in (at or {}).items() if name in design.variables}
    return resolve_fixed_levels(design, applicable)


def align_levels(design: Design, cells: pl.DataFrame) -> pl.DataFrame:
    """Return `cells` with their levels spelled as in the survey."""
    columns = []
    for name in (variable for variable in design.variables if variable in cells.columns):
        if levels := design.count_respondents_by_level(name):
            linked = (b for b in design.blocks if b.structure and b.factors == [name])
            levels = {level: 0.0 for block in linked for (level,) in block.levels} | levels
            texts = format_levels(cells[name])
            frame_levels = index_by_key(texts.unique(), f"The frame's '{name}'")
            fitted = index_by_key(levels.keys() - set(frame_levels.values()), f"The fit's '{name}'")
            changes = {
                text: fitted[key]
                for key, text in frame_levels.items()
                if key in fitted and text not in levels
            }
            columns.append(texts.replace(changes))
    return cells.with_columns(columns)


def are_proportions(totals: np.ndarray, has_fractions: bool) -> bool:
    """Return whether all `totals` are 1, or all 100 if `has_fractions`, and so are not sizes."""
    scales = (1, 100) if has_fractions else (1,)
    return len(totals) > 1 and any(
        np.allclose(totals, scale, rtol=0.02, atol=0) for scale in scales
    )


def _format_area_suffix(names: pl.Series | None, is_named: np.ndarray) -> str:
    return "" if names is None else f" in {format_values(names.filter(is_named))}"


def check_covariate(
    accepted: Collection[str],
    covariate: Covariate,
    table: pl.DataFrame,
    populations: np.ndarray,
    names: pl.Series | None,
) -> Iterator[ValidationIssue]:
    """Yield issues for a covariate's missing-value codes and values outside the surveyed range.

    Args:
        accepted: The variables under `extrapolate`.
        covariate: The covariate, with its surveyed range.
        table: Has the values to predict at.
        populations: The population of each row of `table`.
        names: The area name of each row, for messages.
    """
    name = covariate.variable
    is_accepted = name in accepted
    if not is_accepted:
        code_issues = list(check_missing_codes(table[name], covariate.surveyed or (), names))
        if code_issues:
            yield from code_issues
            return
    try:
        values = apply_transform(table, covariate.predictor)
    except InputError as error:
        yield ValidationIssue(name, str(error))
        return
    if is_accepted or covariate.surveyed is None:
        return
    low, high = TRANSFORMS[covariate.function](covariate.surveyed)
    distances = np.maximum(low - values, values - high) / max(high - low, covariate.spread * 1e-9)
    is_outside = distances > WARNING_DISTANCE
    if not is_outside.any():
        return
    share = populations @ is_outside / max(populations.sum(), 1e-300)
    is_error = bool(
        distances.max() >= ERROR_DISTANCE
        or (share > MAX_UNSURVEYED_SHARE and len(values) >= MIN_VALUES_FOR_SHARE)
    )
    farthest = np.argsort(-distances, kind="stable")[: is_outside.sum()]
    location = ""
    if names is not None:
        location = (
            f" in {is_outside.sum():,} of {len(is_outside):,} areas "
            f"({format_values(names[farthest])})"
        )
    advice = "Estimates there assume that its slope goes on."
    if is_error:
        advice = "Nothing shows that its slope holds there. Check its units, take its log, or "
        advice += f"drop it. {EXTRAPOLATE_ADVICE.format(name)}"
    lowest, highest = covariate.surveyed
    value = float(table[name][int(farthest[0])])
    yield ValidationIssue(
        name,
        f"respondents' '{name}' runs from {lowest:g} to {highest:g}, but it lies outside "
        f"that{location}, as far as {value:g}. {advice}",
        is_error,
        check_name=None if is_error else "covariates_are_in_range",
        count=int(is_outside.sum()),
    )


def _check_levels(surveyed: dict[str, float], frame: Frame, name: str) -> Iterator[ValidationIssue]:
    """Yield errors for total rows, and for unmatched levels on both sides, which suggest a typo."""
    tally = frame.sum_populations([name])
    populations = dict(zip(format_levels(tally[name]), tally[POPULATION], strict=True))
    shared = populations.keys() & surveyed.keys()
    survey_only = sorted(surveyed.keys() - populations.keys())
    unknown = sorted(populations.keys() - shared)
    if totals := [level for level in unknown if level.strip().lower() in TOTAL_MARKERS]:
        text = (
            f"the frame's '{name}' has {format_values(totals)}, which looks "
            "like the sum of the others."
        )
        yield ValidationIssue(name, f"{text} Remove those rows.")
    if shared:
        rate = sum(surveyed[level] for level in shared) / sum(
            populations[level] for level in shared
        )
        unknown = [
            level for level in unknown if rate * populations[level] >= MIN_EXPECTED_RESPONDENTS
        ]
    if unknown and survey_only:
        yield ValidationIssue(
            name,
            f"the frame's '{name}' has {format_values(unknown)}, which no "
            "respondent has, and lacks the "
            "survey's "
            f"{format_values(survey_only)}.{format_suggestion(unknown[0], survey_only[:1000])} "
            f"Spell them alike. {EXTRAPOLATE_ADVICE.format(name)}",
        )


def _check_effects(
    design: Design, frame: Frame, at: Mapping[str, str], draws: int
) -> Iterator[ValidationIssue]:
    """Yield errors for frame levels without an effect, and for effects over the memory limit."""
    level_counts: dict[str, int] = {}
    for block in (candidate for candidate in design.blocks if candidate.factors):
        levels = frame.sum_populations(block.factors)
        others = build_reference_levels(block, frame.variables, at)
        level_counts[block.name] = levels.height * others.height
        if not block.is_grouped and level_counts[block.name] <= limits.MAX_EFFECTS:
            yield from _check_fixed(
                block, levels.join(others.drop(SIZE), how="cross") if others.width > 1 else levels
            )
        if block.structure and block.structure.kind == "rw":
            yield from _check_walk(block, [*levels, *others])
    total = sum(level_counts.values()) * draws
    if total > limits.MAX_EFFECT_DRAWS:
        largest = max(level_counts, key=level_counts.__getitem__)
        yield ValidationIssue(
            None,
            f"the frame needs {level_counts[largest]:,} levels of '{largest}'. Effects times "
            f"draws: {total:,} is more than the limit of {limits.MAX_EFFECT_DRAWS:,}. "
            "Drop or coarsen it.",
        )


def _check_walk(block: Block, columns: list[pl.Series]) -> Iterator[ValidationIssue]:
    assert block.structure is not None
    walk_levels = next(
        format_levels(column).unique() for column in columns if column.name == block.factors[0]
    )
    try:
        parse_level_positions(
            sorted({*walk_levels, *(level[0] for level in block.levels)}), block.structure.order
        )
    except InputError as error:
        yield ValidationIssue(walk_levels.name, f"{block.name}: {error}")


def _check_fixed(block: Block, levels: pl.DataFrame) -> Iterator[ValidationIssue]:
    surveyed = {*block.levels, *block.reference_levels}
    unseen = [
        ":".join(level)
        for level in Grouper(levels).get_codes_and_levels(block.factors)[1]
        if level not in surveyed and (block.sizes or not block.is_reference(level))
    ]
    if unseen:
        yield ValidationIssue(
            block.factors[0],
            f"No respondent has {format_values(unseen)} for the fixed effect "
            f"'{block.name}', so it can't "
            f"be predicted. Make it a group term: (1 | {':'.join(block.factors)}).",
        )
