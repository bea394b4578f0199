{{ config(materialized='cached_view') }}

{% set figures = 'estimate, sd, lower_90, upper_90, draws' %}

select
    'question' as kind,
    question,
    answer,
    period,
    geography,
    'area' as group_by,
    area_id as group_id,
    null::varchar as variable_name,
    null::varchar as level_name,
    {{ figures }}
from {{ ref('mrp_warehouse', 'area_draws') }}
union all by name
select
    'election' as kind,
    votes.election as question,
    votes.party as answer,
    votes.period,
    votes.geography,
    'area' as group_by,
    areas.area_id as group_id,
    {{ figures }}
from {{ ref('mrp_warehouse', 'vote_draws') }} as votes
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
union all by name
select * from {{ ref('mrp_warehouse', 'int_group_draws') }}
