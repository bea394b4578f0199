"""The periods of a fit that are published, and which of them a result or an election is for."""

from collections.abc import Sequence

from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.inference.calendar_order import validate_numeric_order
from mrp_warehouse.inference.structured_priors import parse_level_positions
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.utils.normalization import index_by_key


def resolve_period(name: str, periods: list[str], fit: FitPlan) -> str:
    """Return the one of `periods` that matches `name` after normalization, or raise an error."""
    [key] = index_by_key([name], "`period`")
    periods_by_key = index_by_key(periods, f"The fit '{fit.fit_id}'")
    if key not in periods_by_key:
        detail = f"only {format_values(periods)}" if periods else "as its `model` names no `period`"
        raise InputError(f"'{fit.question}' has no period '{name}', {detail}.")
    return periods_by_key[key]


def sort_periods(periods: list[str], fit: FitPlan, extra: Sequence[str] = ()) -> list[str]:
    """Return the surveyed `periods` and any `extra` ones in order, or [] if that isn't clear."""
    name, levels = str(fit.model.period), [*periods, *extra]
    order = fit.model.settings.order.get(name, [])
    try:
        if not order:
            validate_numeric_order(name, periods)
        positions = parse_level_positions(levels, order)
    except InputError:
        return []
    return [levels[index] for index in positions.argsort()]


def resolve_calibration_period(
    requested: str | None, periods: list[str], fit: FitPlan
) -> str | None:
    """Return the period that a known result describes, or None if the fit needs none."""
    if requested is None and periods and fit.model.period not in (fit.model.at or {}):
        raise InputError(
            f"'{fit.question}' has the periods {format_values(periods)}. Say "
            "which one its known result "
            "describes, with `period` under `calibrate`."
        )
    return None if requested is None else resolve_period(requested, periods, fit)


def resolve_election_period(requested: str | None, periods: list[str], fit: FitPlan) -> str | None:
    """Return the election's period: `requested`, or the one that `at` fixes, or else the last."""
    requested = requested or (fit.model.at or {}).get(str(fit.model.period))
    if requested and _is_on_walk(requested, periods, fit):
        return requested
    if requested or not periods:
        return requested and resolve_period(requested, periods, fit)
    ordered = sort_periods(periods, fit) if len(periods) > 1 else periods
    if not ordered:
        raise InputError(
            f"It isn't clear which of the periods {format_values(periods)} "
            f"of '{fit.question}' is the "
            "last. List them under `order`, or name the election's with `period`."
        )
    return ordered[-1]


def _is_on_walk(name: str, periods: list[str], fit: FitPlan) -> bool:
    """Return whether a random walk extends to `name`, a later period such as election day."""
    period = str(fit.model.period)
    has_walk = any(term.kind == "rw" and term.groups[0] == period for term in fit.formula.terms)
    if not periods or not (has_walk or any(formula.candidates for formula in fit.formulas)):
        return False
    return sort_periods(periods, fit, [name])[-1:] == [name]


def resolve_turnout_period(vote_period: str | None, periods: list[str], fit: FitPlan) -> str | None:
    """Return the election's period if the turnout fit has it, or else that fit's default.

    Turnout may be surveyed in other years than the vote.
    """
    return vote_period if vote_period in periods else resolve_election_period(None, periods, fit)
