from mrp_warehouse.dbt.model_utils import load_plan, suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import GeographyInputs
from mrp_warehouse.evaluation.outside import build_outside_results


@suppress_tracebacks()
def model(dbt, session):
    dbt.ref("mrp_warehouse", "input_problems")  # The quality gate: this model waits on its tests.
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    return build_outside_results(load_plan(plan), GeographyInputs(geographies).areas)
