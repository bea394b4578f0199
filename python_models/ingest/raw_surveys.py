from mrp_warehouse.dbt.model_utils import load_sources, suppress_tracebacks
from mrp_warehouse.dbt.raw_tables import read_surveys


@suppress_tracebacks()
def model(dbt, session):
    sources = dbt.ref("mrp_warehouse", "stg_study__sources")
    return read_surveys(load_sources(sources), session)
