from mrp_warehouse.frames.plan_overlaps import compute_plan_overlaps


def model(dbt, session):
    geographies = dbt.ref("mrp_warehouse", "stg_study__geographies")
    shapes = dbt.ref("mrp_warehouse", "int_area_shapes")
    plans = geographies.filter("fitted_geography is not null").select("geography, fitted_geography")
    return compute_plan_overlaps(shapes.pl(), plans.fetchall())
