-- Overlaps are counted in the people of small units that both plans are built from, or else by land.
with plans as (
    select
        geography,
        fitted_geography
    from {{ ref('mrp_warehouse', 'stg_study__geographies') }}
    where fitted_geography is not null
),

areas as (
    select * from {{ ref('mrp_warehouse', 'int_area_populations') }}
),

unit_pieces as (
    select
        shares.geography,
        shares.units,
        shares.unit_key,
        shares.unit_share,
        areas.area_number,
        shares.unit_share * unit_populations.population as population,
        list_sum(list_sort(list(shares.unit_share * unit_populations.population) over by_area)) as area_population
    from {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
    inner join {{ ref('mrp_warehouse', 'int_unit_populations') }} as unit_populations using (units, unit_key)
    inner join areas using (geography, area_key)
    window by_area as (partition by shares.geography, shares.units, areas.area_number)
),

by_units as (
    select
        plans.geography,
        plans.fitted_geography,
        new_pieces.area_number,
        fitted_pieces.area_number as fitted_area_number,
        {{ exact_sum('new_pieces.unit_share * fitted_pieces.population') }} as population,
        any_value(fitted_pieces.area_population) as fitted_population
    from plans
    inner join unit_pieces as new_pieces using (geography)
    inner join unit_pieces as fitted_pieces
        on
            plans.fitted_geography = fitted_pieces.geography
            and new_pieces.units = fitted_pieces.units
            and new_pieces.unit_key = fitted_pieces.unit_key
    group by
        plans.geography, plans.fitted_geography, new_pieces.units, new_pieces.area_number, fitted_pieces.area_number
    qualify new_pieces.units = min(new_pieces.units) over (partition by plans.geography)
),

by_land as (
    select
        plans.geography,
        plans.fitted_geography,
        new_areas.area_number,
        fitted_areas.area_number as fitted_area_number,
        land.land_share * fitted_areas.population as population,
        fitted_areas.population as fitted_population
    from {{ ref('mrp_warehouse', 'shape_plan_overlaps') }} as land
    anti join by_units using (geography)
    inner join plans using (geography)
    inner join areas as new_areas using (geography, area_id)
    inner join areas as fitted_areas
        on plans.fitted_geography = fitted_areas.geography and land.fitted_area_id = fitted_areas.area_id
),

pieces as (
    select * from by_units
    union all
    select * from by_land
)

select
    geography,
    fitted_geography,
    area_number,
    fitted_area_number,
    population / list_sum(list_sort(list(population) over by_area)) as share_of_new,
    population / fitted_population as share_of_fitted
from pieces
where population > 0
window by_area as (partition by geography, area_number)
