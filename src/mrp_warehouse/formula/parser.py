"""Expand lme4's operators into terms, as R's `terms()` does. Nothing is ever evaluated."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError
from mrp_warehouse.utils.tables import validate_column_name

TRANSFORMS = ("log", "log1p", "sqrt", "logit")
FUNCTIONS = (
    *TRANSFORMS, "scale", "I", "poly", "factor", "relevel", "neighbours",
    "s", "rw", "spatial", "offset", "shrink",
)  # fmt: skip
INTERCEPT = "Intercept"
TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[\w.]+|\|\||\*\*|%in%|\S""")
INVALID_TOKEN_MESSAGE = "it may hold only column names, 0, 1, and + - * / : ^ |"
NEIGHBOURS_PATTERN = re.compile(r"neighbours\((.+)\)")

Kind = Literal["s", "rw", "spatial", "offset"]


def quote_name(name: str) -> str:
    """Return `name` as a formula writes it: in backquotes unless it is an identifier."""
    if match := NEIGHBOURS_PATTERN.fullmatch(name):
        return f"neighbours({quote_name(match[1])})"
    return name if name.isidentifier() else f"`{name}`"


def format_walk_arguments(groups: Sequence[str]) -> str:
    """Return `week, by = race:sex` for the groups `week`, `race` and `sex`."""
    along, *by = groups
    return f"{along}, by = {':'.join(by)}" if by else along


@dataclass(frozen=True)
class Predictor:
    """A variable, optionally transformed, then optionally scaled, then raised to a power."""

    variable: str
    function: str | None = None
    is_scaled: bool = False
    power: int = 1
    reference: str | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        name = f"{self.function}({self.variable})" if self.function else self.variable
        name = f"scale({name})" if self.is_scaled else name
        return f"I({name}^{self.power})" if self.power > 1 else name

    @property
    def text(self) -> str:
        name = replace(self, variable=quote_name(self.variable)).name
        quote = "'" if '"' in (self.reference or "") else '"'
        return f"relevel({name}, ref = {quote}{self.reference}{quote})" if self.reference else name

    @property
    def needs_numbers(self) -> bool:
        return self.function in TRANSFORMS or self.is_scaled or self.power > 1


@dataclass(frozen=True)
class Term:
    """A product of predictors, whose coefficient varies by `groups` if there are any."""

    predictors: tuple[Predictor, ...] = ()
    groups: tuple[str, ...] = ()
    name: str = ""
    kind: Kind | None = None
    """For a walk, `groups` holds its time variable, and then its `by` variables."""
    pool: str | None = field(default=None, compare=False)
    """The name of the learned scale that it shares with the other terms of its `shrink()`."""

    @property
    def content(self) -> tuple[object, ...]:
        """A key that ignores the order of factors, so it is equal for `a:b` and `b:a`."""
        groups = self.groups if self.kind else frozenset(self.groups)
        return frozenset(self.predictors), groups, self.kind

    @property
    def variables(self) -> set[str]:
        return {*self.groups, *(predictor.variable for predictor in self.predictors)}

    @property
    def text(self) -> str:
        product = ":".join(predictor.text for predictor in self.predictors)
        groups = [quote_name(group) for group in self.groups]
        if self.kind:
            return f"{self.kind}({product or format_walk_arguments(groups)})"
        slopes = f"0 + {product}" if product else "1"
        return f"({slopes} | {':'.join(groups)})" if groups else product


@dataclass(frozen=True)
class _Sum:
    terms: tuple[Term, ...] = ()
    intercept: bool | None = None
    """Set by the last 0 or 1 in the sum, and None if there is neither."""

    def get_terms_with_intercept(self) -> tuple[Term, ...]:
        return self.terms if self.intercept is False else (Term(), *self.terms)

    def get_plain_terms(self) -> tuple[Term, ...]:
        """Return the terms for a product, rejecting those that R would misinterpret in one."""
        is_special = any(term.groups or term.kind or term.pool for term in self.terms)
        if self.intercept is not None or not self.terms or is_special:
            raise InputError(
                "0, 1, group terms, s(), rw(), spatial(), offset() and shrink() can only be added, "
                "and brackets can't be empty"
            )
        return self.terms


def expand_formula(text: str) -> tuple[str | None, tuple[Term, ...]]:
    """Return the outcome, if any, and the unnamed terms in written order, the intercept first."""
    parser = _Parser(TOKEN.findall(text))
    outcome = parser.parse_outcome()
    right_side = parser.parse_sum()
    parser.expect_token("")
    return outcome, right_side.get_terms_with_intercept()


def _deduplicate_terms(terms: Iterable[Term]) -> tuple[Term, ...]:
    by_content: dict[object, Term] = {}
    for term in terms:
        by_content.setdefault(term.content, term)
        limits.check_limit(limits.MAX_FORMULA_TERMS, len(by_content), "Terms")
    return tuple(by_content.values())


