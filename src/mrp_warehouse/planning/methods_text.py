"""Describe a plan in prose for a paper's methods section. The mart `methods` adds the figures."""

from collections.abc import Iterable, Iterator
from typing import Any

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.files import Results
from mrp_warehouse.planning.plan import FitPlan, Plan, get_election_parties

MODEL_DESCRIPTIONS = {
    "binary": "a multilevel logistic regression",
    "categorical": "a sequence of multilevel logistic regressions, one answer at a time",
    "numeric": "a multilevel linear regression",
    "scale": "a two-parameter item response model whose latent score has a multilevel regression",
}


def describe_fit_methods(plan: Plan, fit: FitPlan) -> str:
    """Return a description of the model, weights and calibration of `fit`."""
    priors = fit.model.settings.priors
    surveys = [survey for survey in plan.get_inputs("survey") if survey.owner in fit.surveys]
    has_weights = any(
        "weight" in survey.roles or fit.question in survey.weights for survey in surveys
    )
    question = next(
        (question for question in plan.study.questions if question.name == fit.question), None
    )
    known = fit.modelled.known if fit.modelled else (question and question.calibrate) or []
    prior_exceptions = f", except for {_join_names(priors.terms)}" if priors.terms else ""
    sentences = [
        f"The model was {MODEL_DESCRIPTIONS[fit.kind]}, "
        f"with Normal(0, {priors.coefficients:g}) priors on "
        f"standardised coefficients and HalfNormal({priors.scales:g}) priors on the scales of "
        f"group terms{prior_exceptions}.",
        "Survey weights were stabilised (Pfeffermann and Sverchkov 1999) and scaled to their "
        "effective size."
        if has_weights and fit.model.weighted is not False
        else "No survey weights were used.",
    ]
    if any(formula.candidates for formula in fit.formulas):
        sentences.append("The formula was chosen automatically, with the data in view.")
    if len(fit.formulas) > 1:
        sentences.append("The formulas were averaged by stacking (Yao and others 2018).")
    if question and question.reweight:
        sentences.append("Weights were adjusted to known shares (Hur and Achen 2013).")
    if any(fit.question in survey.undecided for survey in surveys):
        sentences.append("Undecided respondents were shared out among the answers.")
    if fit.split_by:
        names = _join_names(variable.name for variable in fit.split_by)
        sentences.append(f"The frame was split by {names}, modelled from the survey.")
    return " ".join(
        sentences
        + _describe_calibration([results for results in known if results.applies_to(fit.geography)])
    )


def describe_election_methods(election: Election, geography: str) -> str:
    """Return a description of how `election` is estimated on `geography`."""
    if election.precincts:
        sentences = ["Turnout and votes came from regressions on small units' own results."]
    else:
        turnout = f"'{election.turnout}'" if election.turnout else "not modelled"
        sentences = [f"Preference was '{election.preference}', and turnout was {turnout}."]
    if election.is_forecast(geography):
        sentences.append(
            "Each area started from its past results. The poststratified survey's difference from "
            "them was divided, by their priors, into real change and the survey's standing error."
        )
    elif geography in election.known and election.correct:
        sentences.append("Estimates were corrected by a regression on other areas' known results.")
    known = [*filter(None, [election.official_turnout]), *(election.calibrate or [])]
    return " ".join(
        sentences
        + _describe_calibration([results for results in known if results.applies_to(geography)])
    )


def _describe_calibration(known: Iterable[Results]) -> list[str]:
    units = [results.by or ("area" if results.location else "the whole") for results in known]
    if not units:
        return []
    return [f"Every draw was shifted to known results for {_join_names(dict.fromkeys(units))}."]


def _join_names(names: Iterable[str]) -> str:
    return " and ".join(names)


def iter_labels(plan: Plan) -> Iterator[tuple[str, str | None, str, str]]:
    """Yield `(kind, owner, name, label)` for each name in the study that can have a label."""
    study = plan.study
    components_by_kind: dict[str, list[Any]] = {
        "study": [study],
        "question": [*study.questions, *study.scales],
        "geography": study.geographies,
        "election": study.elections,
    }
    for kind, components in components_by_kind.items():
        yield from (
            (kind, None, component.name, component.label or component.name)
            for component in components
        )
    for election in study.elections:
        preference = next((fit for fit in plan.fits if fit.question == election.preference), None)
        yield from (
            ("party", election.name, party, party)
            for party in get_election_parties(election, preference)
        )
    periods: dict[str, str] = {}
    for name, variable in study.variables.items():
        if variable.label:
            yield "variable", None, name, variable.label
        yield from (("level", name, level, text) for level, text in variable.labels.items())
        if any(fit.model.period == name for fit in plan.fits):
            periods |= variable.labels
    yield from (("period", None, level, text) for level, text in periods.items())
