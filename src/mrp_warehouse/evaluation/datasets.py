"""A fit's respondents and frame, with each formula that validation compares on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.config.validation import Comparison, CrossValidation
from mrp_warehouse.estimation.formulas import select_formulas
from mrp_warehouse.estimation.jobs import sort_cells
from mrp_warehouse.estimation.saved_fits import SavedFits
from mrp_warehouse.estimation.store import hash_content
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.formula.model_formula import Formula, parse_formula
from mrp_warehouse.formula.parser import INTERCEPT, Term
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.fitting import Regression, derive_seed, fit_problem
from mrp_warehouse.inference.likelihoods import Binomial
from mrp_warehouse.inference.problem import Cells
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.inference.stacking import assign_stacking_weights
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.frame import Frame
from mrp_warehouse.poststratification.stages import Split

# Only posterior means are scored, and antithetic draws give those almost without noise.
DRAW_COUNT = 100
# The number of formulas that `build_paper_models` returns.
PAPER_MODEL_COUNT = 3


@dataclass(frozen=True)
class ValidationDataset:
    """The data of one comparison. Arrays have one element per row of the fit: a cell and answer."""

    methods: dict[str, list[Cells]]
    """The cells of each of a method's formulas."""
    respondents: np.ndarray
    weights: np.ndarray
    fitted_counts: dict[str, np.ndarray]
    """The weights as each method stabilises them. Split samples are unweighted, and have none."""
    is_positive: np.ndarray
    membership: sparse.csr_array
    """Rows by areas: the probability that a row's respondents live there."""
    frame: Frame
    splits: list[Split]
    """From the whole survey, like the frame itself."""
    at: dict[str, str]
    """The levels at which survey variables are held for prediction."""
    settings: Settings
    key: str
    """The cache key: a hash of everything that the results depend on."""

    def fit(self, method: str, trials: np.ndarray, *seed_keys: object) -> list[Fit]:
        """Return the stacked fits of the formulas of `method`, with the row weights `trials`.

        `seed_keys` derive the random seed from the study's.
        """
        settings = self.settings.model_copy(
            update={"seed": derive_seed(self.settings.seed, *seed_keys), "draws": DRAW_COUNT}
        )
        answers = Binomial(trials, trials * self.is_positive)
        cells = self.methods[method]
        return assign_stacking_weights(
            [
                fit_problem(formula_cells.build_problem(answers), settings)
                for formula_cells in cells
            ],
            cells,
            answers,
        )


def build_dataset(
    fit: FitPlan,
    comparison: Comparison,
    cells: pl.DataFrame,
    surveys: SurveyTables,
    saved_fits: SavedFits,
) -> ValidationDataset:
    """Return the data on which `comparison` validates `fit`, given its survey `cells`."""
    cells = sort_cells(cells)
    settings = fit.model.settings
    combined_plan = select_formulas(fit.include_compared_formulas(), cells, surveys)[0]
    modelled = saved_fits.get_modelled_plans([fit])
    rows = surveys.with_areas(saved_fits.frames.areas).build_survey_data(combined_plan, cells)
    frame = saved_fits.frames.build_frame(fit.geography, [*modelled, combined_plan])
    parsed = [parse_formula(formula.text) for formula in combined_plan.formulas]
    compared = dict(zip(fit.compared, parsed[len(fit.formulas) :], strict=True))
    formulas = {"mrp": parsed[: len(fit.formulas)]}
    alternatives = (
        build_paper_models(parsed[0], set(frame.areas.columns)) if comparison.paper_models else {}
    )
    alternatives |= {name: compared[text.strip()] for name, text in comparison.formulas.items()}
    formulas |= {name: [formula] for name, formula in alternatives.items()}
    regressions = {
        name: [
            Regression.from_formula(formula, rows, settings.restrict_priors(formula))
            for formula in method_formulas
        ]
        for name, method_formulas in formulas.items()
    }
    is_weighted = isinstance(comparison, CrossValidation)
    membership = build_area_shares(
        cells, surveys.get_memberships(fit.geography), frame.counts.shape[0]
    )
    key_parts: list[Any] = [
        repr(formulas),
        fit.model.model_dump_json(),
        cells.drop("input_id"),
        rows.table,
        rows.membership,
        *rows.neighbours.values(),
        *(part for modelled_plan in modelled for part in saved_fits.get_cache_key(modelled_plan)),
    ]
    return ValidationDataset(
        methods={
            name: [regression.cells for regression in method_regressions]
            for name, method_regressions in regressions.items()
        },
        fitted_counts={
            name: method_regressions[0].counts
            for name, method_regressions in regressions.items()
            if is_weighted
        },
        respondents=cells["respondents"].to_numpy(),
        weights=rows.weights,
        is_positive=(cells["answer"] == "positive").to_numpy(),
        membership=membership,
        frame=frame,
        splits=saved_fits.get_splits([fit], fit.geography),
        at=fit.model.at or {},
        settings=settings,
        key=hash_content(
            *key_parts,
            frame.areas,
            repr(frame.profiles.rows()),
            frame.counts.data,
            frame.counts.indices,
            membership.data,
        ),
    )


def build_paper_models(formula: Formula, area_variables: set[str]) -> dict[str, Formula]:
    """Return three of the four models in Warshaw and Rodden's figure 6. `formula` is the fourth."""

    area_terms = [term for term in formula.terms if term.variables <= area_variables]
    terms_by_model = {
        "demographics_only": [
            term for term in formula.terms if not term.variables & area_variables
        ],
        "simple_geography": [term for term in area_terms if not term.predictors],
        "full_geography": area_terms,
    }
    return {
        name: Formula(name, tuple(model_terms or [Term(name=INTERCEPT)]))
        for name, model_terms in terms_by_model.items()
    }
