select
    votes.election,
    votes.party,
    votes.geography,
    areas.area_id,
    areas.area_name,
    if(votes.has_turnout, votes.expected_voters / votes.eligible, null) as turnout,
    votes.estimate as vote_share,
    votes.sd,
    votes.lower_90,
    votes.upper_90,
    votes.win_probability,
    votes.eligible,
    if(votes.has_turnout, votes.expected_voters, null) as expected_voters,
    to_json(map_from_entries(list_transform(
        votes.make_up, lambda part: (part.variable_name || ': ' || part.level_name, round(part.voter_share, 4))
    )))::varchar as electorate,
    votes.period,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'vote_draws') }} as votes
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
order by votes.election, votes.geography, areas.area_id, votes.party_number
