select distinct
    variable_name as variable,
    level_name as level,
    geography,
    among,
    recalled_share,
    known_share,
    gap,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'split_draws') }}
where gap is not null
order by variable_name, geography, level_name
