from mrp_warehouse.dbt.model_utils import suppress_tracebacks, to_record_batch_reader
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.estimation.predictions import AreaDraws, stream_area_draws


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    posteriors = dbt.ref("mrp_warehouse", "fit_posteriors")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    fits = FitInputs(inputs, geographies)
    area_draws = AreaDraws(fits.build_estimator(plan, posteriors), fits.open_cache("draws"))
    return to_record_batch_reader(stream_area_draws(area_draws))
