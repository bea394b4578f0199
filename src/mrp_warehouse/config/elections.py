"""The schema of elections: turnout and preference models, corrections, scenarios and seats."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mrp_warehouse import limits
from mrp_warehouse.config.coding import Columns, Name, Names, allow_single_item
from mrp_warehouse.config.files import Calibration, Calibrations, Results
from mrp_warehouse.inference.settings import Strict

ShareChange = Annotated[float, Field(ge=-1, le=1)]
ErrorSd = Annotated[float, Field(ge=0, le=5)]
SeatCounts = dict[Name, Annotated[int, Field(ge=0, le=100_000)]]
OTHER_PARTY = "other"
# The model of "Modeling State Legislative Elections" (Blue Ripple Politics).
STATE_LEGISLATIVE_MODEL = {"formula": "log(density) + sex + degree + (1 | race5) + (1 | state)"}


class EarlierForecast(Strict):
    """A forecast of an earlier election in the same areas, with its actual results."""

    forecast: Results
    """The forecast vote shares."""
    results: Results
    """The actual vote shares."""


class Errors(Strict):
    """Standard deviations of the election's errors, on the logit scale. They override the defaults
    and any estimates from known results."""

    national: ErrorSd | None = None
    """The error that all areas share."""
    group: ErrorSd | None = None
    """The error that the areas of one `within` group share, such as those of a state."""
    spread: ErrorSd | None = None
    """The error in a common factor that scales each area's deviation from its group's mean, as a
    fraction of that deviation."""
    area: ErrorSd | None = None
    """The independent error of each area."""
    learn_from: dict[Name, EarlierForecast] = {}
    """By geography: an earlier forecast whose residuals estimate the standard deviations that are
    not set here."""


class Change(Strict):
    """One change in a scenario. Amounts are shares, so 0.05 is five percentage points."""

    group: Annotated[dict[Name, Names], Field(max_length=1)] = {}
    """A frame variable and the levels that the change applies to; by default, everyone."""
    where: dict[Name, Names] = {}
    """The areas that the change applies to, selected by `area` or by a grouping such as `state`; by
    default, all."""
    turnout: ShareChange = 0.0
    """The change in turnout."""
    vote: dict[Name, ShareChange] = {}
    """The change in each listed party's vote share. The unlisted parties offset the total, in
    proportion to their shares."""


class Precincts(Strict):
    """An ecological regression on the results of small units, used instead of surveys."""

    units: Name
    """The name of the small units that have the results."""
    eligible: Name
    """The column of the units' file with the number of eligible voters."""
    votes: Annotated[dict[Name, Columns], Field(min_length=2, max_length=2)]
    """For each of the two parties, the columns with its vote counts."""
    groups: Names = []
    """Columns that count subgroups of the eligible voters. Their shares are the predictors."""
    density: bool = True
    """Whether to add log population density, computed from the units' shapes, as a predictor."""


