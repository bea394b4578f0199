from mrp_warehouse.frames.neighbours import find_adjacent_areas


def model(dbt, session):
    geographies = dbt.ref("mrp_warehouse", "stg_study__geographies")
    shapes = dbt.ref("mrp_warehouse", "int_area_shapes")
    geography_names = geographies.filter("neighbours_from = 'shapes'").pl()["geography"]
    return find_adjacent_areas(shapes.pl(), geography_names)
