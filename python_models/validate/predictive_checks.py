from mrp_warehouse.dbt.prepared import Fits
from mrp_warehouse.dbt.steps import plain_errors
from mrp_warehouse.validation.model_checks import predictive_checks


@plain_errors()
def model(dbt, session):
    plan = dbt.ref("stg_study__plan")
    posteriors = dbt.ref("fit_posteriors")
    inputs = dbt.ref("int_fit_inputs")
    geographies = dbt.ref("int_geography_inputs")
    fits = Fits(inputs, geographies)
    return predictive_checks(fits.estimator(plan, posteriors), fits.cells_of, fits.surveys)
