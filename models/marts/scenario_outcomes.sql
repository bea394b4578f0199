select
    scenarios.election,
    scenarios.scenario,
    scenarios.party,
    scenarios.geography,
    scenarios.chamber,
    scenarios.vote_share,
    scenarios.total_seats,
    {{ seat_summary('scenarios') }},
    list_avg(scenarios.seats) - list_avg(forecast.seats) as seat_change,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'scenario_draws') }} as scenarios
inner join {{ ref('mrp_warehouse', 'chamber_draws') }} as forecast using (election, party, geography, chamber, swing)
order by all
