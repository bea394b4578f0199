-- A level is published as the frame or `modelled` spells it, or else as the area files do.
with spellings as (
    select
        levels.field_name as variable_name,
        levels.level_key,
        if(inputs.kind = 'survey', regexp_replace(levels.level_name, '^(\d+)\.0+$', '\1'), levels.level_name)
            as level_name,
        case inputs.kind when 'survey' then 3 when 'parent' then 2 when 'areas' then 1 else 0 end
            as precedence,
        count(*) as patterns
    from {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where levels.field_role in ('variable', 'key') and levels.level_key is not null
    group by all
    union all
    select
        variable_name,
        {{ match_key('level_name') }} as level_key,
        level_name,
        -1 as precedence,
        0 as patterns
    from {{ study_table('modelled_levels') }}
)

select
    variable_name,
    level_key,
    first(level_name order by precedence asc, patterns desc, level_name asc) as level_name
from spellings
group by all
