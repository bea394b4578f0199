-- Where each input's own keys lie: wholly in that area, or in those that a small unit overlaps.
with own_keys as (
    select distinct
        inputs.input_id,
        inputs.owner_name,
        inputs.kind,
        inputs.units,
        area_keys.area_key as own_key
    from {{ study_table('inputs') }} as inputs
    inner join {{ study_table('inputs') }} as files
        on
            inputs.input_id = files.input_id
            or (inputs.census_table is not null and files.kind = 'census' and inputs.owner_name = files.owner_name)
    inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys on files.input_id = area_keys.input_id
    where area_keys.area_key is not null
)

select
    input_id,
    own_key,
    owner_name as geography,
    own_key as area_key,
    1.0::double as area_share
from own_keys
where units is null
union all
select
    own_keys.input_id,
    own_keys.own_key,
    shares.geography,
    shares.area_key,
    shares.unit_share as area_share
from own_keys
inner join {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
    on own_keys.units = shares.units and own_keys.own_key = shares.unit_key
where own_keys.owner_name = shares.geography or own_keys.kind in ('units', 'shapes')
