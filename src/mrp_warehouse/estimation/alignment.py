"""Give a population one estimate, however many geographies divide it.

Each geography has its own fit, so two plans of one state would give two statewide figures. The
plans are ranked, and each is shifted to the posterior mean of the first that covers the same state.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from mrp_warehouse.estimation.saved_fits import StagedFit
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, AreaTables
from mrp_warehouse.planning.plan import Plan, Target
from mrp_warehouse.poststratification.calibration import (
    build_sum_matrix,
    compute_unit_totals,
    solve_shifts,
)
from mrp_warehouse.poststratification.poststratifier import SUMMARY_DRAW_COUNT, Poststratifier
from mrp_warehouse.poststratification.sequences import to_stages
from mrp_warehouse.poststratification.stages import Shift, Units

# The relative difference up to which two populations count as identical. Without a parent group's
# name, the population is the only evidence.
NAMED_POPULATION_TOLERANCE = 0.02
UNNAMED_POPULATION_TOLERANCE = 0.001


@dataclass(frozen=True)
class Reference:
    """Another geography's estimate of the same question, and the parent groups that it sets."""

    target: Target
    reference_groups: np.ndarray
    """The group index of each of its areas, or -1."""
    aligned_groups: np.ndarray
    """The group index of each area of the geography that is shifted, or -1."""


def find_references(plan: Plan, areas: AreaTables, target: Target) -> list[Reference]:
    """Return the estimates that `target` is aligned with. No area is in two of them."""
    if _is_calibrated(plan, target) or not areas.has_populations(target.geography):
        return []

    def get_priority(candidate: Target) -> tuple[bool, bool, int, int, str]:
        fit = plan.get_fit(candidate.fit_id)
        return (
            not _is_calibrated(plan, candidate),
            fit.geography != candidate.geography,
            -sum(source == "cell" for source in fit.sources.values()),
            len(areas.get_ids(candidate.geography)),
            candidate.geography,
        )

    references = []
    is_unaligned = np.ones(len(areas.get_ids(target.geography)), dtype=bool)
    candidates = [other for other in plan.targets if other.question == target.question]
    for other in sorted(candidates, key=get_priority):
        if other == target:
            break
        if _are_comparable(plan, areas, target, other):
            aligned_groups, reference_groups = _match_groups(plan, areas, target, other)
            aligned_groups = np.where(is_unaligned, aligned_groups, -1)
            if (aligned_groups >= 0).any():
                references.append(Reference(other, reference_groups, aligned_groups))
                is_unaligned &= aligned_groups < 0
    return references


def _is_calibrated(plan: Plan, target: Target) -> bool:
    if plan.study.find_scale(target.question):
        return False
    results = plan.study.get_question(target.question).calibrate or []
    return any(result.applies_to(target.geography) for result in results)


def _are_comparable(plan: Plan, areas: AreaTables, target: Target, other: Target) -> bool:
    """Return False for geographies that are alternative specifications, which users compare."""
    names = [plan.get_fit(candidate.fit_id).geography for candidate in (target, other)]
    formulas = [plan.study.get_geography(name).model.formula for name in names]
    return (
        target.among_voters_of == other.among_voters_of
        and formulas[0] == formulas[1]
        and set(areas.get_ids(target.geography)) != set(areas.get_ids(other.geography))
        and areas.has_populations(other.geography)
    )


def _match_groups(plan: Plan, areas: AreaTables, *targets: Target) -> list[np.ndarray]:
    """Return, for each target, its areas' indices among the groups that both cover whole."""
    names = [target.geography for target in targets]
    parents = [plan.study.get_geography(name).within for name in names]
    has_parents = parents[0] == parents[1] and all(map(areas.has_attribute, names, parents))
    parent = parents[0] if has_parents else None
    tolerance = NAMED_POPULATION_TOLERANCE if has_parents else UNNAMED_POPULATION_TOLERANCE
    first, second = (areas.sum_populations_by(name, parent) for name in names)
    shared = [key for key in first if abs(first[key] - second.get(key, 0)) < tolerance * first[key]]
    indices = {key: index for index, key in enumerate(shared)}
    return [
        np.array([*(indices.get(key, -1) for key in keys), -1])[codes]
        for codes, keys in (areas.get_groups(name, parent) for name in names)
    ]


def compute_reference_rates(
    reference: Reference, rows: pl.DataFrame, staged_fit: StagedFit
) -> np.ndarray:
    """Return the reference's mean of each stage of `staged_fit`, by parent group.

    Args:
        reference: The groups to align.
        rows: The reference's `estimate` and `population`, by `answer` and `area_number`.
        staged_fit: The fit that is shifted, whose order of answers may differ from the reference's.
    """
    means = []
    for answer in staged_fit.plan.answers:
        areas = rows.filter(answer=answer)
        groups = reference.reference_groups[areas["area_number"].to_numpy()]
        group_count = reference.reference_groups.max() + 1
        sums = build_sum_matrix(groups, areas["population"].to_numpy(), group_count)
        with np.errstate(invalid="ignore"):
            means.append(sums @ areas["estimate"].to_numpy() / sums.sum(axis=1))
    if staged_fit.plan.kind == "categorical":
        return to_stages(np.array(means)[staged_fit.order])
    return np.array(means)


def align_poststratifier(
    poststratifier: Poststratifier, reference: Reference, rates: np.ndarray
) -> Poststratifier:
    """Return `poststratifier` with the posterior means of its last stages shifted to `rates`.

    All draws get the same shift, so intervals keep their width.
    """
    area_numbers = pl.Series(np.arange(len(reference.aligned_groups)))
    units = Units(AREA_NUMBER, area_numbers, reference.aligned_groups, [""] * rates.shape[1])

    def compute_rates(source: Poststratifier) -> np.ndarray:
        totals = compute_unit_totals(source, units)
        with np.errstate(invalid="ignore"):
            return totals[1:] / totals[:-1]

    def add_shift(source: Poststratifier, stage: int, offsets: np.ndarray) -> Poststratifier:
        logits = np.repeat(offsets.astype(np.float32), source.draw_count, axis=1)
        return source.add_shifts([Shift(stage, units, logits)])

    def compute_sample_rates(source: Poststratifier, stage: int, offsets: np.ndarray) -> np.ndarray:
        sample = add_shift(source, stage, offsets).limit_draws(SUMMARY_DRAW_COUNT)
        return compute_rates(sample)[stage, :, None]

    current_rates = compute_rates(poststratifier)
    first_stage = len(current_rates) - len(rates)
    gaps = rates - current_rates[first_stage:]
    if poststratifier.is_linear:
        return add_shift(poststratifier, first_stage, np.nan_to_num(gaps.T))
    # The offsets are solved on a few draws, whose means must move as far as those of all draws.
    sample_rates = compute_rates(poststratifier.limit_draws(SUMMARY_DRAW_COUNT))[first_stage:]
    for stage, targets in enumerate((sample_rates + gaps).clip(0, 1), first_stage):
        offsets = solve_shifts(partial(compute_sample_rates, poststratifier, stage), targets, 1)
        poststratifier = add_shift(poststratifier, stage, offsets)
    return poststratifier
