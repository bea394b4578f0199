"""Fit a formula to a survey: the entry point for both the pipeline and the Python API."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from mrp_warehouse import limits
from mrp_warehouse.errors import FitError, InputError
from mrp_warehouse.formula.model_formula import Formula
from mrp_warehouse.formula.parser import INTERCEPT
from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.design_builder import build_design
from mrp_warehouse.inference.disclosure_control import Protection, compute_protection
from mrp_warehouse.inference.engines.fast.approximation import Approximation, fit_approximation
from mrp_warehouse.inference.engines.fast.engine import sample_fast
from mrp_warehouse.inference.engines.fast.precision import (
    Sparsity,
    may_be_too_large,
    needs_held_scales,
)
from mrp_warehouse.inference.engines.nuts import sample_nuts
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.held_scales import sample_with_held_scales
from mrp_warehouse.inference.item_response import ItemModel, Responses
from mrp_warehouse.inference.jumps import PILOT_TOLERANCE_FACTOR, allow_jumps, is_walk
from mrp_warehouse.inference.likelihoods import Binomial, Gaussian, Likelihood
from mrp_warehouse.inference.problem import Cells, Posterior, Problem
from mrp_warehouse.inference.settings import Settings
from mrp_warehouse.inference.survey_data import AreaMembership, SurveyData
from mrp_warehouse.inference.weights import compute_stabilised_counts

ITEM_ITERATIONS = 2
# With every answer withheld, this count per row makes the posterior equal the prior.
NEGLIGIBLE_COUNT = 1e-9

_get_thread_controller = cache(ThreadpoolController)


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Return a context manager that limits BLAS to one thread.

    The matrices are too small for more threads to help, and one thread gives the same results
    however many fits run in parallel.
    """
    return _get_thread_controller().limit(limits=1, user_api="blas")


@dataclass(frozen=True)
class Regression:
    """A formula's design on a survey's rows, which can be fitted to any answers of those rows."""

    rows: SurveyData
    members: AreaMembership
    design: Design
    protection: Protection
    settings: Settings

    @classmethod
    def from_formula(
        cls,
        formula: Formula,
        rows: SurveyData,
        settings: Settings,
        published_by: Sequence[Sequence[str]] | None = None,
        bounds: tuple[float | None, float | None] = (None, None),
    ) -> "Regression":
        """Build the design of `formula` on `rows`, and apply disclosure control.

        Args:
            published_by: The sets of columns whose raw means are published with the fit. None means
                that the fit is not published, and needs no disclosure control.
            bounds: The lowest and highest possible value of a numeric answer.
        """
        members = AreaMembership.from_survey(rows, formula.variables, len(formula.terms))
        design = build_design(formula, rows, members, settings)
        design.extrapolate = settings.extrapolate
        design.bounds = bounds
        protection = Protection(np.zeros(len(rows.polls), dtype=bool))
        if published_by is not None and settings.disclosure_control:
            protection = compute_protection(design, members, rows.respondents, published_by)
        return cls(rows, members, design, protection, settings)

    @cached_property
    def cells(self) -> Cells:
        return Cells.from_membership(self.design, self.members, self.protection.excluded_from_term)

    @cached_property
    def counts(self) -> np.ndarray:
        """Each row's effective number of respondents, which is 0 if it is withheld."""
        with limit_blas_threads():
            return compute_stabilised_counts(self.cells, self.rows) * ~self.protection.withheld

    def validate_stages(self, stages: Iterable[Likelihood | Responses] = ()) -> None:
        """Raise any InputError that fitting the answers in `stages` would, without fitting."""
        for answers in (None, *stages):
            self._validate_answers(answers)
        if may_be_too_large(self.design):
            Sparsity(self.design, self.cells.matrix)

    def _validate_answers(self, answers: Likelihood | Responses | None) -> None:
        largest = max(self.design.blocks, key=lambda block: len(block.levels))
        limits.check_limit(
            limits.MAX_EFFECT_DRAWS,
            int(self.design.offsets[-1]) * self.settings.draws,
            f"Effects times draws in one fit, most of them for '{largest.name}'",
        )
        if isinstance(answers, Responses) and not self.design.has_intercept:
            raise InputError("A scale's formula needs its intercept.")
        if isinstance(answers, Responses) and any(block.is_offset for block in self.design.blocks):
            raise InputError("A scale has no unit of its own, so it can't have an offset.")
        if isinstance(answers, Gaussian | Responses) and self.protection.withheld.all():
            raise InputError(
                "There are too few respondents: disclosure control withholds all of their answers."
            )
        if (
            isinstance(answers, Gaussian)
            and answers.scale_by_counts(~self.protection.withheld).is_constant
        ):
            raise InputError("Every answer is the same number, so there is nothing to estimate.")

    def fit(self, answers: Likelihood | Responses, *seed_keys: object) -> Fit:
        """Fit the regression to `answers`.

        Args:
            answers: The answers of a single respondent for each row.
            seed_keys: Values that identify this fit's random number stream.
        """
        start_time = perf_counter()
        self._validate_answers(answers)
        settings = self.settings.model_copy(
            update={"seed": derive_seed(self.settings.seed, *seed_keys)}
        )
        with limit_blas_threads():
            if isinstance(answers, Responses):
                fit = self._fit_scale(answers, settings)
            elif isinstance(answers, Gaussian):
                fit = self._fit_numeric(answers.scale_by_counts(self.counts), settings)
            elif self.protection.withheld.all():
                negligible = np.full(len(self.counts), NEGLIGIBLE_COUNT)
                fit = self._fit_and_protect(
                    self.cells.build_problem(Binomial(negligible, negligible / 2)), settings
                )
            else:
                fit = self._fit_and_protect(
                    self.cells.build_problem(answers.scale_by_counts(self.counts)), settings
                )
        fit.diagnostics.effective_respondents = round(float(self.counts.sum()), 6)
        fit.diagnostics.withheld_respondents = round(
            self.rows.respondents @ self.protection.withheld
        )
        return replace(fit, seconds=perf_counter() - start_time)

    def _fit_and_protect(self, problem: Problem, settings: Settings) -> Fit:
        fit = fit_problem(problem, settings)
        self.hide_protected_effects(fit)
        return fit

    def hide_protected_effects(self, fit: Fit) -> None:
        """Replace, in place, the effects that would disclose an answer by draws from the prior."""
        for block in self.design.blocks:
            indices = self.protection.hidden_levels.get(block.name, np.arange(0))
            if len(indices):
                fit.effects[self.design.get_column_slice(block.name)][indices] = fit.redraw_effects(
                    block, indices
                )

    def _fit_numeric(self, answers: Gaussian, settings: Settings) -> Fit:
        """Fit standardised answers, so that the priors suit any unit, and rescale the draws."""
        standardised, mean, sd = answers.standardise_answers(centred=self.design.has_intercept)
        blocks = [
            block.model_copy(update={"prior_mean": 1 / sd, "prior_sd": block.prior_sd / sd})
            if block.is_offset
            else block
            for block in self.design.blocks
        ]
        design = self.design.model_copy(update={"blocks": blocks})
        problem = replace(self.cells.build_problem(standardised), design=design)
        return _rescale_fit(self._fit_and_protect(problem, settings), mean, sd)

    def _fit_scale(self, responses: Responses, settings: Settings) -> Fit:
        """Fit an item response scale, alternating between the items and the regression."""
        by_cell = sparse.csr_array(
            (self.counts, (self.cells.cell_of_row, responses.pattern_of_row))
        )
        answered = np.flatnonzero(by_cell.sum(axis=1) > 0)
        by_cell = by_cell[answered]
        matrix = self.cells.matrix[answered]
        item_model = ItemModel(responses, by_cell)
        item_model.update_parameters(np.zeros(by_cell.shape[0]), 0.0)
        for _ in range(ITEM_ITERATIONS):
            item_model.update_parameters(
                *fit_approximation(
                    Problem(self.design, matrix, item_model.build_likelihood())
                ).compute_cavities()
            )
        fit = self._fit_and_protect(
            Problem(self.design, matrix, item_model.build_likelihood()), settings
        )

        # In every draw, respondents' scores get mean 0 and sd 1, which the items don't identify.
        shares = by_cell.sum(axis=1) / by_cell.sum()
        effects = fit.effects.astype(np.float64)
        score_means = (matrix.T @ shares) @ effects
        squares = ((matrix.T @ (matrix * shares[:, None]) @ effects) * effects).sum(axis=0)
        score_sds = np.sqrt(1 + squares - score_means**2)
        standardised = _rescale_fit(fit, -score_means / score_sds, 1 / score_sds)
        return replace(
            standardised, items=item_model.summarise_items(score_means.mean(), score_sds.mean())
        )


