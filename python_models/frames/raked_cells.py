from mrp_warehouse.dbt.model_utils import load_sources, unpack_table
from mrp_warehouse.frames.raked_tables import build_raked_cells


def model(dbt, session):
    sources = dbt.ref("mrp_warehouse", "stg_study__sources")
    inputs = dbt.ref("mrp_warehouse", "int_raking_inputs")
    parts = [unpack_table(inputs, name, "geography") for name in ("counts", "profiles", "areas")]
    return build_raked_cells(load_sources(sources), *parts)