def _multiply_terms(*terms: Term) -> Term:
    return Term(tuple(dict.fromkeys(predictor for term in terms for predictor in term.predictors)))


def _cross_terms(left: tuple[Term, ...], right: tuple[Term, ...]) -> tuple[Term, ...]:
    return _deduplicate_terms(_multiply_terms(first, second) for first in left for second in right)


def _nest_terms(left: tuple[Term, ...], right: tuple[Term, ...]) -> tuple[Term, ...]:
    return _cross_terms(left, (_multiply_terms(*right),))


PRODUCT_OPERATORS: dict[str, Callable[[tuple[Term, ...], tuple[Term, ...]], tuple[Term, ...]]] = {
    "*": lambda left, right: left + right + _cross_terms(left, right),
    "/": lambda left, right: left + _cross_terms((_multiply_terms(*left),), right),
    "%in%": _nest_terms,
    ":": _cross_terms,
}
OPERATORS_BY_PRECEDENCE = (("*", "/"), ("%in%",), (":",))


class _Parser:
    """A recursive descent parser with R's operator precedence. The empty token ends the input."""

    def __init__(self, tokens: list[str]) -> None:
        self._token_stack = ["", *reversed(tokens)]
        self._pool_count = 0

    def parse_outcome(self) -> str | None:
        name = self._parse_name() if self._token_stack[-2:-1] == ["~"] else None
        self._accept_token("~")
        return name

    def parse_sum(self) -> _Sum:
        total = _Sum()
        sign = self._accept_token("+", "-") or "+"
        while sign:
            part = self._parse_product(0)
            if sign == "+":
                terms, intercept = _deduplicate_terms(total.terms + part.terms), part.intercept
            elif any(term.groups for term in part.terms):
                raise InputError("a group term can't be subtracted")
            else:
                removed = {term.content for term in part.terms}
                terms = tuple(term for term in total.terms if term.content not in removed)
                intercept = None if part.intercept is None else not part.intercept
            total = _Sum(terms, total.intercept if intercept is None else intercept)
            sign = self._accept_token("+", "-") or ""
        return total

    def expect_token(self, expected: str) -> None:
        actual = self._token_stack[-1]
        if actual == expected:
            self._token_stack.pop()
        elif actual == "~":
            raise InputError("only the question's name may stand before the '~'")
        elif actual in ("|", "||"):
            raise InputError("a group term needs brackets, as in (1 | state)")
        elif actual in ("", ")"):
            raise InputError("its brackets don't match")
        elif re.match(r"[\w.`(]", actual):
            raise InputError(f"a '+' is missing before '{actual}'")
        else:
            raise InputError(f"'{actual}' is not an operator of formulas")

    def _accept_token(self, *expected: str) -> str | None:
        """Consume and return the next token if it is one of `expected`."""
        return self._token_stack.pop() if self._token_stack[-1] in expected else None

    def _parse_product(self, depth: int) -> _Sum:
        if depth == len(OPERATORS_BY_PRECEDENCE):
            return self._parse_power()
        left = self._parse_product(depth + 1)
        while operator := self._accept_token(*OPERATORS_BY_PRECEDENCE[depth]):
            right = self._parse_product(depth + 1)
            left = _Sum(
                _deduplicate_terms(
                    PRODUCT_OPERATORS[operator](left.get_plain_terms(), right.get_plain_terms())
                )
            )
        return left

    def _parse_power(self) -> _Sum:
        base = self._parse_atom()
        if not self._accept_token("^", "**"):
            return base
        power = self._accept_token(*map(str, range(2, 10)))
        if not power or len(base.get_plain_terms()) < 2:
            raise InputError(
                "'^' crosses a sum of terms 2 to 9 times, as in (a + b)^2. "
                "To square a number, write I(x^2)"
            )
        terms = base.terms
        for _ in range(int(power) - 1):
            terms = _deduplicate_terms(terms + _cross_terms(terms, base.terms))
        return _Sum(terms)

    def _parse_atom(self) -> _Sum:
        is_negated = self._token_stack[-2:] == ["1", "-"] and self._accept_token("-")
        if constant := self._accept_token("0", "1"):
            return _Sum(intercept=constant == "1" and not is_negated)
        if not self._accept_token("("):
            return _Sum(self._parse_call())
        inside = self.parse_sum()
        # Slopes are always uncorrelated here, which is what lme4 spells `||`.
        if self._accept_token("|", "||"):
            inside = _build_group_terms(inside, self.parse_sum())
        self.expect_token(")")
        return inside

    def _parse_call(self) -> tuple[Term, ...]:
        """Parse a name, or a function call that expands to one or more terms."""
        terms: tuple[Term, ...]
        match self._token_stack[-2:]:
            case ["(", "s" | "offset" | "poly" | "rw" | "spatial" | "shrink" as function]:
                del self._token_stack[-2:]
            case _:
                return (Term((self._parse_predictor(),)),)
        if function == "shrink":
            terms = self._parse_shrink()
        elif function == "spatial":
            groups = (self._parse_name(),)
            terms = Term(groups=groups), Term(groups=groups, kind="spatial")
        elif function == "rw":
            along = self._parse_name()
            by = [self._parse_name()] if self._accept_argument("by") else []
            while by and self._accept_token(":"):
                by.append(self._parse_name())
            terms = (Term(groups=tuple(dict.fromkeys([along, *by])), kind="rw"),)
        elif function == "poly":
            scaled = replace(self._parse_numeric_predictor(), is_scaled=True)
            self._accept_argument("degree")
            terms = tuple(
                Term((replace(scaled, power=n + 1),)) for n in range(self._parse_degree())
            )
        elif function == "s":
            predictors = (self._parse_numeric_predictor(),)
            terms = Term(predictors), Term(predictors, kind="s")
        else:
            terms = (Term((self._parse_numeric_predictor(),), kind="offset"),)
        self._close_call(function)
        return terms

    def _parse_shrink(self) -> tuple[Term, ...]:
        inside = self.parse_sum()
        if inside.intercept is not None or any(
            term.pool or term.kind == "offset" for term in inside.terms
        ):
            raise InputError("shrink() can't hold 0, 1, offset() or another shrink()")
        self._pool_count += 1
        return tuple(replace(term, pool=f"shrink {self._pool_count}") for term in inside.terms)

    def _parse_predictor(self) -> Predictor:
        name = self._parse_name()
        if not self._accept_token("("):
            return Predictor(name)
        if name not in FUNCTIONS[: FUNCTIONS.index("s")] or name == "poly":
            raise InputError(
                f"the functions are {', '.join(FUNCTIONS)}, and poly and the last five can't be "
                "inside another"
            )
        inner = self._parse_predictor()
        is_plain = inner == Predictor(inner.variable)
        if name == "I" and inner.function != "factor" and inner.power == 1:
            if not self._accept_token("^", "**"):
                raise InputError("I() takes only a power, as in I(x^2)")
            predictor = replace(inner, power=self._parse_degree())
        elif name == "scale" and inner.function != "factor" and inner.power == 1:
            predictor = replace(inner, is_scaled=True)
        elif name == "neighbours" and is_plain:
            predictor = Predictor(f"neighbours({inner.variable})")
        elif name == "relevel" and not inner.needs_numbers:
            predictor = inner
        elif is_plain:
            predictor = Predictor(inner.variable, name)
        else:
            raise InputError(f"{name}() can't be taken of {inner.name}")
        if name in ("factor", "relevel") and self._accept_argument("ref"):
            level = self._token_stack.pop()
            predictor = replace(predictor, reference=level[1:-1] if level[:1] in "'\"`" else level)
        self._close_call(name)
        return predictor

    def _parse_numeric_predictor(self) -> Predictor:
        inner = self._parse_predictor()
        if inner.function == "factor" or inner.reference:
            raise InputError(f"{inner.name} is not a number")
        return inner

    def _accept_argument(self, name: str) -> bool:
        """Consume a comma and an optional `name =`, and return whether an argument follows."""
        has_argument = bool(self._accept_token(","))
        if has_argument and self._token_stack[-2:] == ["=", name]:
            del self._token_stack[-2:]
        return has_argument

    def _parse_degree(self) -> int:
        degree = self._accept_token(*"123456")
        if not degree:
            raise InputError("a power or a degree is a whole number from 1 to 6")
        return int(degree)

    def _close_call(self, function: str) -> None:
        if self._token_stack and self._token_stack[-1] not in (")", ""):
            raise InputError(f"{function}() can't take '{self._token_stack[-1]}'")
        self._token_stack = self._token_stack or [""]
        self.expect_token(")")

    def _parse_name(self) -> str:
        token = self._token_stack.pop()
        if token == "`":
            raise InputError("a backquote is not closed")
        if not re.fullmatch(r"`[^`]+`|(?!\d|\.\d|\.$)[\w.]+", token):
            raise InputError(INVALID_TOKEN_MESSAGE if token else "a term is missing at its end")
        return validate_column_name(token.strip("`"))


def _build_group_terms(slopes: _Sum, groupings: _Sum) -> _Sum:
    varying = slopes.get_terms_with_intercept()
    if not varying or any(term.groups or term.kind or term.pool for term in varying):
        raise InputError("a '|' needs 1 or columns before it")
    terms = []
    for grouping in groupings.get_plain_terms():
        if any(predictor.needs_numbers for predictor in grouping.predictors):
            raise InputError("only column names may follow a '|'")
        groups = tuple(dict.fromkeys(predictor.variable for predictor in grouping.predictors))
        terms += [replace(term, groups=groups) for term in varying]
    return _Sum(_deduplicate_terms(terms))