def derive_seed(seed: int, *names: object) -> int:
    """Return a seed derived from `seed` and `names`.

    Independent fits that shared a seed would have correlated draws.
    """
    return int.from_bytes(hashlib.sha256(repr((seed, names)).encode()).digest()[:7])


def fit_problem(problem: Problem, settings: Settings) -> Fit:
    """Return the fit of `problem`. The seed depends on the data, so other data give other draws."""
    data = np.vstack(problem.likelihood.arrays).round(6).astype(np.float32) + 0
    seed = derive_seed(
        settings.seed, problem.design.formula, hashlib.sha256(data.tobytes()).digest()
    )
    pilot = _fit_pilot(problem)
    problem = pilot.surrogate.problem if pilot else problem
    pilot = pilot if needs_held_scales(problem.design) else None
    posterior = _sample_posterior(problem, settings.model_copy(update={"seed": seed}), pilot)
    effects, scales = (
        np.ascontiguousarray(draws, dtype=np.float32)
        for draws in (posterior.effects, posterior.scales)
    )
    return Fit(problem.design, effects, scales, posterior.diagnostics, seed)


def _fit_pilot(problem: Problem) -> Approximation | None:
    """Return a rough fit with any jumps, if `problem` has walks or has scales to hold."""
    if any(map(is_walk, problem.design.blocks)) or needs_held_scales(problem.design):
        # The engine reports a breakdown, if there is one in the final fit too.
        with suppress(np.linalg.LinAlgError):
            return allow_jumps(fit_approximation(problem, PILOT_TOLERANCE_FACTOR))
    return None


def _sample_posterior(
    problem: Problem, settings: Settings, pilot: Approximation | None
) -> Posterior:
    if settings.engine == "nuts":
        return sample_nuts(problem, settings)
    try:
        if pilot:
            return sample_with_held_scales(pilot, settings)
        return sample_fast(problem, settings)
    except FitError as error:
        if not settings.fallback:
            raise FitError(f"The fit can't be trusted: {error}, and `fallback` is off") from error
        logging.getLogger(__name__).info("handing over to NUTS, because %s", error)
        posterior = sample_nuts(problem, settings)
        posterior.diagnostics.note = f"handed to NUTS because {error}"
        return posterior


def _rescale_fit(fit: Fit, mean: float | np.ndarray, sd: float | np.ndarray) -> Fit:
    design: Design = fit.design.model_copy(update={"link": "identity"})
    effects, scales = ((draws * sd).astype(np.float32) for draws in (fit.effects, fit.scales))
    if design.has_intercept:
        effects[design.get_column_slice(INTERCEPT)] += mean
    return replace(fit, design=design, effects=effects, scales=scales)
