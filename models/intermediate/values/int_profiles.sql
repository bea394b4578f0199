with examples as (
    select
        patterns.input_id,
        patterns.profile_id,
        min(patterns.pattern_row) as pattern_row
    from {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as patterns
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.kind in ('survey', 'frame') or (inputs.kind in ('seed', 'margin') and patterns.has_every_level)
    group by all
),

levels as (
    select
        examples.input_id,
        examples.profile_id,
        levels.field_name as variable_name,
        levels.level_key
    from examples
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels using (input_id, pattern_row)
    where levels.field_role = 'variable'
    union all
    select * from {{ ref('mrp_warehouse', 'int_added_cells') }}
)

select
    levels.*,
    spellings.level_name
from levels
left join {{ ref('mrp_warehouse', 'int_levels') }} as spellings using (variable_name, level_key)
