select
    scenarios.election,
    scenarios.scenario,
    scenarios.party,
    scenarios.geography,
    areas.area_id,
    areas.area_name,
    scenarios.estimate as vote_share,
    scenarios.sd,
    scenarios.lower_90,
    scenarios.upper_90,
    scenarios.win_probability,
    scenarios.estimate - forecast.estimate as share_change,
    scenarios.win_probability - forecast.win_probability as win_change,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'scenario_draws') }} as scenarios
inner join {{ ref('mrp_warehouse', 'vote_draws') }} as forecast using (election, party, geography, area_number)
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
order by all
