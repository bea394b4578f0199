from mrp_warehouse.dbt.model_utils import load_plan, suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import GeographyInputs
from mrp_warehouse.elections.seats import build_chamber_draws


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    draws = dbt.ref("mrp_warehouse", "vote_draws")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    votes = draws.select("* exclude (make_up)").pl()
    return build_chamber_draws(load_plan(plan), votes, GeographyInputs(geographies).areas)
