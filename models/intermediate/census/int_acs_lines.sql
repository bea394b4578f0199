select
    inputs.owner_name as geography,
    area_keys.area_key as own_key,
    census.table_id,
    census.line_number,
    min(census.input_id) as input_id,
    max(census.amount) as amount,
    count(distinct census.amount) as distinct_amounts,
    regexp_extract(census.table_id, '\d([A-I])$', 1) as race_letter,
    regexp_replace(census.table_id, '(\d)[A-I]$', '\1x') as table_pattern
from {{ ref('mrp_warehouse', 'stg_inputs__census_lines') }} as census
inner join {{ study_table('inputs') }} as inputs using (input_id)
inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
where area_keys.area_key is not null
group by all
