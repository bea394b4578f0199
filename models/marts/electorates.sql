with parts as (
    select
        election,
        geography,
        area_number,
        expected_voters,
        unnest(make_up, recursive := true)
    from {{ ref('mrp_warehouse', 'vote_draws') }}
    where party_number = 0
)

select
    parts.election,
    parts.geography,
    areas.area_id,
    parts.variable_name as variable,
    parts.level_name as level,
    parts.voter_share,
    parts.voter_share * parts.expected_voters as expected_voters,
    {{ is_simulated() }} as is_simulated
from parts
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
order by all
