from mrp_warehouse.dbt.prepared import Fits
from mrp_warehouse.dbt.steps import plain_errors
from mrp_warehouse.validation.resampling import resampled_estimates


@plain_errors()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    posteriors = dbt.ref("mrp_warehouse", "fit_posteriors")
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    fits = Fits(inputs, geographies)
    estimator, pieces = fits.estimator(plan, posteriors), fits.pieces("validation")
    return resampled_estimates(estimator, fits.cells_of, fits.surveys, pieces)
