with by_code as (
    select
        cells.input_id,
        cells.pattern_row as row_number,
        recoded.field_name as question,
        fields.filter_name,
        recoded.status = 'matched' as has_passed
    from {{ ref('mrp_warehouse', 'stg_inputs__values') }} as cells
    inner join {{ ref('mrp_warehouse', 'int_values_recoded') }} as recoded using (input_id, field_number, raw_value)
    inner join {{ study_table('fields') }} as fields using (input_id, field_number)
    where recoded.field_role = 'filter'
),

by_level as (
    select
        levels.input_id,
        levels.pattern_row as row_number,
        filters.question,
        filters.variable_name as filter_name,
        coalesce(bool_or({{ level_passes('levels.level_key', 'filters') }}), false) as has_passed
    from {{ study_table('level_filters') }} as filters
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
        on filters.input_id = levels.input_id and filters.variable_name = levels.field_name
    where levels.field_role = 'variable'
    group by all
)

select * from by_code
union all
select * from by_level
