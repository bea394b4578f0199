select
    areas.geography,
    areas.area_id,
    areas.area_name,
    shapes.row_number,
    shapes.geometry
from {{ ref('mrp_warehouse', 'raw_shapes') }} as shapes
inner join {{ study_table('inputs') }} as inputs using (input_id)
inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
inner join
    {{ ref('mrp_warehouse', 'int_areas') }} as areas
    on inputs.owner_name = areas.geography and area_keys.area_key = areas.area_key
where inputs.units is null and shapes.geometry is not null
