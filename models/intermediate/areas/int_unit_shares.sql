with area_keys as (
    select * from {{ ref('mrp_warehouse', 'int_area_keys') }}
),

assigned as (
    select distinct
        inputs.owner_name as geography,
        inputs.assigns as units,
        {{ place_key('links.raw_origin') }} as unit_key,
        area_keys.area_key,
        1.0::double as unit_share
    from {{ ref('mrp_warehouse', 'stg_inputs__links') }} as links
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join area_keys using (input_id, raw_area)
    where inputs.kind = 'assignment' and not regexp_full_match(upper(links.raw_area), 'ZZ+')
),

overlapping as (
    select
        pieces.geography,
        pieces.units,
        {{ place_key('pieces.raw_unit') }} as unit_key,
        area_keys.area_key,
        {{ exact_sum('pieces.unit_share') }} as unit_share
    from {{ ref('mrp_warehouse', 'shape_overlaps') }} as pieces
    inner join area_keys using (input_id, raw_area)
    where pieces.raw_unit is not null
    group by all
),

by_land as (
    select * from assigned
    where area_key is not null
    union all
    select * from overlapping
    where area_key is not null
),

by_people as (
    select
        finer.geography,
        finer.units,
        finer.unit_key,
        by_land.area_key,
        {{ exact_sum('finer.people_share * by_land.unit_share') }} as unit_share
    from {{ ref('mrp_warehouse', 'int_finer_units') }} as finer
    inner join by_land
        on
            finer.geography = by_land.geography
            and finer.finer_units = by_land.units
            and finer.finer_key = by_land.unit_key
    group by all
)

select * from by_people
where unit_share > 0
union all
select by_land.* from by_land
anti join {{ ref('mrp_warehouse', 'int_finer_units') }} using (geography, units, unit_key)
