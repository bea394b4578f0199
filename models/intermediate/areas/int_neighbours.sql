with geographies as (
    select * from {{ ref('mrp_warehouse', 'stg_study__geographies') }}
),

-- A file of pairs has two rows here for each of its own, one for each side.
listed as (
    select
        areas.geography,
        links.row_number::varchar as meeting,
        areas.area_number
    from {{ ref('mrp_warehouse', 'stg_inputs__links') }} as links
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas
        on inputs.owner_name = areas.geography and area_keys.area_key = areas.area_key
    where inputs.kind = 'neighbours'
),

meetings as (
    select * from listed
    union all
    select
        zip_areas.geography,
        zip_areas.zip as meeting,
        zip_areas.area_number
    from {{ ref('mrp_warehouse', 'int_zip_areas') }} as zip_areas
    inner join geographies using (geography)
    where geographies.neighbours_from = 'zips'
),

pairs as (
    select
        one.geography,
        one.area_number,
        other.area_number as neighbour_number
    from meetings as one
    inner join meetings as other using (geography, meeting)
    union
    select
        areas.geography,
        areas.area_number,
        others.area_number as neighbour_number
    from {{ ref('mrp_warehouse', 'shape_neighbours') }} as touching
    inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_id)
    inner join {{ ref('mrp_warehouse', 'int_areas') }} as others
        on touching.geography = others.geography and touching.neighbour_id = others.area_id
)

select * from pairs
where area_number <> neighbour_number
