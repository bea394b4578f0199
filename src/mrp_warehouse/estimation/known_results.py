"""Known results as arrays over a geography's areas, and as the stages of a sequence."""

import numpy as np
import polars as pl

from mrp_warehouse.config.files import Results
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, EVERYONE, AreaTables
from mrp_warehouse.estimation.tables.frames import FrameTables
from mrp_warehouse.inference.grouping import find_representative_rows
from mrp_warehouse.planning.plan import REST, FitPlan
from mrp_warehouse.poststratification.calibration import Targets, VoteCounts
from mrp_warehouse.poststratification.sequences import compute_known_stages, count_stages_before
from mrp_warehouse.poststratification.stages import Units
from mrp_warehouse.utils.normalization import normalize_keys

# Shares that were rounded separately may sum to slightly more than 1.
ROUNDING_TOLERANCE = 0.02


def get_known_votes(
    areas: AreaTables, geography: str, results: Results, answers: list[str]
) -> np.ndarray:
    """Return votes or shares, as answers by areas or levels, with NaN where unknown.

    If `results` are shares, the last answer has no column and gets the remainder.
    """

    def get_column(name: str) -> np.ndarray:
        return areas.get_result(geography, results.get_attribute_name(name))[1]

    if results.votes:
        return np.array([sum(map(get_column, results.votes[answer])) for answer in answers])
    shares = [*map(get_column, results.columns)] or [
        np.full(len(areas.get_ids(geography)), results.value)
    ]
    remainder = 1 - np.sum(shares, axis=0)
    return np.array(
        [
            *shares,
            np.where(
                (remainder > -ROUNDING_TOLERANCE) & (len(shares) > 1), remainder.clip(0), remainder
            ),
        ]
    )


def compute_known_shares(
    areas: AreaTables, geography: str, results: Results, answers: list[str]
) -> np.ndarray:
    """Return validated shares that sum to 1, as answers by areas or levels."""
    votes = get_known_votes(areas, geography, results, answers)
    impossible = np.flatnonzero((votes < 0).any(axis=0))
    if len(impossible):
        invalid_keys = _get_result_keys(areas, geography, results)[impossible]
        advice = "" if results.votes else " If they are percentages, add `percent: true`."
        raise InputError(
            f"column {format_values(results.columns)}: shares must run from "
            "0 to 1 and votes from 0 up, "
            f"and don't for {format_values(invalid_keys)}.{advice}"
        )
    if results.percent and 0 < np.nan_to_num(votes[:-1]).max() <= 0.01:
        raise InputError(
            f"column {format_values(results.columns)} runs from 0 to 1. Remove `percent: true`."
        )
    with np.errstate(invalid="ignore"):
        return votes / votes.sum(axis=0)


def build_calibration_targets(
    frames: FrameTables,
    fit: FitPlan | None,
    geography: str,
    results: Results,
    answers: list[str],
    sequence: list[str],
) -> Targets:
    """Return the calibration targets that `results` set for each stage.

    Args:
        frames: The geographies' frames.
        fit: Supplies the levels if `results.by` is a modelled variable.
        geography: The geography that is calibrated.
        results: The known results.
        answers: The answers, in the order of the columns of `results`.
        sequence: The fit's answers, in stage order.
    """
    areas = frames.areas
    shares = dict(
        zip(answers, compute_known_shares(areas, geography, results, answers), strict=True)
    )
    stages = compute_known_stages(shares, sequence, shares.get(REST))
    counts = None
    if results.votes and areas.has_populations(geography):
        votes = get_known_votes(areas, geography, results, answers).sum(axis=0)
        counts = VoteCounts(votes, count_stages_before(answers, sequence))
    ids = areas.get_ids(geography)
    by = results.by
    area_indices = pl.Series(np.arange(len(ids)))
    unit = np.arange(len(ids))
    if not by and results.location:
        units = Units(AREA_NUMBER, area_indices, unit, [f"{geography}: {i}" for i in ids])
        return Targets(units, stages, counts)
    if not by or areas.has_attribute(geography, results.get_attribute_name(results.columns[0])):
        unit, names = areas.get_groups(geography, by)
        units = Units(
            AREA_NUMBER, area_indices, unit, [f"{by or EVERYONE}: {name}" for name in names]
        )
        return Targets(units, stages, counts).select_columns(find_representative_rows(unit))

    keys = _get_result_keys(areas, geography, results)
    levels = frames.get_levels(fit, geography, by)
    unknown = keys.filter(~keys.is_in(normalize_keys(levels).implode()))
    if len(unknown):
        raise InputError(
            f"the frame's '{by}' lacks {format_values(unknown)}. It has {format_values(levels)}."
        )
    unit = normalize_keys(levels).replace_strict(keys, range(len(keys)), default=-1).to_numpy()
    units = Units(by, levels, unit, [f"{by}: {key}" for key in keys])
    area_table = frames.build_frame(geography, []).areas
    if by in area_table.columns:
        units = Units(AREA_NUMBER, area_indices, units.get_indices(area_table[by]), units.names)
    return Targets(units, stages, counts)


def get_area_result_mask(areas: AreaTables, geography: str, fit: FitPlan) -> np.ndarray:
    """Return whether each area has an area-level result for the modelled variable of `fit`."""
    assert fit.modelled is not None
    is_known = np.zeros(len(areas.get_ids(geography)), dtype=bool)
    for results in fit.modelled.known:
        if results.location and not results.by and results.applies_to(geography):
            is_known |= (
                compute_known_shares(
                    areas, geography, results, fit.modelled.get_result_levels(results)
                )[0]
                >= 0
            )
    return is_known


def _get_result_keys(areas: AreaTables, geography: str, results: Results) -> pl.Series:
    return areas.get_result(geography, results.get_attribute_name(results.columns[0]))[0]
