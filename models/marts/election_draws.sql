{{ config(materialized='cached_view') }}

select
    votes.election,
    votes.party,
    votes.geography,
    areas.area_id,
    votes.draws,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'vote_draws') }} as votes
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
