with spellings as (
    select
        recoded.input_id,
        geographies.geography,
        geographies.key_style,
        recoded.level_name as raw_area,
        any_value(recoded.column_name) as column_name,
        sum(recoded.row_count)::bigint as row_count
    from {{ ref('mrp_warehouse', 'int_values_recoded') }} as recoded
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
        on recoded.field_name = geographies.geography
    where recoded.field_role = 'area' and recoded.level_name is not null
    group by all
),

keyed as ({{ with_area_keys('spellings') }}
),

codes as (
    select distinct
        inputs.owner_name as geography,
        area_keys.area_key as coded_key,
        unnest(area_keys.name_keys) as name_key
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join {{ study_table('inputs') }} as inputs using (input_id)
)

select
    keyed.* replace (coalesce(codes.coded_key, keyed.area_key) as area_key),
    areas.area_number
from keyed
left join codes on keyed.geography = codes.geography and keyed.area_key = codes.name_key
left join {{ ref('mrp_warehouse', 'int_areas') }} as areas
    on keyed.geography = areas.geography and coalesce(codes.coded_key, keyed.area_key) = areas.area_key
-- A state joined to a missing district is no report at all.
where not {{ is_missing_mark("regexp_extract(keyed.raw_area, '-([^-]+)$|$', 1)") }} or not contains(keyed.raw_area, '-')
