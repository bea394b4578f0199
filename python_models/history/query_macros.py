from mrp_warehouse.dbt.query_macros import create_query_macros


def model(dbt, session):
    dbt.ref("mrp_warehouse", "estimates")
    dbt.ref("mrp_warehouse", "estimate_draws")
    dbt.ref("mrp_warehouse", "rollup_estimates")
    dbt.ref("mrp_warehouse", "group_draws")
    dbt.ref("mrp_warehouse", "scale_draws")
    dbt.ref("mrp_warehouse", "election_estimates")
    dbt.ref("mrp_warehouse", "election_draws")
    return create_query_macros(session, dbt.this.database, dbt.this.schema.removesuffix("_private"))
