with patterns as (
    select distinct
        input_id,
        pattern_row,
        levels
    from {{ ref('mrp_warehouse', 'int_acs_cells') }}
)

select
    patterns.input_id,
    patterns.pattern_row,
    fields.field_role,
    fields.field_name,
    patterns.levels[fields.field_name] as level_name,
    patterns.levels[fields.field_name] as level_key
from patterns
inner join {{ study_table('fields') }} as fields using (input_id)
