"""The last step of the quality gate: build each fit's design and check it against its frames.

Any input that a fit, an election or a validation would reject is rejected here first.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from mrp_warehouse import limits
from mrp_warehouse.checks.frame_variables import FrameVariableCheck
from mrp_warehouse.checks.issues import LocatedIssue, build_issue_table, catch_input_error
from mrp_warehouse.checks.known_results import check_elections, check_results
from mrp_warehouse.checks.new_plans import check_new_plan
from mrp_warehouse.checks.parent_coverage import check_parent_coverage
from mrp_warehouse.config.geographies import split_subgroup
from mrp_warehouse.config.validation import CrossValidation, SplitSample
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.formulas import select_formulas
from mrp_warehouse.estimation.jobs import ANSWER, FitJob, build_fit_job
from mrp_warehouse.estimation.periods import sort_periods
from mrp_warehouse.estimation.result_cache import ResultCache, hash_tables
from mrp_warehouse.estimation.tables.areas import EVERYONE, UnitTables
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.evaluation.experiments import assign_area_folds
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.planning.plan import FitPlan, Plan, select_binary_fits
from mrp_warehouse.poststratification.design_check import (
    ValidationIssue,
    check_frame,
    check_level_coverage,
    check_missing_codes,
    check_survey,
    resolve_applicable_levels,
)
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.stages import UNKNOWN
from mrp_warehouse.readers.databases import Session
from mrp_warehouse.utils.workers import map_in_threads

FitCheckResult = tuple[list[LocatedIssue], list[str] | None]
"""A fit's issues, and its periods, which are None if its design cannot be built."""
FIT_CHECK_ADAPTER = TypeAdapter(FitCheckResult)


def find_design_problems(
    plan: Plan,
    invalid_input_ids: set[str],
    load_cells: Callable[[str], pl.DataFrame],
    asked_levels: pl.DataFrame,
    surveys: SurveyTables,
    frames: FrameTables,
    units: UnitTables,
    cache: ResultCache,
    session: Session = None,
) -> pl.DataFrame:
    """Return design errors and warnings. Skip fits that depend on an input in `invalid_input_ids`.

    Args:
        plan: The resolved study.
        invalid_input_ids: The inputs in which SQL found errors.
        load_cells: Returns the survey cells of a fit id.
        asked_levels: The respondents of each fit, by `variable_name` and `level_name`.
        surveys: The surveys' variables and area memberships.
        frames: The geographies' frames.
        units: The small units.
        cache: Stores each fit's result.
        session: The connection for inputs that are dbt relations.
    """
    valid_geographies = {
        geography.name
        for geography in plan.study.geographies
        if invalid_input_ids.isdisjoint(plan.get_geography_input_ids(geography))
    }
    fits = [
        fit
        for fit in plan.fits
        if fit.geography in valid_geographies
        and invalid_input_ids.isdisjoint(plan.get_survey_input_ids(fit))
    ]
    # These shares come from fits that run after the gate, so any varying values are placeholders.
    get_area_ids = frames.areas.get_ids
    areas = frames.areas.with_shares(
        lambda _, name, __: np.linspace(0.2, 0.8, len(get_area_ids(name)))
    )
    surveys = surveys.with_areas(areas)
    frames = frames.with_areas(areas)
    check = _FitCheck(plan, valid_geographies, asked_levels, surveys, frames)
    study_key = [plan.dump_json_without_models(), repr(sorted(valid_geographies))]

    def check_with_cache(task: tuple[FitPlan, pl.DataFrame]) -> FitCheckResult:
        fit, cells = task
        levels_key = hash_tables(asked_levels.filter(fit_id=fit.fit_id).drop("respondents"))
        cached = cache.get_or_compute(
            [*study_key, frames.get_cache_key(fit), surveys.get_cache_key(cells), levels_key],
            lambda: pl.DataFrame({"found": [FIT_CHECK_ADAPTER.dump_json(check.run(fit, cells))]}),
        )
        return FIT_CHECK_ADAPTER.validate_json(cached.item())

    map_function = map if frames.is_large else map_in_threads
    results = list(map_function(check_with_cache, ((fit, load_cells(fit.fit_id)) for fit in fits)))
    cache.remove_unused()
    periods = {
        fit.fit_id: fit_periods
        for fit, (_, fit_periods) in zip(fits, results, strict=True)
        if fit_periods is not None
    }
    frame_variables = FrameVariableCheck(plan, frames, session)
    return build_issue_table(
        [
            *chain.from_iterable(issues for issues, _ in results),
            *chain.from_iterable(map(frame_variables.check_fit, fits)),
            *_check_unit_covariates(plan, units.values),
            *check_results(plan, valid_geographies, invalid_input_ids, frames, periods),
            *check_elections(plan, valid_geographies, invalid_input_ids, frames, periods, units),
            *catch_input_error(
                None, lambda: _check_draw_limits(plan, valid_geographies, frames, periods)
            ),
        ]
    )


