select
    inputs.units,
    area_keys.area_key as unit_key,
    max(unit_rows.amount) as population
from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }} as unit_rows
inner join {{ study_table('inputs') }} as inputs using (input_id)
inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
where inputs.kind = 'units'
group by all
