-- Where each voter has several votes, the sum of a party's candidates counts its voters several times.
with multi_member_areas as (
    select
        areas.geography,
        areas.area_key
    from {{ ref('mrp_warehouse', 'int_areas') }} as areas
    inner join {{ study_table('attributes') }} as attributes using (geography)
    left join {{ ref('mrp_warehouse', 'int_attributes_gathered') }} as seats using (geography, area_key, variable_name)
    where attributes.variable_name = 'seats' and coalesce({{ to_number('seats.level_name') }} > 1, true)
),

candidates as (
    select
        areas.geography,
        areas.area_key,
        votes.input_id,
        votes.variable_name,
        votes.candidate,
        {{ exact_sum('votes.votes') }} as votes,
        count(*) as row_count
    from {{ ref('mrp_warehouse', 'int_candidate_votes') }} as votes
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join multi_member_areas as areas on inputs.owner_name = areas.geography and votes.own_key = areas.area_key
    where inputs.kind = 'areas' and inputs.units is null and votes.variable_name is not null
    group by all
)

select
    geography,
    area_key,
    input_id,
    variable_name,
    max(votes) as votes,
    bool_or(candidate is null) and max(row_count) > min(max(row_count)) over by_area as is_ambiguous
from candidates
group by geography, area_key, input_id, variable_name
window by_area as (partition by geography, area_key, input_id)
