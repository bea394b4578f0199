select
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    estimate,
    sd,
    lower_90,
    upper_90,
    population,
    area_count,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'rollup_summaries') }}
where from_period is null
order by all
