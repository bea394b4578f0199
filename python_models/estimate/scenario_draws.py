from mrp_warehouse.dbt.model_utils import suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.elections.scenarios import build_scenario_draws


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    posteriors = dbt.ref("mrp_warehouse", "fit_posteriors")
    draws = dbt.ref("mrp_warehouse", "vote_draws")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    estimator = FitInputs(inputs, geographies).build_estimator(plan, posteriors)
    return build_scenario_draws(estimator, draws.select("* exclude (make_up)").pl())
