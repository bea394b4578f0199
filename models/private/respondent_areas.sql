with known_areas as (
    select * from {{ ref('mrp_warehouse', 'int_place_areas') }}
    where is_in_area
)

select
    inputs.owner_name as survey,
    addresses.row_number,
    given.respondent_id,
    addresses.geography,
    areas.area_id,
    known_areas.area_share * places.inside_share as area_share,
    places.placed_by
from {{ ref('mrp_warehouse', 'int_respondent_addresses') }} as addresses
inner join {{ ref('mrp_warehouse', 'stg_inputs__respondents') }} as given using (input_id, row_number)
inner join {{ study_table('inputs') }} as inputs using (input_id)
inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (geography, address_id)
left join known_areas using (geography, place_id)
left join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
