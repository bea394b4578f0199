"""Check known results and the inputs of elections before anything is fitted."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from mrp_warehouse.checks.issues import LocatedIssue, catch_input_error
from mrp_warehouse.checks.vote_counts import check_vote_counts, sets_turnout
from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.elections.baseline import compute_past_baseline
from mrp_warehouse.elections.chambers import build_chambers, read_seats
from mrp_warehouse.elections.contests import get_candidacy_mask, get_party_mask
from mrp_warehouse.elections.nonsampling_error import compute_forecast_residuals
from mrp_warehouse.elections.precincts import predict_precinct_votes
from mrp_warehouse.elections.scenarios import get_level_mask
from mrp_warehouse.elections.voting import compute_contested_results
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.known_results import (
    build_calibration_targets,
    compute_known_shares,
    get_known_votes,
)
from mrp_warehouse.estimation.periods import (
    resolve_calibration_period,
    resolve_election_period,
    resolve_period,
    resolve_turnout_period,
)
from mrp_warehouse.estimation.saved_fits import MIN_UNIT_COVERAGE
from mrp_warehouse.estimation.tables.areas import AreaTables, UnitTables
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.planning.plan import (
    FitPlan,
    Plan,
    ResultsUse,
    format_fit_id,
    get_election_parties,
)
from mrp_warehouse.poststratification.design_check import ValidationIssue, check_missing_codes
from mrp_warehouse.poststratification.sequences import get_too_young_mask

# Smaller counts may be in thousands, or those of a sample.
MIN_REAL_POPULATION = 10_000
# Excluding non-citizens keeps more than this share of the population.
MIN_KEPT_POPULATION_SHARE = 0.75
POPULATIONS_ADVICE = "Give each area's population as a margin: `margins: [{path: FILE, by: []}]`."


def check_results(
    plan: Plan,
    valid_geographies: set[str],
    invalid_input_ids: set[str],
    frames: FrameTables,
    periods: dict[str, list[str]],
) -> Iterator[LocatedIssue]:
    """Yield the issues of all known results. `periods` has each checked fit's, by fit id."""
    for name in sorted(valid_geographies):
        if not frames.areas.has_populations(name):
            text = f"its counts are proportions, so nothing is rolled up. {POPULATIONS_ADVICE}"
            yield LocatedIssue(
                plan.get_variable_path(name, None), ValidationIssue(None, text, is_error=False)
            )
    for use in plan.results:
        if use.geography in valid_geographies and use.input_id not in invalid_input_ids:
            file = plan.get_input(use.input_id).path if use.input_id else None
            errors = catch_input_error(file, partial(_validate_results, plan, use, frames))
            is_new_plan = bool(plan.study.get_geography(use.geography).fit_on)
            issues = check_vote_counts(use, frames.areas, is_new_plan)
            yield from errors or (LocatedIssue(str(file), issue) for issue in issues)
    for fit in (candidate for candidate in plan.fits if candidate.modelled):
        for name in valid_geographies.intersection(plan.get_prediction_geographies(fit)):
            if invalid_input_ids.isdisjoint(str(use.input_id) for use in plan.results):
                yield from _check_modelled(plan, fit, name, frames)
    for target in plan.targets:
        question = (
            None
            if plan.study.find_scale(target.question)
            else plan.study.get_question(target.question)
        )
        if question and question.calibrate and target.fit_id in periods:
            fit = plan.get_fit(target.fit_id)
            check = partial(
                resolve_calibration_period, question.calibrated_period, periods[fit.fit_id], fit
            )
            yield from catch_input_error(None, check)
    for outside, target in product(plan.study.validation.outside, plan.targets):
        is_scored = (outside.question, outside.geography) == (target.question, target.geography)
        period = outside.results.period
        if is_scored and period and target.fit_id in periods:
            fit = plan.get_fit(target.fit_id)
            yield from catch_input_error(
                None, partial(resolve_period, period, periods[fit.fit_id], fit)
            )