@dataclass(frozen=True)
class _FitCheck:
    """Checks one fit's design against its surveys and frames."""

    plan: Plan
    valid_geographies: set[str]
    asked_levels: pl.DataFrame
    surveys: SurveyTables
    frames: FrameTables

    def run(self, fit: FitPlan, cells: pl.DataFrame) -> FitCheckResult:
        """Return the issues of `fit` and its published periods."""
        issues = list[LocatedIssue]()
        periods = None
        try:
            job = build_fit_job(fit, cells, self.surveys)
            issues += self._locate_issues(fit, fit.geography, job.formula_issues)
            exempt = {*self.plan.study.modelled, str(fit.model.period)}
            for regression in job.build_regressions():
                design = regression.design
                exempt |= {*design.walk_variables, *(slope.variable for slope in design.covariates)}
                regression.validate_stages(job.stages.values())
                issues += self._locate_issues(fit, None, _check_respondents(job, regression))
                for name in (
                    geography
                    for geography in self.plan.get_prediction_geographies(fit)
                    if geography in self.valid_geographies
                ):
                    issues += self._locate_issues(
                        fit, name, self._check_frame(job, regression, name)
                    )
            periods = job.list_periods()
            issues += self._locate_issues(fit, None, self._check_level_coverage(job.fit, exempt))
            issues += self._locate_issues(fit, fit.geography, self._check_parents(fit, cells))
            issues += self._locate_issues(fit, fit.geography, self._check_validation(fit, cells))
        except InputError as error:
            is_area_attribute = fit.sources.get(str(error.variable)) == "attribute"
            issue = ValidationIssue(error.variable, str(error))
            issues += self._locate_issues(
                fit, fit.geography if is_area_attribute else None, [issue]
            )
        return issues, periods

    def _check_frame(
        self, job: FitJob, regression: Regression, geography: str
    ) -> Iterator[ValidationIssue]:
        fit = job.fit
        design = regression.design
        frame = self.frames.build_frame(geography, [fit])
        yield from self.frames.check_filters(fit, geography)
        if not frame.populations.any():
            return
        at = resolve_applicable_levels(design, fit.model.at)
        # SQL has matched the fitted frame's levels, and a new plan's are matched with those.
        ids = self.frames.areas.get_ids(geography)
        issues = check_frame(
            design, frame, at, fit.model.settings.draws, ids, matched=design.variables
        )
        yield from issues
        if geography != fit.geography and not any(issue.is_error for issue in issues):
            yield from check_new_plan(
                self.plan, self.plan.study.get_geography(geography), job, regression, self.frames
            )
        period = str(fit.model.period)
        frame_periods = job.list_periods() if fit.sources.get(period) == "cell" else []
        empty_periods = [
            level
            for level in frame_periods
            if not frame.filter_levels(period, [level]).populations.any()
        ]
        if empty_periods:
            yield ValidationIssue(
                period, f"the frame has nobody in the periods {format_values(empty_periods)}."
            )
        is_estimated = any(
            (target.fit_id, target.geography) == (fit.fit_id, geography)
            for target in self.plan.targets
        ) or any(election.preference == fit.question for election in self.plan.study.elections)
        if is_estimated:
            yield from self._check_subgroups(job, frame, geography)

    def _check_subgroups(
        self, job: FitJob, frame: Frame, geography: str
    ) -> Iterator[ValidationIssue]:
        """Yield issues for subgroups that cannot be estimated, and check their draw counts."""
        fit = job.fit
        area_count = len(self.frames.areas.get_ids(geography))
        for name in self.plan.study.get_geography(geography).subgroups:
            varying = [*frame.profiles.columns, *self.plan.study.modelled]
            if constant := [
                variable for variable in split_subgroup(name) if variable not in varying
            ]:
                text = f"`subgroups`: '{constant[0]}' doesn't vary within areas. Use `roll_ups`."
                yield ValidationIssue(constant[0], text)
                continue
            if not self.plan.has_levels(fit.fit_id, name):
                text = f"`subgroups`: the formula lacks '{name}', so its levels get no estimates."
                if self.plan.study.modelled.keys().isdisjoint(split_subgroup(name)):
                    text += " A survey and every frame of the fit must have it."
                    yield ValidationIssue(None, text, is_error=False)
                else:
                    yield ValidationIssue(None, text, False, "modelled_subgroups_are_estimated")
                continue
            level_count = frame.sum_populations(split_subgroup(name)).height
            size = area_count * level_count * len(job.stages) * fit.model.settings.draws
            if self.plan.study.get_geography(geography).subgroup_draws:
                size *= 1 + len(job.list_periods())
            limits.check_limit(
                limits.MAX_ESTIMATE_DRAWS, size, f"Areas times levels of '{name}' times draws"
            )

    def _check_level_coverage(self, fit: FitPlan, exempt: set[str]) -> Iterator[ValidationIssue]:
        """Yield errors for categories of which many frame levels have no respondents.

        `exempt` variables, such as slopes and random walks, extend to such levels.
        """
        frame = self.frames.build_frame(fit.geography, [fit])
        accepted = fit.model.settings.extrapolate
        names = [name for name in frame.profiles.columns if name not in [*exempt, *accepted]]
        for name in names if frame.populations.any() else ():
            asked = self.asked_levels.filter(fit_id=fit.fit_id, variable_name=name)
            if not asked["level_name"].has_nulls():
                respondents = float(asked["respondents"].sum())
                yield from check_level_coverage(asked["level_name"].alias(name), respondents, frame)

    def _check_parents(self, fit: FitPlan, cells: pl.DataFrame) -> Iterator[ValidationIssue]:
        """Warn of unsurveyed parent groups. Forecasts are exempt: they start from past results."""
        study = self.plan.study
        areas = self.frames.areas
        name = study.get_geography(fit.geography).within
        is_estimated = any(target.fit_id == fit.fit_id for target in self.plan.targets) or any(
            fit.question == election.preference and not election.is_forecast(fit.geography)
            for election in study.elections
        )
        populations = self.frames.build_frame(fit.geography, [fit]).populations
        if is_estimated and populations.any() and name not in fit.model.settings.extrapolate:
            memberships = self.surveys.get_memberships(fit.geography).with_columns(is_in_area=True)
            shares = build_area_shares(cells, memberships, len(populations))
            parents, levels = areas.get_groups(fit.geography, name)
            respondents = cells["respondents"].to_numpy() @ shares
            yield from check_parent_coverage(name, parents, levels, populations, respondents)

    def _check_validation(self, fit: FitPlan, cells: pl.DataFrame) -> Iterator[ValidationIssue]:
        """Check that the study's comparisons and compared formulas can run on `cells`."""
        plan = self.plan
        respondent_count = int(cells["respondents"].round().sum())
        for comparison in plan.study.validation.comparisons:
            if fit not in select_binary_fits(plan.fits, plan.targets, comparison):
                continue
            if isinstance(comparison, SplitSample):
                available_count = respondent_count - round(comparison.baseline * respondent_count)
                if max(comparison.sizes) > available_count:
                    raise InputError(
                        f"Validation '{comparison.name}' has {available_count:,} respondents "
                        "outside the baseline, too few for a sample of "
                        f"{max(comparison.sizes):,}. Lower `sizes` or `baseline`."
                    )
            if isinstance(comparison, CrossValidation):
                area_count = len(self.frames.areas.get_ids(fit.geography))
                shares = build_area_shares(
                    cells, self.surveys.get_memberships(fit.geography), area_count
                )
                fold_masks = assign_area_folds(shares, comparison.folds, fit.model.settings.seed)[
                    1
                ].T
                if not all(mask.any() for mask in fold_masks):
                    raise InputError("Cross-validation needs respondents in more areas.")
        combined_fit = fit
        if fit.compared:
            combined_fit = select_formulas(fit.include_compared_formulas(), cells, self.surveys)[0]
        for planned in combined_fit.formulas[len(fit.formulas) :]:
            formula = parse_formula(planned.text)
            settings = fit.model.settings.restrict_priors(formula)
            rows = self.surveys.build_survey_data(combined_fit, cells)
            regression = Regression.from_formula(formula, rows, settings)
            regression.validate_stages()
            design = regression.design
            frame = self.frames.build_frame(fit.geography, [combined_fit])
            at = resolve_applicable_levels(design, fit.model.at)
            ids = self.frames.areas.get_ids(fit.geography)
            yield from check_frame(design, frame, at, settings.draws, ids)

    def _locate_issues(
        self, fit: FitPlan, geography: str | None, issues: Iterable[ValidationIssue]
    ) -> list[LocatedIssue]:
        """Attribute `issues` to the files of `geography` or, if None, to the fit's surveys."""
        surveys = ", ".join(
            str(survey.path)
            for survey in self.plan.get_inputs("survey")
            if survey.owner in fit.surveys
        )
        return [
            LocatedIssue(
                surveys
                if geography is None
                else self.plan.get_variable_path(geography, issue.variable),
                issue,
                fit.fit_id,
            )
            for issue in issues
        ]


