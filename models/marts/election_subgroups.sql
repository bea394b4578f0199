select
    election,
    party,
    geography,
    group_id as area_id,
    variable_name as variable,
    level_name as level,
    eligible,
    expected_voters,
    turnout,
    turnout_lower_90,
    turnout_upper_90,
    estimate as vote_share,
    sd,
    lower_90,
    upper_90,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'group_votes') }}
where group_by = 'area'
order by all