def check_elections(
    plan: Plan,
    valid_geographies: set[str],
    invalid_input_ids: set[str],
    frames: FrameTables,
    periods: dict[str, list[str]],
    units: UnitTables,
) -> Iterator[LocatedIssue]:
    """Yield the issues of all elections. `periods` has each checked fit's, by fit id."""
    areas = frames.areas
    invalid_results = [use.results for use in plan.results if use.input_id in invalid_input_ids]
    for election in plan.study.elections:
        for geography in (
            candidate
            for candidate in plan.study.get_geographies(election)
            if candidate.name in valid_geographies
        ):
            name = geography.name
            get_file = partial(plan.get_variable_path, name)
            preference = (
                plan.get_fit(format_fit_id(election.preference, geography))
                if election.preference
                else None
            )
            parties = get_election_parties(election, preference)
            seat_errors = catch_input_error(
                get_file("held_by"), partial(read_seats, areas, name, parties)
            )
            yield from seat_errors
            if not seat_errors and (geography.fit_on or name) in valid_geographies:
                yield from _check_chambers(plan, election, geography, parties, areas)
            if invalid_input_ids.isdisjoint(str(use.input_id) for use in plan.results):
                errors = catch_input_error(
                    None, partial(_validate_contests, election, name, parties, areas)
                )
                yield from errors or _check_candidacies(election, name, parties, areas)
            names = [candidate.name for candidate in plan.study.get_geographies(election)]
            if valid_geographies.issuperset(names):
                yield from catch_input_error(
                    None, partial(_validate_scenarios, election, name, names, preference, frames)
                )
            for predictor in election.predictors:
                issues = check_missing_codes(
                    areas.get_attribute(name, predictor), names=areas.get_ids(name)
                )
                yield from (LocatedIssue(get_file(predictor), issue) for issue in issues)
            known = election.known.get(name)
            if known and known not in invalid_results:
                order = list(range(len(parties)))
                yield from catch_input_error(
                    None, partial(compute_contested_results, areas, name, known, parties, order)
                )
            if election.precincts:
                values, shares = units.select_units(election.precincts.units, name)
                check = partial(
                    predict_precinct_votes,
                    election.precincts,
                    values,
                    shares,
                    1,
                    np.random.default_rng(0),
                )
                yield from catch_input_error(
                    plan.study.get_units(election.precincts.units).location, check
                )
            else:
                yield from catch_input_error(
                    get_file(None),
                    partial(_validate_populations, plan, election, geography, frames),
                )
        for geography in plan.study.geographies if election.preference else ():
            yield from catch_input_error(
                None, partial(_validate_election_period, plan, election, geography, periods)
            )


def _check_chambers(
    plan: Plan, election: Election, geography: Geography, parties: list[str], areas: AreaTables
) -> Iterator[LocatedIssue]:
    try:
        chambers = build_chambers(plan.study, election, geography, parties, areas)
    except InputError as error:
        yield LocatedIssue(None, ValidationIssue(None, str(error)))
        return
    for chamber in chambers:
        if chamber.incompleteness:
            name = f"'{geography.name}'"
            if geography.chambers:
                name = f"'{chamber.name}' in {name}"
            text = (
                f"{name} is not a whole chamber: {chamber.incompleteness}. No chance of a majority "
                "is published. Give the election the remaining seats as "
                f"`outside_seats: {{{geography.name}: ...}}`, with `{{}}` if there are none."
            )
            yield LocatedIssue(None, ValidationIssue(None, text, is_error=False))


def _check_candidacies(
    election: Election, geography: str, parties: list[str], areas: AreaTables
) -> Iterator[LocatedIssue]:
    """Warn where a forecast must infer from the survey which parties stand."""
    if not election.is_forecast(geography) or geography in election.candidates:
        return
    is_standing = get_candidacy_mask(areas, geography, election, parties)
    has_no_result = np.isnan(compute_past_baseline(areas, geography, election, parties))
    is_uncertain = has_no_result & is_standing & (is_standing.sum(axis=0) > 1)
    for party in np.flatnonzero(is_uncertain.any(axis=1) & ~has_no_result.all(axis=1)):
        text = (
            f"'{parties[party]}' has no past votes in "
            f"{format_values(areas.get_ids(geography).filter(is_uncertain[party]))}. "
            f"'{election.name}' "
            "assumes that it does not stand there, unless respondents there choose it. Say where "
            "it stands with `candidates`."
        )
        yield LocatedIssue(None, ValidationIssue(None, text, is_error=False))


