"""Open a fit that a build made."""

from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection

from mrp_warehouse.api.study_context import StudyContext, StudyFit
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.stacking import build_mixture_fit
from mrp_warehouse.planning.plan import AREA, FitPlan, Plan
from mrp_warehouse.publishing import locations
from mrp_warehouse.publishing.querying import open_private_database

# The arguments of `AreaTables`. Known results by group aren't needed.
AREA_QUERIES = [
    "from int_area_populations",
    "select geography, area_number, variable_name, is_numeric, numeric_value, level_name "
    "from int_area_attributes",
    "select '' as own_key where false",
    "from int_neighbours",
    "from int_plan_overlaps",
    "from int_omitted_areas",
]


def study_fit(
    warehouse: str | Path, question: str, geography: str, beyond: str | None = None
) -> Fit:
    """Load one fit of the last build in an output directory.

    Args:
        warehouse: The directory that the study was built into.
        question: A question, a scale or a modelled variable.
        geography: The geography that it was fitted on.
        beyond: For a question with several answers, the step, as `coefficients` names it.
    """
    warehouse_path = Path(warehouse)
    requested_id = f"{question} @ {geography}"
    with open_private_database(warehouse_path) as connection:
        [(study_name,)] = connection.execute("select study_name from raw_study").fetchall()
        rows = connection.execute("select fit_id, fit_keys, weights from fit_posteriors").fetchall()
    saved = {fit_id: list(zip(keys, steps, strict=True)) for fit_id, keys, steps in rows}
    if requested_id not in saved:
        raise InputError(
            f"{warehouse_path} has no fit '{requested_id}', only {format_values(sorted(saved))}."
        )
    keys = [key for key, step in saved[requested_id] if step["beyond"] == beyond]
    if not keys:
        steps = dict.fromkeys(step["beyond"] for _, step in saved[requested_id])
        raise InputError(f"For '{requested_id}', `beyond` must be one of {format_values(steps)}.")
    fit_directory = (
        (warehouse_path.parent if warehouse_path.is_file() else warehouse_path)
        / locations.PRIVATE_DIRECTORY
        / "fits"
        / study_name
    )
    fit = build_mixture_fit([Fit.load(fit_directory / f"{key}.npz") for key in keys])
    with open_private_database(warehouse_path) as connection:
        context = _load_context(connection, requested_id, fit.design.variables)
    return StudyFit(**vars(fit), context=context)


def _load_context(connection: DuckDBPyConnection, fit_id: str, names: list[str]) -> StudyContext:
    """Return the build's values of the variables `names` that aren't columns of its frame."""
    [(spec,)] = connection.execute("select spec from stg_study__plan").fetchall()
    plan = Plan.model_validate_json(spec)
    fit = plan.get_fit(fit_id)
    fit.sources = {name: fit.sources[name] for name in names}
    areas = AreaTables(*(connection.sql(query).pl() for query in AREA_QUERIES))
    ids = areas.get_ids(fit.geography)

    def load_share(_: FitPlan, geography: str, name: str) -> np.ndarray:
        modelled = next(variable for variable in fit.split_by if name in variable.shares)
        query = """select area_id, sum(if(level_name = ?, population, 0)) / sum(population)
            from split_draws
            where geography = ? and variable_name = ? and level_name is distinct from ?
            group by area_id"""
        values = [modelled.shares[name], geography, modelled.name, modelled.non_voters]
        shares = dict(connection.execute(query, values).fetchall())
        return np.array([shares.get(area_id, 0.0) for area_id in ids])

    columns = areas.with_shares(load_share).build_fit_columns(fit, fit.geography)
    key_columns = plan.study.get_geography(fit.geography).area
    return StudyContext(
        area_columns=[AREA, *(key_columns if len(key_columns) == 1 else []), "area_id"],
        area_ids=ids,
        area_variables={column.name: column for column in columns},
        coarsenings={
            name: variable for name, variable in plan.study.variables.items() if variable.of
        },
        survey_variables=[name for name, source in fit.sources.items() if source == "survey"],
        at={name: level for name, level in (fit.model.at or {}).items() if name in names},
    )
