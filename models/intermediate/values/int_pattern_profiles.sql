-- Patterns that are spelled differently and mean the same get one profile.
with hashed_levels as (
    select
        variable_name,
        level_key,
        {{ level_hash('variable_name', 'level_key') }} as level_hash
    from {{ ref('mrp_warehouse', 'int_levels') }}
)

select
    levels.input_id,
    levels.pattern_row,
    coalesce(bit_xor(hashed_levels.level_hash) filter (where levels.field_role = 'variable'), 0)
        as profile_id,
    any_value(levels.level_key) filter (where levels.field_role = 'key') as parent_key,
    count(levels.level_key) = count(*) as has_every_level
from {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
left join hashed_levels
    on levels.field_name = hashed_levels.variable_name and levels.level_key = hashed_levels.level_key
group by all