def _validate_contests(
    election: Election, name: str, parties: list[str], areas: AreaTables
) -> None:
    validate = compute_past_baseline if election.is_forecast(name) else get_candidacy_mask
    validate(areas, name, election, parties)
    if election.incumbent:
        get_party_mask(areas, name, election.incumbent, parties)
    if earlier := election.errors.learn_from.get(name):
        compute_forecast_residuals(areas, name, earlier, parties)


def _validate_scenarios(
    election: Election,
    name: str,
    geography_names: list[str],
    preference: FitPlan | None,
    frames: FrameTables,
) -> None:
    for change in (change for changes in election.scenarios.values() for change in changes):
        # A partial plan may lack a level that another of the election's geographies has.
        for grouping, levels in change.where.items():
            columns = (
                frames.areas.get_attribute(geography, grouping) for geography in geography_names
            )
            get_level_mask(pl.concat(column.cast(pl.String) for column in columns), levels)
        for variable, levels in change.group.items():
            assert preference is not None
            if (
                variable not in preference.sources
                or variable not in frames.build_frame(name, [preference]).profiles
            ):
                raise InputError(
                    f"A scenario's `group` must vary within areas and be in the formula of "
                    f"'{preference.question}', and '{variable}' isn't. For whole areas, use "
                    "`where`."
                )
            get_level_mask(frames.build_frame(name, [preference]).get_levels(variable), levels)


def _check_modelled(
    plan: Plan, fit: FitPlan, geography: str, frames: FrameTables
) -> Iterator[LocatedIssue]:
    modelled = fit.modelled
    assert modelled is not None
    for name, young_levels in modelled.too_young.items():
        levels = frames.get_levels(fit, geography, name)
        matched_count = get_too_young_mask(levels, young_levels).sum()
        if matched_count != len(young_levels) or matched_count == len(levels):
            text = f"`too_young` must name some of the frame's levels, {format_values(levels)}."
            yield LocatedIssue(plan.get_variable_path(geography, None), ValidationIssue(name, text))
    kept = frames.build_frame(geography, [fit.model_copy(update={"split_by": []})]).populations
    share = kept.sum() / frames.build_frame(geography, []).populations[kept > 0].sum()
    if modelled.known and share < MIN_KEPT_POPULATION_SHARE:
        text = (
            f"`only` keeps {share:.0%} of the people, so the known results of '{fit.question}' "
            "aren't theirs. Remove `known`, or cut the frame's own file to those that they count."
        )
        yield LocatedIssue(plan.get_variable_path(geography, None), ValidationIssue(None, text))
    areas = frames.areas
    has_result = np.zeros(len(areas.get_ids(geography)), dtype=bool)
    uses = [
        use for use in plan.results if use.geography == geography and use.results in modelled.known
    ]
    for use in uses:
        if not use.is_by_level:
            has_result |= ~np.isnan(get_known_votes(areas, geography, use.results, use.answers)[0])
    non_voters = modelled.non_voters
    if non_voters and uses and not any(sets_turnout(use, areas, non_voters) for use in uses):
        text = (
            f"no result gives the turnout of '{fit.question}' in '{geography}', so the share of "
            f"'{non_voters}' is the survey's, which is usually far too low. Give counts of votes "
            "and a frame of populations, or add an entry with `share` or `value` to `known`."
        )
        yield LocatedIssue(None, ValidationIssue(None, text, is_error=False))
    if not has_result.all():
        area_names = format_values(areas.get_ids(geography).filter(~has_result))
        text = (
            f"no result is known for '{fit.question}' in {area_names} "
            f"of '{geography}', or in their groups, so there it rests on the survey."
        )
        yield LocatedIssue(None, ValidationIssue(None, text, is_error=False))


