with moved as (
    select * from {{ ref('mrp_warehouse', 'rollup_summaries') }}
    union all
    select * from {{ ref('mrp_warehouse', 'subgroup_summaries') }}
)

select
    question,
    answer,
    geography,
    group_by,
    group_id,
    variable_name as variable,
    level_name as level,
    from_period,
    period as to_period,
    estimate as change,
    lower_90,
    upper_90,
    rise_probability,
    {{ is_simulated() }} as is_simulated
from moved
where from_period is not null
order by all
