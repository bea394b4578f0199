from mrp_warehouse.dbt.model_utils import suppress_tracebacks
from mrp_warehouse.dbt.prepared_inputs import FitInputs
from mrp_warehouse.estimation.fits import fit_all


@suppress_tracebacks()
def model(dbt, session):
    dbt.ref("mrp_warehouse", "input_problems")  # The quality gate: this model waits on its tests.
    inputs = dbt.ref("mrp_warehouse", "int_fit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    fits = FitInputs(inputs, geographies)
    return fit_all(fits.plans, fits.load_cells, fits.surveys, fits.store, fits.open_saved_fits)
