select
    kind,
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    variable_name as variable,
    level_name as level,
    coverage,
    lower,
    upper,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'chosen_intervals') }}
order by all
