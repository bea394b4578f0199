from mrp_warehouse.dbt.model_utils import load_sources, suppress_tracebacks, to_record_batch_reader
from mrp_warehouse.dbt.raw_tables import read_counts


@suppress_tracebacks()
def model(dbt, session):
    sources = dbt.ref("mrp_warehouse", "stg_study__sources")
    return to_record_batch_reader([read_counts(load_sources(sources), session)])
