"""Rake each geography's seed to its margins, converting between tables and arrays."""

import numpy as np
import polars as pl

from mrp_warehouse.errors import format_values
from mrp_warehouse.frames.raking import MarginTargets, rake
from mrp_warehouse.planning.inputs import IngestionPlan, Input
from mrp_warehouse.utils.tables import build_schema, concat_with_schema

SCHEMA = {"profile_id": pl.UInt64} | build_schema(
    text="geography input_id problem", integer="area_number", number="population"
)
# Small areas can lack a group among those aged 25 and over, and still have some adult citizens.
CENSUS_SEED_FLOOR = 0.01


def build_raked_cells(
    sources: IngestionPlan, counts: pl.DataFrame, profiles: pl.DataFrame, areas: pl.DataFrame
) -> pl.DataFrame:
    """Return the cells of each area that can be raked, and a row with a `problem` for the others.

    Args:
        sources: The study's inputs.
        counts: The populations of the seeds and margins, by input, area and profile.
        profiles: Each profile's level of each variable, by input.
        areas: Each geography's areas, with their keys in the seed and in the margins.
    """
    parts = []
    for seed in sources.get_inputs("seed"):
        geography_areas = areas.filter(geography=seed.owner).sort("area_number")
        if geography_areas.height:
            parts += _rake_geography(sources, seed, counts, profiles, geography_areas)
    return concat_with_schema(SCHEMA, parts)


def _rake_geography(
    sources: IngestionPlan,
    seed: Input,
    counts: pl.DataFrame,
    profiles: pl.DataFrame,
    areas: pl.DataFrame,
) -> list[pl.DataFrame]:
    """Return the tables of one geography's raked cells and of its failures."""
    seed_counts = counts.filter(input_id=seed.input_id)
    cell_ids = np.unique(seed_counts["profile_id"].to_numpy())
    if not len(cell_ids):
        return [
            _build_failure_table(seed, {0: (seed.input_id, "the seed has no rows for any area")})
        ]
    geography = next(geography for geography in sources.geographies if geography.name == seed.owner)
    seed_spec = geography.frame.seed
    if seed_spec and seed_spec.add:
        cell_ids = np.union1d(cell_ids, profiles.filter(input_id=seed.input_id)["profile_id"])
    seed_keys, seed_indices = np.unique(
        areas["seed_key"].fill_null("").to_numpy(), return_inverse=True
    )
    seed_matrix = _pivot_counts(
        seed_counts.with_columns(key=pl.col("seed_key")), seed_keys, cell_ids
    )[seed_indices]
    failures = {}
    if seed_spec:
        unseeded = np.flatnonzero(seed_matrix.sum(axis=1) == 0)
        failures = {int(area): (seed.input_id, "no rows in the seed") for area in unseeded}
        seed_matrix += seed_spec.add
    elif seed.census_table:
        seed_matrix += CENSUS_SEED_FLOOR

    margin_inputs = sources.get_inputs("margin", owner=seed.owner)
    margins = []
    for margin_input in margin_inputs:
        variables = sorted({field.name for field in margin_input.fields})
        seed_classes = _build_class_labels(profiles, seed, variables, cell_ids)
        margin_counts, margin_ids, margin_classes = _select_margin_classes(
            counts, profiles, margin_input, variables, seed_classes
        )
        if {*seed_classes} != {*margin_classes}:
            reason = _describe_class_mismatch(
                {*margin_classes}, {*seed_classes}, can_add=bool(seed_spec and not seed_spec.add)
            )
            return [_build_failure_table(seed, {0: (margin_input.input_id, reason)})]
        targets = _pivot_counts(
            margin_counts.with_columns(key=pl.col("area_key")),
            areas["area_key"].to_numpy(),
            margin_ids.to_numpy(),
        )
        column_indices = {name: column for column, name in enumerate(margin_classes)}
        margins.append(
            MarginTargets(
                np.array([column_indices[name] for name in seed_classes]),
                targets,
                margin_input.is_shares,
            )
        )

    advice = ", which the seed's `add` would fill" if seed_spec else ""
    cells, raking_failures = rake(seed_matrix, margins, advice)
    failures = {
        area: (margin_inputs[index].input_id, reason)
        for area, (index, reason) in raking_failures.items()
    } | failures
    is_raked = ~np.isin(np.arange(len(cells)), list(failures))
    raked = {
        "area_number": np.repeat(np.flatnonzero(is_raked), len(cell_ids)),
        "profile_id": np.tile(cell_ids, is_raked.sum()),
        "population": cells[is_raked].ravel(),
    }
    return [
        pl.DataFrame(raked).with_columns(geography=pl.lit(seed.owner)),
        _build_failure_table(seed, failures),
    ]


