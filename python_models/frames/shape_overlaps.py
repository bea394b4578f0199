from mrp_warehouse.dbt.model_utils import load_sources
from mrp_warehouse.frames.overlaps import build_overlap_table


def model(dbt, session):
    sources = dbt.ref("mrp_warehouse", "stg_study__sources")
    shapes = dbt.ref("mrp_warehouse", "raw_shapes")
    return build_overlap_table(load_sources(sources), shapes.pl())
