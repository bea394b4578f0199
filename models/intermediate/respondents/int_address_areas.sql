{#-
A reported area wins. Otherwise a respondent is in each of the ZIP's areas in their own state, in
proportion to its population there, which may lie partly outside the plan. Failing that they are
somewhere in the state: they take its mean covariates and no area effect.
An address with no area here is outside the geography.
-#}
with addresses as (
    select distinct * exclude (input_id, row_number)
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }}
),

areas as (
    select * from {{ ref('mrp_warehouse', 'int_area_populations') }}
    where population > 0
),

make_up as (
    select
        cells.geography,
        cells.area_number,
        profiles.level_key as refining_level,
        {{ exact_sum('cells.population') }} / any_value(areas.population) as level_share
    from {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
    inner join {{ ref('mrp_warehouse', 'int_frame_profiles') }} as profiles
        on geographies.geography = profiles.geography and geographies.crosswalk_variable = profiles.variable_name
    inner join {{ ref('mrp_warehouse', 'int_frame_cells') }} as cells
        on profiles.geography = cells.geography and profiles.profile_id = cells.profile_id
    inner join areas on cells.geography = areas.geography and cells.area_number = areas.area_number
    group by all
),

zip_pieces as (
    select
        addresses.address_id,
        zip_areas.area_number,
        geographies.crosswalk_rule,
        zip_areas.weight * greatest(coalesce(make_up.level_share, 1), 1e-6) as weight,
        round(
            sum(zip_areas.weight) filter (where zip_areas.area_number is not null) over by_address
            / sum(zip_areas.weight) over by_address,
            6
        ) as inside_share
    from addresses
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies using (geography)
    inner join {{ ref('mrp_warehouse', 'int_zip_areas') }} as zip_areas using (geography, zip)
    left join make_up using (geography, area_number, refining_level)
    where
        addresses.parent_key is null or addresses.parent_key = zip_areas.parent_key
        or (zip_areas.area_number is null and zip_areas.parent_key is null)
    window by_address as (partition by addresses.address_id)
),

by_zip as (
    select
        address_id,
        area_number,
        weight,
        if(crosswalk_rule = 'probability', inside_share, (inside_share >= 0.5)::integer) as inside_share
    from zip_pieces
    where area_number is not null
    qualify
        crosswalk_rule = 'probability'
        or row_number() over (partition by address_id order by weight desc, area_number asc) = 1
),

zips_outside as (
    select
        geography,
        zip
    from {{ ref('mrp_warehouse', 'int_zip_areas') }}
    group by all
    having count(area_number) = 0
),

by_parent as (
    select
        addresses.address_id,
        areas.area_number,
        areas.population as weight,
        1 as inside_share
    from addresses
    anti join by_zip using (address_id)
    anti join zips_outside using (geography, zip)
    inner join areas using (geography, parent_key)
),

candidates as (
    select
        address_id,
        reported_area as area_number,
        1 as weight,
        1 as inside_share,
        'reported' as placed_by
    from addresses
    where reported_area is not null
    union all
    select
        *,
        'zip' as placed_by
    from by_zip
    where inside_share > 0
    union all
    select
        *,
        'parent' as placed_by
    from by_parent
)

select
    address_id,
    placed_by,
    inside_share,
    area_number,
    round(weight / sum(weight) over by_address, 9) as area_share,
    placed_by <> 'parent' or count(*) over by_address = 1 as is_in_area
from candidates
window
    by_address as (
        partition by address_id order by area_number rows between unbounded preceding and unbounded following
    )