class Election(Strict):
    """An election for which to estimate vote shares, win probabilities and seats."""

    name: Name
    """The election's name in the published tables."""
    label: str | None = Field(None, exclude=True)
    """The election's display name in the report."""
    preset: Literal["state_legislative"] | None = None
    """Take the turnout and preference questions from the surveys' presets, with a predefined
    formula."""
    turnout: Name | None = None
    """A yes/no question on turnout: its name, or an inline definition. Omit it for polls of likely
    voters."""
    preference: Name | None = None
    """A question whose answers are the parties: its name, or an inline definition."""
    precincts: Precincts | None = None
    """Estimate from precinct results instead of a survey."""
    parties: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """Names for the positive and negative answers of a two-party `preference`."""
    geographies: Names | None = None
    """The geographies to estimate for; by default, all."""
    period: Name | None = None
    """If `preference` has periods, the period of the election; by default, the last."""
    official_turnout: Calibration | None = None
    """Official turnout, to which every posterior draw is calibrated."""
    calibrate: Calibrations = None
    """Known vote shares, to which every posterior draw is calibrated."""
    known: dict[Name, Results] = {}
    """By geography: the actual results of some areas, used to estimate a correction and the
    errors."""
    correct: bool = True
    """If `false`, `known` is used only to estimate the errors' standard deviations, and `calibrate`
    does not rescale the differences between areas."""
    past: dict[Name, Results | list[Results]] = {}
    """By geography: the results of earlier elections. They are the baseline of a forecast or, with
    `known`, predictors in the correction."""
    candidates: dict[Name, Results] = {}
    """By geography: a file whose `votes` are above 0 where a party has a candidate."""
    unopposed: Name | None = None
    """The column of the areas file that names the party that is unopposed in each area."""
    incumbent: Name | None = None
    """For a forecast, the column of the areas file that names the party whose incumbent is
    running."""
    outside_seats: dict[Name, SeatCounts | dict[Name, SeatCounts]] = {}
    """By geography: each party's seats in the chamber that the study does not cover, as in `{cd:
    {D: 9, R: 9}}`. With `chambers`, nest the parties under the chamber's name. `{}` declares that
    the study covers the whole chamber."""
    predictors: Names = []
    """Area covariates for the correction or the swing model, in addition to those in the preference
    formula."""
    errors: Errors = Errors()
    """The standard deviations of the errors that are added to the posterior draws."""
    scenarios: Annotated[
        dict[Name, Annotated[list[Change], allow_single_item(Change)]],
        Field(max_length=limits.MAX_SCENARIOS),
    ] = {}
    """Hypothetical scenarios by name, each with one or more changes."""

    def is_forecast(self, geography: str) -> bool:
        """Return whether `geography` has `past` results and no `known` results."""
        return bool(self.get_past_results(geography)) and geography not in self.known

    def get_past_results(self, geography: str) -> list[Results]:
        """Return the `past` results of `geography` as a list, which may be empty."""
        past = self.past.get(geography, [])
        return past if isinstance(past, list) else [past]

    def get_outside_seats(self, geography: str) -> dict[str, dict[str, int]]:
        """Return `outside_seats` by chamber and by party. The only chamber's name may be empty."""
        if geography not in self.outside_seats:
            return {}
        seats: dict[str, Any] = self.outside_seats[geography]
        is_by_chamber = any(isinstance(value, dict) for value in seats.values())
        return seats if is_by_chamber else {"": seats}

    @field_validator("parties", mode="before")
    @classmethod
    def _validate_party_count(cls, parties: Any) -> Any:
        if isinstance(parties, list) and len(parties) > 2:
            raise ValueError(
                "names only two parties. For more, omit it and give the question `answers`"
            )
        return parties

    @model_validator(mode="after")
    def _validate_model_keys(self) -> Self:
        if bool(self.precincts) == bool(self.preference) or (self.precincts and self.turnout):
            raise ValueError(
                "give a `preference` and perhaps `turnout`, a `preset`, or `precincts`"
            )
        changes = [change for scenario in self.scenarios.values() for change in scenario]
        if not self.turnout and any(change.turnout for change in changes):
            raise ValueError("a scenario can change turnout only if the election has `turnout`")
        if self.precincts and any(change.group for change in changes):
            raise ValueError("the precinct model has no groups for a scenario to change")
        if self.official_turnout and not (self.turnout or self.precincts):
            raise ValueError("`official_turnout` needs a `turnout` question")
        if self.incumbent and not any(map(self.is_forecast, self.past)):
            raise ValueError("`incumbent` is for a forecast: give `past` results and no `known`")
        targets = (*(self.calibrate or []), self.official_turnout)
        if any(target and target.period for target in targets):
            raise ValueError("give `period` to the election itself, not to its results")
        if self.precincts and (unused_geographies := self.past.keys() - self.known.keys()):
            raise ValueError(
                f"with `precincts`, `past` votes for '{min(unused_geographies)}' "
                "need `known` results there"
            )
        return self


def extract_inline_questions(study: dict[str, Any]) -> dict[str, Any]:
    """Return the raw `study` with its elections' inline and preset questions under `questions`."""
    elections = study.get("elections")
    questions = study.get("questions") or []
    if not (isinstance(elections, list) and isinstance(questions, list)):
        return study
    elections = [dict(item) if isinstance(item, dict) else item for item in elections]
    questions = [*questions]
    for election in elections:
        if not isinstance(election, dict):
            continue
        defaults = {}
        if election.get("preset"):
            election.setdefault("parties", ["Democratic", "Republican"])
            defaults = _build_preset_questions(election.get("official_turnout"))
        for role in ("turnout", "preference"):
            question = election.get(role) or ({} if defaults else None)
            if isinstance(question, dict):
                name = f"{election.get('name')} {role}"
                election[role] = name
                questions.append(
                    {"geographies": [], **defaults.get(role, {}), **question, "name": name}
                )
    return {**study, "elections": elections, "questions": questions}


def _build_preset_questions(official_turnout: Any) -> dict[str, dict[str, Any]]:
    """Return the `state_legislative` preset's default keys for the two questions, by role."""
    reweight = None
    if isinstance(official_turnout, dict) and official_turnout.get("by"):
        reweight = {key: value for key, value in official_turnout.items() if key != "geographies"}
    return {
        "turnout": {"preset": "turnout", "reweight": reweight, "model": STATE_LEGISLATIVE_MODEL},
        "preference": {"preset": "validated_house_vote", "model": STATE_LEGISLATIVE_MODEL},
    }
