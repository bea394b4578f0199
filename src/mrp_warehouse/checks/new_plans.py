"""Check that a plan with `fit_on` has the fitted geography's population and variable coding."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.errors import format_suggestion, format_values
from mrp_warehouse.estimation.jobs import FitJob
from mrp_warehouse.estimation.saved_fits import MIN_UNIT_COVERAGE
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.inference.engines.fast.approximation import fit_approximation
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.grouping import format_levels
from mrp_warehouse.inference.item_response import Responses
from mrp_warehouse.inference.likelihoods import Binomial, Gaussian
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.poststratification.design_check import EXTRAPOLATE_ADVICE, ValidationIssue
from mrp_warehouse.poststratification.frame import POPULATION, Frame

# In logits, or in sds of a numeric answer: 2.5 points at most.
MAX_PREDICTOR_GAP = 0.1
MAX_TOTAL_VARIATION = 0.15
GROUP = "`group"


def check_new_plan(
    plan: Plan, geography: Geography, job: FitJob, regression: Regression, frames: FrameTables
) -> Iterator[ValidationIssue]:
    """Yield errors where the levels or covariates of `geography` differ from the fitted ones."""
    fit = job.fit
    design = regression.design
    new, fitted = (
        _build_grouped_frame(frames, name, geography, job)
        for name in (geography.name, fit.geography)
    )
    covered_groups = _list_covered_groups(new, fitted)
    factors = dict.fromkeys(name for block in design.blocks for name in block.factors)
    for name in factors:
        if fit.sources[name] in ("area", "survey") or name in design.extrapolate:
            continue
        new_levels, fitted_levels = (
            set(format_levels(frame.sum_populations([name])[name])) for frame in (new, fitted)
        )
        if unknown := sorted(
            new_levels - fitted_levels - design.count_respondents_by_level(name).keys()
        ):
            yield ValidationIssue(
                name,
                f"levels that '{fit.geography}' and its respondents lack: {format_values(unknown)}."
                f"{format_suggestion(unknown[0], sorted(fitted_levels)[:1000])} Recode them to its "
                f"levels, {format_values(sorted(fitted_levels))}. "
                f"{EXTRAPOLATE_ADVICE.format(name)}",
            )
        elif covered_groups:
            distance = _compute_total_variation(new, fitted, name, covered_groups)
            if distance > MAX_TOTAL_VARIATION:
                yield ValidationIssue(
                    name,
                    f"{distance:.0%} of the people have another '{name}' than in "
                    f"'{fit.geography}', so the two plans would disagree. Check its codes. "
                    f"{EXTRAPOLATE_ADVICE.format(name)}",
                )
    if covered_groups:
        accepted = {
            *design.extrapolate,
            *_find_shared_unit_variables(plan, geography.name, fit.geography),
        }
        yield from _check_covariates(job, regression, new, fitted, covered_groups, accepted)


def _find_shared_unit_variables(plan: Plan, *geographies: str) -> set[str]:
    """Return the variables that both geographies aggregate from the same file of small units."""
    new_sources, fitted_sources = (
        {
            (attribute.variable, attribute.input_id)
            for attribute in plan.attributes
            if attribute.geography == name and attribute.input_id
        }
        for name in geographies
    )
    return {
        name for name, input_id in new_sources & fitted_sources if plan.get_input(input_id).units
    }


def _build_grouped_frame(
    frames: FrameTables, name: str, geography: Geography, job: FitJob
) -> Frame:
    """Return the frame of `name` with the parent group as `GROUP`, if both plans have one."""
    areas = frames.areas
    within = geography.within
    is_shared = all(
        areas.has_attribute(geography_name, within)
        for geography_name in (geography.name, job.fit.geography)
    )
    codes, levels = areas.get_groups(name, within if is_shared else None)
    group = pl.Series(GROUP, [*levels, ""])[codes]
    return frames.build_frame(name, [job.fit]).add_area_columns([group])


def _list_covered_groups(new: Frame, fitted: Frame) -> list[str]:
    """Return the groups of which `new` has nearly the whole population."""
    new_totals, fitted_totals = (
        dict(frame.sum_populations([GROUP]).rows()) for frame in (new, fitted)
    )
    return [
        name
        for name in new_totals
        if name in fitted_totals and new_totals[name] >= MIN_UNIT_COVERAGE * fitted_totals[name]
    ]


def _compute_total_variation(new: Frame, fitted: Frame, name: str, groups: list[str]) -> float:
    """Return the total variation distance between the frames' shares of `name` in `groups`."""
    tallies = [
        frame.sum_populations([GROUP, name]).filter(pl.col(GROUP).is_in(groups))
        for frame in (new, fitted)
    ]
    signed = pl.concat(
        pl.DataFrame(
            {
                "level": format_levels(tally[name]),
                "share": sign * tally[POPULATION] / tally[POPULATION].sum(),
            }
        )
        for sign, tally in zip((1, -1), tallies, strict=True)
    )
    return float(signed.group_by("level").agg(pl.sum("share"))["share"].abs().sum()) / 2


def _check_covariates(
    job: FitJob,
    regression: Regression,
    new: Frame,
    fitted: Frame,
    groups: list[str],
    accepted: set[str],
) -> Iterator[ValidationIssue]:
    """Yield an error if the plans' covariates give different estimates for the same `groups`."""
    design = regression.design
    blocks = [
        block
        for block in design.blocks
        if block.covariates
        and not (block.factors or block.structure)
        and set(block.variables).isdisjoint(accepted)
        and all(set(block.variables) <= set(frame.areas.columns) for frame in (new, fitted))
    ]
    if not blocks:
        return
    slopes = _approximate_effects(job, regression)[
        [design.get_column_slice(b.name).start for b in blocks]
    ]
    means = []
    for frame in (new, fitted):
        populations = frame.populations * frame.areas[GROUP].is_in(groups).to_numpy()
        means.append(
            [
                np.average(block.multiply_covariates(frame.areas), weights=populations)
                for block in blocks
            ]
        )
    gaps = slopes * np.subtract(means[0], means[1])
    if abs(gaps.sum()) > MAX_PREDICTOR_GAP:
        name = blocks[int(np.argmax(gaps * gaps.sum()))].variables[0]
        yield ValidationIssue(
            name,
            f"in {format_values(groups)}, the same people have another '{name}' than in "
            f"'{job.fit.geography}', so the two plans' roll-ups would be {abs(gaps.sum()):.2f} "
            "apart in log odds. Measure it in one way in both, or fit this plan on its own. "
            + EXTRAPOLATE_ADVICE.format(name),
        )


def _approximate_effects(job: FitJob, regression: Regression) -> np.ndarray:
    answers = next(iter(job.stages.values()))
    if isinstance(answers, Responses):
        anchor = answers.patterns[answers.pattern_of_row, answers.anchor]
        answers = Binomial(1.0 * (anchor != 0), 1.0 * (anchor > 0))
    answers = answers.scale_by_counts(job.rows.compute_effective_counts())
    if isinstance(answers, Gaussian):
        answers = answers.standardise_answers(regression.design.has_intercept)[0]
    return fit_approximation(regression.cells.build_problem(answers)).effects
