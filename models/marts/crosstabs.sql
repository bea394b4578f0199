select
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    variable_name as variable,
    level_name as level,
    estimate,
    sd,
    lower_90,
    upper_90,
    population,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'subgroup_summaries') }}
where group_by <> 'area' and from_period is null
order by all
