"""Group a geography's areas into chambers, and decide whether each chamber is complete."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from mrp_warehouse.config.elections import Election
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.schema import Study
from mrp_warehouse.elections.contests import get_party_mask
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.saved_fits import MIN_UNIT_COVERAGE
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.planning.code_filters import has_code

US_HOUSE_SEATS = 435
# A new plan replaces the fitted plan's areas of which it covers more than this share.
MIN_REPLACED_SHARE = 0.5


@dataclass(frozen=True)
class Chamber:
    """The areas and seats of one legislative chamber."""

    name: str
    area_indices: np.ndarray
    total_seats: int | None
    """None if some area's number of seats is unknown."""
    open_seats: np.ndarray
    """The seats that are up in each of `area_indices`, and then of `retained_indices`."""
    held_seats: np.ndarray
    """Each party's seats that are not up."""
    retained_indices: np.ndarray = field(default_factory=lambda: np.arange(0))
    """For a partial new plan, the fitted plan's areas that complete the chamber."""
    incompleteness: str | None = None
    """The evidence that the chamber has further seats."""

    @property
    def majority_seats(self) -> int | None:
        """The seats needed for a majority, or None if the chamber's size is unknown."""
        if self.total_seats is None or self.incompleteness:
            return None
        return self.total_seats // 2 + 1


@dataclass(frozen=True)
class SeatTable:
    """Each area's total seats, seats that are up for election, and holder of the others."""

    seats: np.ndarray
    open_seats: np.ndarray
    holders: np.ndarray
    """The index of the party that holds the remaining seats; -1 for none of the election's."""

    def build_chamber(self, name: str, area_indices: np.ndarray, party_count: int) -> Chamber:
        """Return the chamber that consists of `area_indices`."""
        seats = self.seats[area_indices]
        open_seats = self.open_seats[area_indices]
        is_holder = self.holders[area_indices, None] == np.arange(party_count)
        total_seats = None if np.isnan(seats).any() else int(seats.sum())
        return Chamber(
            name, area_indices, total_seats, open_seats, (seats - open_seats) @ is_holder
        )


def read_seats(areas: AreaTables, geography: str, parties: list[str]) -> SeatTable:
    """Return the areas' `seats`, `seats_up` and `held_by`, with their defaults."""
    area_ids = areas.get_ids(geography)

    def read_numbers(name: str, default: np.ndarray) -> np.ndarray:
        if not areas.has_attribute(geography, name):
            return default
        return areas.get_attribute(geography, name).to_numpy().astype(float)

    seats = read_numbers("seats", np.ones(len(area_ids)))
    is_held = get_party_mask(areas, geography, "held_by", parties)
    open_seats = read_numbers("seats_up", np.where(is_held.any(axis=0), 0, seats))
    open_seats = np.where(np.isnan(open_seats) | np.isnan(seats), seats, open_seats)
    lacks_holder = (open_seats < seats) & ~is_held.any(axis=0)
    is_invalid = lacks_holder | (open_seats > seats) | (open_seats < 0) | (seats % 1 > 0)
    if is_invalid.any():
        raise InputError(
            f"In '{geography}', {format_values(area_ids.filter(is_invalid))} "
            "need `seats_up` from 0 to "
            "`seats`, and `held_by` for the rest."
        )
    holders = np.where(is_held[:-1].any(axis=0), is_held.argmax(axis=0), -1)
    return SeatTable(seats, open_seats, holders)


def build_chambers(
    study: Study, election: Election, geography: Geography, parties: list[str], areas: AreaTables
) -> list[Chamber]:
    """Return the chambers of `geography`, completed by `outside_seats` or by its fitted plan."""
    return list(_ChamberBuilder(study, election, parties, areas).build_all(geography))


