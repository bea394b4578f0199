select
    variable_name as variable,
    level_name as level,
    geography,
    area_id,
    estimate,
    sd,
    lower_90,
    upper_90,
    population,
    has_own_result,
    draws,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'split_draws') }}
order by variable_name, geography, area_id, level_name
