"""A parsed formula in lme4's notation, whose terms have unique names."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError
from mrp_warehouse.formula.parser import (
    INTERCEPT,
    Predictor,
    Term,
    expand_formula,
    format_walk_arguments,
)

RESIDUAL = "Residual"
AUTO = "auto"


@dataclass(frozen=True)
class Formula:
    """A formula's source text, its expanded terms, and its outcome if it names one."""

    text: str
    terms: tuple[Term, ...]
    outcome: str | None = None

    @property
    def variables(self) -> list[str]:
        names = [predictor.variable for term in self.terms for predictor in term.predictors]
        return list(dict.fromkeys(names + [group for term in self.terms for group in term.groups]))

    @property
    def categorical_variables(self) -> set[str]:
        """Variables that are only ever categories, even where their levels look like numbers."""
        plain = {predictor.variable for predictor in self.predictors if predictor.function is None}
        return set(self.variables) - plain - self.numeric_variables

    @property
    def numeric_variables(self) -> set[str]:
        """Variables that must be numbers."""
        return {
            predictor.variable
            for term in self.terms
            for predictor in term.predictors
            if predictor.needs_numbers or term.kind
        }

    @property
    def predictors(self) -> list[Predictor]:
        return [predictor for term in self.terms for predictor in term.predictors]

    @property
    def spatial_variables(self) -> list[str]:
        """The variables whose levels need neighbours."""
        return [term.groups[0] for term in self.terms if term.kind == "spatial"]

    def require_outcome(self, name: str) -> None:
        """Raise an InputError if the formula names an outcome other than `name`."""
        if self.outcome not in (None, name):
            raise InputError(f"The formula is for '{self.outcome}', but is used for '{name}'.")


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    """Parse an lme4 formula, with or without its outcome."""
    limits.check_limit(limits.MAX_FORMULA_CHARACTERS, len(text), "Characters in a formula")
    try:
        outcome, terms = expand_formula(" ".join(text.split()))
        return Formula(
            text, _name_terms(sorted(terms, key=lambda term: bool(term.groups))), outcome
        )
    except InputError as error:
        raise InputError(f"The formula '{text}' can't be read: {str(error).rstrip('.')}.") from None
    except RecursionError:
        raise InputError(f"The formula '{text[:60]}...' is nested too deeply.") from None


def drop_variables(formula: Formula, variables: Collection[str]) -> str:
    """Return the text of `formula` without the terms that use any of `variables`."""
    if {*variables}.isdisjoint(formula.variables):
        return formula.text
    return format_terms(term for term in formula.terms if term.variables.isdisjoint(variables))


def format_terms(terms: Iterable[Term]) -> str:
    """Return formula text that expands to `terms`."""
    pools: dict[object, list[Term]] = {}
    for term in terms:
        pools.setdefault(term.pool or term.content, []).append(term)
    parts = [] if pools.pop(Term().content, None) else ["0"]
    for pool_terms in pools.values():
        text = " + ".join(term.text for term in pool_terms)
        parts.append(f"shrink({text})" if pool_terms[0].pool else text)
    return " + ".join(parts) or "1"


def merge_formulas(texts: Iterable[str]) -> Formula:
    """Return the union of several formulas' terms, to list what they use. It can't be fitted."""
    formulas = [parse_formula(text) for text in texts]
    terms = (term for formula in formulas for term in formula.terms)
    return Formula("\n".join(formula.text for formula in formulas), tuple(dict.fromkeys(terms)))


def _name_terms(terms: list[Term]) -> tuple[Term, ...]:
    """Name the terms. `(1 | year)` is `year`, or `1 | year` if a fixed term has that name."""
    if not terms:
        raise InputError("it has no terms")
    named: list[Term] = []
    for term in terms:
        product = ":".join(predictor.name for predictor in term.predictors)
        groups = ":".join(term.groups)
        is_taken = groups in (INTERCEPT, RESIDUAL, *(other.name for other in named))
        name = product or groups or INTERCEPT
        if term.kind:
            name = f"{term.kind}({product or format_walk_arguments(term.groups)})"
        elif groups and (product or is_taken):
            name = f"{product or 1} | {groups}"
        named.append(replace(term, name=name))
    [(name, use_count)] = Counter(term.name for term in named).most_common(1)
    if use_count > 1 or any(term.name == INTERCEPT and term.predictors for term in named):
        raise InputError(f"two terms would be called '{name}'. Rename a column")
    return tuple(named)
