"""Complete a fit's formulas from its data: write `auto`, and add the terms of its contrasts."""

import polars as pl

from mrp_warehouse.estimation.auto_formula import AutoFormulaBuilder
from mrp_warehouse.estimation.contrast_terms import add_contrast_terms, list_contrast_terms
from mrp_warehouse.estimation.tables.surveys import SurveyTables
from mrp_warehouse.planning.plan import FitPlan, PlannedFormula
from mrp_warehouse.poststratification.design_check import ValidationIssue


def select_formulas(
    fit: FitPlan, cells: pl.DataFrame, tables: SurveyTables
) -> tuple[FitPlan, list[ValidationIssue]]:
    """Return `fit` with its final formulas and only their variables, and what `auto` left out."""
    if not any(formula.candidates or formula.contrasts for formula in fit.formulas):
        return fit, []
    table = tables.build_table(fit, cells)
    formulas = []
    issues = []
    for formula in fit.formulas:
        text = formula.text
        pools = list_contrast_terms(fit, formula.contrasts, table, tables.areas)
        if formula.candidates:
            builder = AutoFormulaBuilder(fit, formula.candidates, cells, table, tables)
            text = builder.build_formula(text, [term for pool in pools for term in pool])
            issues += builder.columns.issues
        formulas.append(PlannedFormula(text=add_contrast_terms(text, pools, table)))
    completed = fit.model_copy(update={"formulas": formulas})
    names = [*completed.formula.variables, *(fit.modelled.too_young if fit.modelled else ())]
    completed.sources = {name: fit.sources[name] for name in names}
    return completed, issues
