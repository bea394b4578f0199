select
    election,
    geography,
    any_value(national_error) as national_sd,
    any_value(group_error) as group_sd,
    any_value(spread_error) as spread_sd,
    median(area_error) as area_sd,
    any_value(stretch) as stretch,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'vote_draws') }}
group by all
order by all
