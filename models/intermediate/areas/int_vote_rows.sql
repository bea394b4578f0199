-- An area whose rows all have the same votes is only listed again, as a state is beside each district.
with several as (
    select
        table_rows.input_id,
        table_rows.pattern_row,
        table_rows.row_number,
        coalesce(profiles.parent_key, area_keys.area_key) as own_key,
        table_rows.raw_contest as contest,
        table_rows.is_repeat,
        table_rows.is_total
    from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }} as table_rows
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles using (input_id, pattern_row)
    left join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    where inputs.adds_rows and own_key is not null
    qualify count(distinct profiles.profile_id) over (partition by table_rows.input_id, own_key) > 1
)

select
    several.* exclude (pattern_row),
    levels.field_name as variable_name,
    levels.level_name,
    {{ to_number('levels.level_name') }} as votes
from several
inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels using (input_id, pattern_row)
where levels.field_role = 'variable'
