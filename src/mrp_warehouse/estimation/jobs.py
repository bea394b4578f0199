"""Build and run the job that fits one question's survey cells.

A question with K answers is a sequence of K - 1 binary fits (continuation ratios): each gives the
probability of a later answer among respondents who gave no earlier one. The shares then sum to 1 in
every cell and draw.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from mrp_warehouse import inference
from mrp_warehouse.errors import InputError, MrpError, format_values
from mrp_warehouse.estimation.formulas import select_formulas
from mrp_warehouse.estimation.store import hash_content
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.inference.design_builder import check_priors
from mrp_warehouse.inference.disclosure_control import is_below_threshold
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.fitting import Regression
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.item_response import Responses
from mrp_warehouse.inference.likelihoods import Binomial, Gaussian, Likelihood
from mrp_warehouse.inference.stacking import assign_stacking_weights
from mrp_warehouse.inference.survey_data import SurveyData
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.design_check import ValidationIssue
from mrp_warehouse.poststratification.sequences import build_stage_outcomes, get_too_young_mask
from mrp_warehouse.utils.console import forward_logs

ANSWER = "`answer"


@dataclass(frozen=True)
class FitJob:
    """The data and final formulas of one fit, with the outcome of each stage."""

    fit: FitPlan
    rows: SurveyData
    order: list[str]
    """Answer categories, in the order of the continuation-ratio stages."""
    stages: dict[str, Likelihood | Responses]
    formula_issues: list[ValidationIssue]
    """The columns that `formula: auto` excluded, with the reasons."""

    def build_regressions(self) -> list[Regression]:
        """Return one regression for each formula."""
        fit, model = self.fit, self.fit.model
        raw_means_by = [[AREA_NUMBER], *([[AREA_NUMBER, model.period]] if model.period else [])]
        if not fit.modelled:
            check_priors(fit.formula, model.settings.priors)
        return [
            Regression.from_formula(
                formula,
                self.rows,
                model.settings.restrict_priors(formula),
                raw_means_by,
                fit.bounds,
            )
            for formula in (parse_formula(planned.text) for planned in fit.formulas)
        ]

    def compute_fit_keys(self) -> list[str]:
        """Return the keys of the saved fits, ordered by stage and then by formula."""
        model, rows = self.fit.model, self.rows
        spec = [self.fit.fit_id, self.fit.formulas, model.period, self.fit.bounds, model.settings]
        arrays = [rows.respondents, rows.weights, rows.squared_weights, rows.polls]
        data_key = hash_content(
            repr(spec), rows.table, rows.membership, *arrays, *rows.neighbours.values()
        )
        stage_labels = {
            name: (getattr(outcome, "names", 0), getattr(outcome, "anchor", 0))
            for name, outcome in self.stages.items()
        }
        stage_formulas = product(stage_labels.items(), range(len(self.fit.formulas)))
        return [hash_content(data_key, repr([self.order, *pair])) for pair in stage_formulas]

    def list_periods(self, are_published: bool = True) -> list[str]:
        """Return the published periods or, if not `are_published`, the suppressed ones.

        An estimate for a period with very few respondents would disclose their answers.
        """
        if not (name := self.fit.model.period):
            return []
        codes, levels = Grouper(self.rows.table).get_codes_and_levels([name])
        min_published = self.fit.model.settings.thresholds.min_published
        is_small = is_below_threshold(min_published, np.bincount(codes, self.rows.respondents))
        return [levels[code][0] for code in np.flatnonzero(is_small != are_published)]


def run_job(job: FitJob) -> list[Fit]:
    """Return the job's fits, in the order of its keys. Errors are prefixed with the fit id."""
    fit_id = job.fit.fit_id
    try:
        with forward_logs(inference.__name__, fit_id):
            regressions = job.build_regressions()
            fits = []
            for stage, outcome in job.stages.items():
                stage_fits = [regression.fit(outcome, fit_id, stage) for regression in regressions]
                if isinstance(outcome, Binomial | Gaussian):
                    counts = np.min([regression.counts for regression in regressions], axis=0)
                    stage_fits = assign_stacking_weights(
                        stage_fits,
                        [regression.cells for regression in regressions],
                        outcome.scale_by_counts(counts),
                    )
                fits += stage_fits
            return fits
    except MrpError as error:
        raise type(error)(f"Fit '{fit_id}': {str(error).rstrip('.')}.") from None


def sort_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """Return `cells` in a canonical order, so that results don't depend on SQL's row order."""
    return cells.sort("place_id", "profile_id", "answer", "input_id", "poll")


def build_fit_job(fit: FitPlan, cells: pl.DataFrame, tables: SurveyTables) -> FitJob:
    """Return the job that fits `cells`, with the final formulas of `fit`."""
    order = _order_answers(fit, cells)
    cells = sort_cells(cells)
    fit, formula_issues = select_formulas(fit, cells, tables)
    answers = cells["answer"]
    rows = tables.build_survey_data(fit, cells)
    rows = replace(rows, table=rows.table.with_columns(answers.alias(ANSWER)))
    stages: dict[str, Likelihood | Responses]
    if fit.rises_with:
        stages = {"": _build_responses(fit.items, fit.rises_with, answers)}
    elif fit.kind == "numeric":
        values = answers.cast(pl.Float64).to_numpy()
        stages = {"": Gaussian(np.ones(cells.height), values, values**2)}
    else:
        modelled = fit.modelled
        is_eligible = np.ones(cells.height, dtype=bool)
        for name, young_levels in modelled.too_young.items() if modelled else ():
            is_eligible = ~get_too_young_mask(rows.table[name], young_levels).to_numpy()
        special_levels = (modelled.non_voters, modelled.undisclosed) if modelled else (None, None)
        stages = {**build_stage_outcomes(answers, order, *special_levels, is_eligible)}
    return FitJob(fit, rows, order, stages, formula_issues)


def _order_answers(fit: FitPlan, cells: pl.DataFrame) -> list[str]:
    """Return the answers in stage order. Unordered answers are sorted by descending count."""
    if fit.kind != "categorical":
        return ["negative", "positive"] if fit.kind == "binary" else fit.answers
    counts = dict(cells.group_by("answer").agg(pl.sum("respondents")).rows())
    if unused := [answer for answer in fit.answers if answer not in counts]:
        advice = " List the others as its `levels`." if fit.modelled else ""
        raise InputError(
            f"None of the respondents who can be used answered {format_values(unused)}.{advice}"
        )
    if fit.is_ordered:
        return fit.answers
    return sorted(fit.answers, key=lambda answer: (-round(counts[answer], 6), answer))


def _build_responses(names: list[str], anchor: str, answers: pl.Series) -> Responses:
    """Parse a scale's `answers`: lists of 1-based item numbers, negated for a negative answer."""
    pattern_of_row, pattern_texts = Grouper(answers.to_frame()).get_codes_and_levels([answers.name])
    patterns = np.zeros((len(pattern_texts), len(names)), dtype=np.int8)
    for pattern, (text,) in zip(patterns, pattern_texts, strict=True):
        signed = np.array(text.split(), dtype=int)
        pattern[abs(signed) - 1] = np.sign(signed)
    return Responses(names, names.index(anchor), patterns, pattern_of_row)
