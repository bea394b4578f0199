-- A geography's areas are those that its frame, or its first margin, counts people in.
with counted as (
    select
        geography,
        area_key,
        bool_or(population <> round(population)) as has_fractions
    from {{ ref('mrp_warehouse', 'int_counts') }}
    where
        area_key is not null
        and input_id in (
            select first(inputs.input_id order by inputs.kind = 'seed', inputs.input_id)
            from {{ study_table('inputs') }} as inputs
            where inputs.kind in ('frame', 'seed', 'margin')
            group by inputs.owner_name
        )
    group by all
),

spellings as (
    select
        inputs.owner_name as geography,
        area_keys.area_key,
        any_value(area_keys.state_postal) as state_postal,
        first(
            if(inputs.kind = 'census', {{ bare_id('area_keys.raw_area') }}, area_keys.raw_area)
            order by
                inputs.kind not in ('frame', 'margin', 'seed') asc, inputs.input_id asc,
                area_keys.row_count desc, area_keys.raw_area asc
        ) as spelling
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.units is null
    group by all
),

labels as (
    select
        input_id,
        raw_area,
        area_name
    from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }}
    union
    select
        input_id,
        raw_area,
        area_name
    from {{ ref('mrp_warehouse', 'stg_inputs__census_lines') }}
),

area_names as (
    select
        inputs.owner_name as geography,
        area_keys.area_key,
        first(labels.area_name order by inputs.kind, inputs.input_id, labels.area_name) as area_name
    from labels
    inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where labels.area_name is not null and inputs.units is null
    group by all
)

select
    counted.geography,
    counted.area_key,
    counted.has_fractions,
    spellings.state_postal,
    if(geographies.publishes_keys, counted.area_key, spellings.spelling) as area_id,
    coalesce(area_names.area_name, area_id) as area_name,
    row_number() over (partition by counted.geography order by counted.area_key)::integer - 1
        as area_number
from counted
inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies using (geography)
inner join spellings using (geography, area_key)
left join area_names using (geography, area_key)