def _select_margin_classes(
    counts: pl.DataFrame,
    profiles: pl.DataFrame,
    margin_input: Input,
    variables: list[str],
    seed_classes: list[str],
) -> tuple[pl.DataFrame, pl.Series, pl.Series]:
    """Return a margin's counts, sorted profile IDs and their class labels.

    A class is omitted if it has no population and is not in `seed_classes`.
    """
    counts = counts.filter(input_id=margin_input.input_id)
    totals = counts.group_by("profile_id").agg(pl.sum("population")).sort("profile_id")
    classes = pl.Series(
        _build_class_labels(profiles, margin_input, variables, totals["profile_id"].to_numpy())
    )
    is_needed = classes.cast(pl.String).is_in(seed_classes) | (totals["population"] > 0)
    profile_ids = totals["profile_id"].filter(is_needed)
    counts = counts.filter(pl.col("profile_id").is_in(profile_ids.implode()))
    return counts, profile_ids, classes.filter(is_needed)


def _describe_class_mismatch(margin: set[str], seed: set[str], can_add: bool) -> str:
    """Return a message that lists the classes that only `margin` or only `seed` has."""
    sides = {"margin": margin - seed, "seed": seed - margin}
    clauses = [
        f"only the {side} has {format_values(sorted(classes))}"
        for side, classes in sides.items()
        if classes
    ]
    seed_levels = {level for cell in seed for level in cell.split(" / ")}
    would_fill = seed < margin and all({*cell.split(" / ")} <= seed_levels for cell in margin)
    advice = "; the seed's `add` would fill such cells" if can_add and would_fill else ""
    return f"as elsewhere, {', and '.join(clauses)}{advice}"


def _pivot_counts(rows: pl.DataFrame, keys: np.ndarray, profile_ids: np.ndarray) -> np.ndarray:
    """Return the populations in `rows` as a matrix of `keys` by sorted `profile_ids`."""
    key_positions = pl.DataFrame({"key": keys}, schema={"key": pl.String}).with_row_index(
        "position"
    )
    rows = rows.join(key_positions, on="key")
    matrix = np.zeros((len(keys), len(profile_ids)))
    columns = np.searchsorted(profile_ids, rows["profile_id"].to_numpy())
    matrix[rows["position"].to_numpy(), columns] = rows["population"].to_numpy()
    return matrix


def _build_class_labels(
    profiles: pl.DataFrame, input_spec: Input, variables: list[str], profile_ids: np.ndarray
) -> list[str]:
    """Return each profile's levels of `variables`, joined into one string."""
    rows = profiles.filter(pl.col("variable_name").is_in(variables), input_id=input_spec.input_id)
    levels = {row[:2]: row[2] for row in rows["profile_id", "variable_name", "level_key"].rows()}
    return [
        " / ".join(str(levels.get((int(profile_id), name))) for name in variables)
        for profile_id in profile_ids
    ]


def _build_failure_table(seed: Input, failures: dict[int, tuple[str, str]]) -> pl.DataFrame:
    """Return a row for each of `failures`, which maps an area's index to an input ID and a
    reason."""
    rows = [(seed.owner, area, *failure) for area, failure in failures.items()]
    return pl.DataFrame(
        rows, schema=["geography", "area_number", "input_id", "problem"], orient="row"
    )
