from mrp_warehouse.dbt.model_utils import load_sources, suppress_tracebacks
from mrp_warehouse.frames.overlaps import build_shape_table


@suppress_tracebacks()
def model(dbt, session):
    sources = dbt.ref("mrp_warehouse", "stg_study__sources")
    return build_shape_table(load_sources(sources), session)
