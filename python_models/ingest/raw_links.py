from mrp_warehouse.dbt.raw_tables import read_links
from mrp_warehouse.dbt.steps import plain_errors, plan_from


@plain_errors()
def model(dbt, session):
    study = dbt.ref("raw_study")
    return read_links(plan_from(study), session)
