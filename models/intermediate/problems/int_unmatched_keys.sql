with inputs as (
    select * from {{ study_table('inputs') }}
),

spelled as (
    select
        area_keys.input_id,
        coalesce(inputs.units, inputs.owner_name) as place_name,
        area_keys.area_key as own_key,
        area_keys.raw_area as spelling
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join inputs using (input_id)
    union all
    select
        input_id,
        geography,
        area_key,
        raw_area
    from {{ ref('mrp_warehouse', 'int_reported_areas') }}
    union all
    select
        levels.input_id,
        levels.field_name,
        levels.level_key,
        levels.level_name
    from {{ ref('mrp_warehouse', 'int_values_recoded') }} as levels
    inner join inputs using (input_id)
    where levels.field_role = 'key' and inputs.kind = 'parent'
),

expected as (
    select
        geography as place_name,
        area_key as own_key,
        area_id as spelling
    from {{ ref('mrp_warehouse', 'int_areas') }}
    union all
    select distinct
        units,
        unit_key,
        unit_key as spelling
    from {{ ref('mrp_warehouse', 'int_unit_shares') }}
    union all
    select distinct
        attributes.variable_name,
        attributes.level_key,
        attributes.raw_value
    from {{ ref('mrp_warehouse', 'int_area_attributes') }} as attributes
    semi join inputs on attributes.variable_name = inputs.owner_name and inputs.kind = 'parent'
),

strays as (
    select
        spelled.input_id,
        spelled.place_name,
        min(spelled.spelling, 4) as stray_keys
    from spelled
    anti join expected using (place_name, own_key)
    where spelled.own_key is not null
    group by all
)

select
    strays.input_id,
    strays.stray_keys,
    min(expected.spelling, 4) as absent_keys
from strays
inner join expected using (place_name)
anti join
    spelled
    on
        strays.input_id = spelled.input_id
        and expected.place_name = spelled.place_name
        and expected.own_key = spelled.own_key
group by strays.input_id, strays.place_name, strays.stray_keys
qualify row_number() over (partition by strays.input_id order by strays.place_name) = 1
