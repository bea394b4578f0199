-- Addresses with the same areas and shares are one place, so their respondents can share a cell.
with memberships as (
    select
        address_id,
        any_value(placed_by) as placed_by,
        any_value(inside_share) as inside_share,
        bit_xor(md5_number_lower(concat_ws(' ', area_number, area_share, is_in_area))) as place_id
    from {{ ref('mrp_warehouse', 'int_address_areas') }}
    group by all
),

addresses as (
    select distinct * exclude (input_id, row_number)
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }}
),

known_zips as (
    select distinct
        geography,
        zip
    from {{ ref('mrp_warehouse', 'int_zip_areas') }}
)

select
    addresses.address_id,
    addresses.geography,
    memberships.place_id,
    memberships.inside_share,
    case
        when memberships.place_id is not null then memberships.placed_by
        when addresses.is_reported or addresses.parent_key is not null or known_zips.zip is not null then 'outside'
        else 'nowhere'
    end as placed_by,
    addresses.zip is not null as has_zip
from addresses
left join memberships using (address_id)
left join known_zips using (geography, zip)