def _check_respondents(job: FitJob, regression: Regression) -> Iterator[ValidationIssue]:
    """Yield issues about missing values, disclosure control and periods."""
    fit = job.fit
    table = job.rows.table
    period = fit.model.period
    yield from check_survey(regression.design, table)
    if fit.kind == "numeric" and fit.question not in regression.design.extrapolate:
        yield from check_missing_codes(table[ANSWER].alias(fit.question))
    names = [*(variable.name for variable in fit.split_by), *fit.optional_variables]
    for name in (name for name in names if table.schema.get(name) == pl.String):
        if share := np.average(table[name] == UNKNOWN, weights=job.rows.respondents):
            text = (
                f"{share:.0%} of respondents lack '{name}'. They are used, with an effect of "
                "their own in its place."
            )
            count = round(share * job.rows.respondents.sum())
            yield ValidationIssue(name, text, False, "respondents_have_every_variable", count)
    if regression.protection.withheld.all():
        text = (
            "disclosure control withholds every respondent's answer, so the estimates would be "
            "priors. Add respondents, or for a private study set `disclosure_control: false`."
        )
        yield ValidationIssue(None, text)
    elif regression.protection.withheld.any():
        text = (
            "the answers of a few respondents aren't used, because the estimates would reveal "
            "them. `fits.withheld_respondents` counts them."
        )
        count = round(job.rows.respondents @ regression.protection.withheld)
        yield ValidationIssue(None, text, False, "no_answers_are_withheld", count)
    if suppressed := job.list_periods(are_published=False):
        text = (
            f"periods with under {limits.MIN_PUBLISHED_GROUP_SIZE} "
            "respondents get no estimates of their "
            f"own: {format_values(suppressed)}."
        )
        if job.list_periods():
            yield ValidationIssue(period, text, False, "no_periods_are_withheld", len(suppressed))
        else:
            yield ValidationIssue(period, text)
    if len(job.list_periods()) > 1 and not sort_periods(job.list_periods(), fit):
        text = "the periods' order isn't clear, so `changes` lacks them. List them under `order`."
        yield ValidationIssue(period, text, is_error=False)
    if EVERYONE in job.list_periods():
        yield ValidationIssue(
            period, f"a period can't be called '{EVERYONE}', which names their mean. Recode it."
        )


