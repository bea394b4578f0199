select
    votes.election,
    votes.party,
    votes.geography,
    areas.area_id,
    areas.area_name,
    votes.estimate as vote_share,
    votes.win_probability,
    votes.margin,
    votes.past_share,
    votes.estimate - votes.past_share as change,
    votes.tipping_probability,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'vote_draws') }} as votes
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
order by all
