"""Plan the area attributes that an election needs: results, candidates and seats."""

from mrp_warehouse.config.elections import OTHER_PARTY, Election
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.planning.areas import AreaSources
from mrp_warehouse.planning.plan import ResultsUse
from mrp_warehouse.planning.results import plan_results

GAIN_TOLERANCE = 1e-9


def plan_election_results(
    election: Election, parties: list[str], areas: AreaSources
) -> list[ResultsUse]:
    """Register the attributes that `election` needs in one geography, and return its results."""
    geography = areas.geography
    geography_name = geography.name
    of_election = f"of '{election.name}'"
    uses = []
    for results in filter(
        None, [election.known.get(geography_name), election.candidates.get(geography_name)]
    ):
        uses.append(plan_results(areas, results, parties))
    for past in election.get_past_results(geography_name):
        is_baseline = election.is_forecast(geography_name)
        if is_baseline:
            _require_parties([*past.votes], parties, f"The `past` {of_election}")
        default_parties = parties if is_baseline else []
        uses.append(plan_results(areas, past, [*past.votes] or default_parties))
    if earlier_election := election.errors.learn_from.get(geography_name):
        uses += [
            plan_results(areas, results, parties)
            for results in (earlier_election.forecast, earlier_election.results)
        ]
    for predictor in election.predictors:
        areas.require_attribute(predictor, f"in the `predictors` {of_election}", is_number=True)
    for key in ("unopposed", "incumbent"):
        if column := getattr(election, key):
            areas.require_attribute(
                column, f"the `{key}` {of_election}", is_category=True, is_required=False
            )
    if geography.chambers:
        areas.require_attribute(geography.chambers, "in `chambers`", is_category=True)
    areas.find_attribute("seats_up", is_number=True)
    areas.find_attribute("held_by", is_category=True)
    for seats in election.get_outside_seats(geography_name).values():
        _require_parties([*seats], [*parties, OTHER_PARTY], f"`outside_seats` {of_election}")
    _plan_scenarios(election, parties, areas)
    return uses


def _plan_scenarios(election: Election, parties: list[str], areas: AreaSources) -> None:
    """Validate the election's scenarios, and register the variables that they select by."""
    of_election = f"of '{election.name}'"
    for scenario, changes in election.scenarios.items():
        for change in changes:
            _require_parties([*change.vote], parties, f"The scenario '{scenario}' {of_election}")
            total_gain = sum(change.vote.values())
            if len(change.vote) == len(parties) and abs(total_gain) > GAIN_TOLERANCE:
                raise InputError(
                    f"The scenario '{scenario}' {of_election} names every party, so its `vote` "
                    f"must add up to 0, not {total_gain:g}."
                )
            for variable in change.group:
                areas.add_frame_variable(variable)
            for grouping in change.where:
                purpose = f"in the scenario '{scenario}'"
                areas.require_attribute(grouping, purpose, is_category=True, is_required=False)


def _require_parties(names: list[str], parties: list[str], context: str) -> None:
    for name in names:
        if name not in parties:
            raise InputError(
                f"{context} names '{name}', but the parties are {format_values(parties)}."
                f"{format_suggestion(name, parties)}"
            )
