from mrp_warehouse.dbt.model_utils import suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.elections.voting import build_vote_draws


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    posteriors = dbt.ref("mrp_warehouse", "fit_posteriors")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    fits = FitInputs(inputs, geographies)
    estimator = fits.build_estimator(plan, posteriors)
    return build_vote_draws(estimator, fits.geographies.units, fits.load_cells, fits.surveys)
