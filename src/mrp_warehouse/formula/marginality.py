"""Decide which contrasts and centrings leave a formula's model unchanged.

Dropping a factor's reference level, or centring a numeric predictor, changes a term by a multiple
of its margin: the term without that predictor. So either is done only where other terms span that
margin.
"""

from collections.abc import Collection
from itertools import combinations

from mrp_warehouse.errors import InputError
from mrp_warehouse.formula.model_formula import Formula
from mrp_warehouse.formula.parser import Predictor, Term

MAX_CENTRED_PREDICTORS = 8


class Marginality:
    """The marginality rules for one formula, given which of its predictors are numeric."""

    def __init__(self, formula: Formula, numeric_predictors: Collection[Predictor]) -> None:
        # R's order: by degree, and then as written.
        self._terms = sorted(
            (term for term in formula.terms if not term.kind), key=lambda term: len(term.predictors)
        )
        self._numeric_predictors = set(numeric_predictors)

    def find_contrasted_factors(self, term: Term) -> list[Predictor]:
        """Return the factors of a fixed term that drop a level, by the rule of R's `terms()`."""
        if term.groups or term.kind:
            return []
        fixed = [other for other in self._terms if not other.groups]
        earlier = fixed[: fixed.index(term)]
        peers = [
            other
            for other in fixed
            if len(other.predictors) == len(term.predictors) and other != term
        ]
        contrasted = []
        for factor in term.predictors:
            if factor in self._numeric_predictors:
                continue
            margin = set(term.predictors) - {factor}
            if self._is_spanned(margin, earlier):
                contrasted.append(factor)
            elif margin and any(
                margin <= {*other.predictors} and not self._is_spanned(margin, [other])
                for other in peers
            ):
                # R may drop a level here too, and then its model depends on the levels' order.
                missing_term = ":".join(
                    predictor.name for predictor in term.predictors if predictor in margin
                )
                raise InputError(
                    f"The term '{term.name}' needs '{missing_term}' in the formula too."
                )
        return contrasted

    def find_centred_predictors(self, term: Term) -> list[Predictor]:
        """Return the numeric predictors of `term` that can be centred, or explicitly must be."""
        peers = [other for other in self._terms if set(other.groups) == set(term.groups)]
        centred: list[Predictor] = []
        numeric = [
            predictor for predictor in term.predictors if predictor in self._numeric_predictors
        ]
        for predictor in numeric[:MAX_CENTRED_PREDICTORS]:
            subsets = (
                subset for size in range(len(centred) + 1) for subset in combinations(centred, size)
            )
            is_requested = term.kind == "s" or (predictor.is_scaled and predictor.power == 1)
            if is_requested or all(
                self._is_spanned({*term.predictors} - {predictor, *subset}, peers)
                for subset in subsets
            ):
                centred.append(predictor)
        return centred

    def _is_spanned(self, margin: set[Predictor], terms: list[Term]) -> bool:
        """Return whether one of `terms` reduces to `margin` when some factors are summed out."""
        predictor_sets = (set(term.predictors) for term in terms)
        return any(
            margin <= predictors and self._numeric_predictors.isdisjoint(predictors - margin)
            for predictors in predictor_sets
        )
