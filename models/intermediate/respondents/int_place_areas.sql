with examples as (
    select
        geography,
        place_id,
        min(address_id) as address_id
    from {{ ref('mrp_warehouse', 'int_places') }}
    where place_id is not null
    group by all
)

select
    examples.geography,
    examples.place_id,
    address_areas.area_number,
    address_areas.area_share,
    address_areas.is_in_area
from examples
inner join {{ ref('mrp_warehouse', 'int_address_areas') }} as address_areas using (address_id)