@dataclass(frozen=True)
class _ChamberBuilder:
    study: Study
    election: Election
    parties: list[str]
    areas: AreaTables

    def build_all(self, geography: Geography) -> Iterator[Chamber]:
        seat_table = read_seats(self.areas, geography.name, self.parties)
        chamber_indices, names = self.areas.get_groups(geography.name, geography.chambers)
        outside_seats = self._match_outside_seats(geography, names)
        for index, name in enumerate(names):
            area_indices = np.flatnonzero((chamber_indices == index) & (seat_table.seats != 0))
            if not len(area_indices):
                continue
            chamber = seat_table.build_chamber(name, area_indices, len(self.parties))
            overlaid = self._overlay_on_fitted_plan(geography, chamber)
            if name not in outside_seats:
                incompleteness = self._find_incompleteness(geography, chamber)
                yield overlaid or replace(chamber, incompleteness=incompleteness)
            elif overlaid and len(overlaid.retained_indices):
                raise InputError(
                    f"'{geography.name}' is completed by the other areas of '{geography.fit_on}', "
                    f"so '{self.election.name}' takes `outside_seats` only for "
                    f"'{geography.fit_on}'."
                )
            else:
                yield self._add_outside_seats(geography, chamber, outside_seats[name])

    def _match_outside_seats(
        self, geography: Geography, names: list[str]
    ) -> dict[str, dict[str, int]]:
        """Return the election's `outside_seats`, keyed by the chamber `names`."""
        matched = {}
        for key, seats in self.election.get_outside_seats(geography.name).items():
            is_match = has_code(pl.Series(names), [key]) if key else [True] * len(names)
            if sum(is_match) != 1:
                raise InputError(
                    f"The `outside_seats` of '{self.election.name}' must name one of the chambers "
                    f"of '{geography.name}' before the parties: {format_values(names)}."
                )
            matched[names[int(np.argmax(is_match))]] = seats
        return matched

    def _add_outside_seats(
        self, geography: Geography, chamber: Chamber, seats: dict[str, int]
    ) -> Chamber:
        if chamber.total_seats is None:
            return chamber
        total_seats = chamber.total_seats + sum(seats.values())
        if _is_us_house(geography) and any(seats.values()) and total_seats != US_HOUSE_SEATS:
            raise InputError(
                f"'{geography.name}' has {chamber.total_seats} of the House's {US_HOUSE_SEATS} "
                f"seats, but the `outside_seats` of '{self.election.name}' add up to "
                f"{sum(seats.values())}."
            )
        held_seats = chamber.held_seats + [seats.get(party, 0) for party in self.parties]
        return replace(chamber, total_seats=total_seats, held_seats=held_seats)

    def _get_covered_shares(self, geography: Geography, chamber: Chamber) -> np.ndarray:
        """Return the share of each of the fitted plan's areas that lies in `chamber`."""
        overlaps = self.areas.get_overlaps(geography.name)
        overlaps = overlaps.filter(pl.col("area_number").is_in(chamber.area_indices.tolist()))
        return np.bincount(
            overlaps["fitted_area_number"],
            overlaps["share_of_fitted"],
            len(self.areas.get_ids(str(geography.fit_on))),
        )

    def _overlay_on_fitted_plan(self, geography: Geography, chamber: Chamber) -> Chamber | None:
        """Complete `chamber` with the fitted plan's other areas, if it replaces as many of one
        fitted chamber's seats as it has."""
        fitted = self.study.get_geography(geography.fit_on or geography.name)
        is_estimated = fitted != geography and fitted in self.study.get_geographies(self.election)
        if not is_estimated or geography.chambers not in (None, fitted.chambers):
            return None
        is_replaced = self._get_covered_shares(geography, chamber) > MIN_REPLACED_SHARE
        bases = [base for base in self.build_all(fitted) if is_replaced[base.area_indices].any()]
        if len(bases) != 1:
            return None
        [base] = bases
        seat_table = read_seats(self.areas, fitted.name, self.parties)
        is_retained = ~is_replaced[base.area_indices]
        replaced = seat_table.build_chamber("", base.area_indices[~is_retained], len(self.parties))
        if chamber.total_seats is None or replaced.total_seats != chamber.total_seats:
            return None
        return replace(
            chamber,
            total_seats=base.total_seats,
            open_seats=np.append(chamber.open_seats, base.open_seats[is_retained]),
            held_seats=chamber.held_seats + base.held_seats - replaced.held_seats,
            retained_indices=base.area_indices[is_retained],
            incompleteness=base.incompleteness,
        )

    def _find_incompleteness(self, geography: Geography, chamber: Chamber) -> str | None:
        if _is_us_house(geography):
            if (chamber.total_seats or US_HOUSE_SEATS) >= US_HOUSE_SEATS:
                return None
            return f"it has {chamber.total_seats} of the House's {US_HOUSE_SEATS} seats"
        omissions = self.areas.get_omissions(geography.name)
        is_in_chamber = (
            has_code(omissions["chamber"], [chamber.name]) | omissions["chamber"].is_null()
        )
        if is_in_chamber.any():
            return (
                "its files also list "
                f"{format_values(omissions['omitted_id'].filter(is_in_chamber))}"
            )
        if geography.fit_on and self._is_partial_plan(geography, chamber):
            return f"it covers only part of '{geography.fit_on}'"
        return None

    def _is_partial_plan(self, geography: Geography, chamber: Chamber) -> bool:
        """Return whether `chamber` omits people of the parent groups that it lies in."""
        fitted = self.study.get_geography(str(geography.fit_on))
        fitted_parents, fitted_names = self.areas.get_groups(fitted.name, fitted.within)
        fitted_populations = self.areas.get_populations(fitted.name)
        populations = self.areas.get_populations(geography.name)[chamber.area_indices]
        is_replaced = self._get_covered_shares(geography, chamber) > MIN_REPLACED_SHARE
        if is_replaced.any() and not geography.chambers:
            is_omitted = np.isin(fitted_parents, fitted_parents[is_replaced]) & ~is_replaced
            return bool(fitted_populations @ is_omitted > populations.mean() / 2)
        parents, names = self.areas.get_groups(geography.name, fitted.within)
        parent_names = {names[parent] for parent in parents[chamber.area_indices] if parent >= 0}
        is_chamber_parent = np.isin(
            fitted_parents, np.flatnonzero([name in parent_names for name in fitted_names])
        )
        is_in_parents = np.isin(parents, parents[chamber.area_indices])
        population = self.areas.get_populations(geography.name) @ is_in_parents
        return bool(population < MIN_UNIT_COVERAGE * (fitted_populations @ is_chamber_parent))


def _is_us_house(geography: Geography) -> bool:
    return geography.keys == "us_congress" and not geography.chambers