def _check_unit_covariates(plan: Plan, values: pl.DataFrame) -> Iterator[LocatedIssue]:
    """Check small units for missing-value codes, which averaging into districts would hide."""
    used = {
        name
        for fit in plan.fits
        for name, source in fit.sources.items()
        if source == "attribute" and name not in fit.model.settings.extrapolate
    }
    used_values = values.filter(pl.col("variable_name").is_in(used)).sort("input_id", "own_key")
    for (input_id, name), part in used_values.group_by(
        "input_id", "variable_name", maintain_order=True
    ):
        for issue in check_missing_codes(part["numeric_value"].alias(name), (), part["own_key"]):
            yield LocatedIssue(str(plan.get_input(input_id).path), issue)


def _check_draw_limits(
    plan: Plan, valid_geographies: set[str], frames: FrameTables, periods: dict[str, list[str]]
) -> None:
    total = 0
    for target in (
        candidate for candidate in plan.targets if candidate.geography in valid_geographies
    ):
        fit = plan.get_fit(target.fit_id)
        size = (
            len(frames.areas.get_ids(target.geography))
            * len(fit.answers)
            * fit.model.settings.draws
        )
        size *= 1 + len(periods.get(fit.fit_id, []))
        description = f"Areas times answers times periods times draws for '{target.question}'"
        limits.check_limit(limits.MAX_ESTIMATE_DRAWS, size, description)
        total += size
    limits.check_limit(
        limits.MAX_PUBLISHED_DRAWS, total, "Areas times answers times periods times draws"
    )
