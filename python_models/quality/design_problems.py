from mrp_warehouse.checks.designs import find_design_problems
from mrp_warehouse.dbt.model_utils import load_plan, suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import FitInputs


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    problems = dbt.ref("mrp_warehouse", "int_input_faults")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    fits = FitInputs(inputs, geographies)
    invalid_input_ids = problems.filter("severity = 'error'").pl()["input_id"]
    return find_design_problems(
        load_plan(plan),
        set(invalid_input_ids),
        fits.load_cells,
        fits.read_table("asked_levels"),
        fits.surveys,
        fits.frames,
        fits.geographies.units,
        fits.open_cache("designs"),
        session,
    )
