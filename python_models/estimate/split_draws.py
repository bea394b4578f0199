from mrp_warehouse.dbt.model_utils import suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.estimation.modelled_shares import build_modelled_shares


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    posteriors = dbt.ref("mrp_warehouse", "fit_posteriors")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    return build_modelled_shares(FitInputs(inputs, geographies).build_estimator(plan, posteriors))