def _validate_results(plan: Plan, use: ResultsUse, frames: FrameTables) -> None:
    """Raise `InputError` if the results cannot be applied to their geography."""
    results = use.results
    name = use.geography
    areas = frames.areas
    if use.is_by_level:
        fit = next((f for f in plan.fits if any(m.name == results.by for m in f.split_by)), None)
        build_calibration_targets(frames, fit, name, results, use.answers, use.answers)
        return
    is_unknown = np.isnan(compute_known_shares(areas, name, results, use.answers)).any(axis=0)
    if is_unknown.all() and not use.is_required:
        raise InputError(
            f"it has a result for no area of '{name}'. Check how its keys are spelled."
        )
    if not use.calibrates:
        return
    unit, units = areas.get_groups(name, results.by)
    if (results.by or not results.location) and not areas.has_populations(name):
        raise InputError(
            f"'{name}' has a frame of proportions, and no total to match. {POPULATIONS_ADVICE}"
        )
    if use.is_required and is_unknown.any():
        empty = (
            [units[index] for index in np.unique(unit[is_unknown])]
            if results.by
            else areas.get_ids(name).filter(is_unknown)
        )
        raise InputError(
            f"column {format_values(results.columns)} has no votes for {format_values(empty)}."
        )
    if results.by and results.votes and not plan.study.get_geography(name).fit_on:
        populations = np.bincount(unit + 1, areas.get_populations(name))[unit + 1]
        votes = get_known_votes(areas, name, results, use.answers).sum(axis=0)
        is_part = (votes > populations) & (populations >= MIN_REAL_POPULATION)
        if is_part.any():
            raise InputError(
                f"{format_values(units[index] for index in np.unique(unit[is_part]))} "
                "had more votes than "
                f"'{name}' has people there, so its areas aren't the whole and can't be shifted to "
                "its result. Fit a geography that covers it, and give this one `fit_on`."
            )


def _validate_populations(
    plan: Plan, election: Election, geography: Geography, frames: FrameTables
) -> None:
    """Raise `InputError` unless every area has a population that turnout can be applied to."""
    areas = frames.areas
    name = geography.name
    official = election.official_turnout
    if not areas.has_populations(name):
        raise InputError(
            f"an election needs counts of people, and these are proportions. {POPULATIONS_ADVICE}"
        )
    fits = [
        plan.get_fit(format_fit_id(question, geography))
        for question in filter(None, [election.turnout, election.preference])
    ]
    is_empty = frames.build_frame(name, fits).populations == 0
    if is_empty.any():
        raise InputError(
            f"`only` leaves '{election.name}' nobody in "
            f"{format_values(areas.get_ids(name).filter(is_empty))}."
        )
    if (
        geography.fit_on
        and official
        and official.by
        and areas.has_attribute(geography.fit_on, official.by)
    ):
        fitted_populations = areas.sum_populations_by(geography.fit_on, official.by)
        for unit, population in areas.sum_populations_by(name, official.by).items():
            if MIN_UNIT_COVERAGE * population > fitted_populations.get(unit, np.inf):
                raise InputError(
                    f"'{name}' counts {population:,.0f} people in '{unit}' and "
                    f"'{geography.fit_on}' {fitted_populations[unit]:,.0f}, so one rate of turnout "
                    "can't describe both. Count the same people in each, such as adult citizens."
                )


def _validate_election_period(
    plan: Plan, election: Election, geography: Geography, periods: dict[str, list[str]]
) -> None:
    turnout, preference = (
        format_fit_id(str(question), geography)
        for question in (election.turnout, election.preference)
    )
    if preference in periods:
        period = resolve_election_period(
            election.period, periods[preference], plan.get_fit(preference)
        )
        if turnout in periods:
            resolve_turnout_period(period, periods[turnout], plan.get_fit(turnout))
