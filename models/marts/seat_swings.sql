select
    election,
    party,
    geography,
    chamber,
    swing,
    vote_share,
    total_seats,
    {{ seat_summary('chambers') }},
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'chamber_draws') }} as chambers
order by all
