import polars as pl

from mrp_warehouse.dbt.model_utils import filter_fit_rows, load_plan, suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import GeographyInputs
from mrp_warehouse.estimation.predictions import stream_roll_ups
from mrp_warehouse.estimation.result_cache import ResultCache
from mrp_warehouse.publishing import locations


@suppress_tracebacks()
def model(dbt, session):
    study = dbt.ref("mrp_warehouse", "stg_study__plan")
    draws = dbt.ref("mrp_warehouse", "area_draws")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    plan = load_plan(study)
    parts = stream_roll_ups(
        plan,
        draws.select("* exclude (draws)").pl(),
        lambda fit_id: filter_fit_rows(draws, fit_id).pl(),
        GeographyInputs(geographies).areas,
        ResultCache(locations.get_cache_directory("roll_ups", plan.study.name)),
    )
    return pl.concat(parts)
