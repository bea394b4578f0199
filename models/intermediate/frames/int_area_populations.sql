with totals as (
    select
        geography,
        area_number,
        {{ exact_sum('population') }} as population
    from {{ ref('mrp_warehouse', 'int_frame_cells') }}
    group by all
)

select
    areas.*,
    totals.population,
    parents.level_key as parent_key
from {{ ref('mrp_warehouse', 'int_areas') }} as areas
inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies using (geography)
left join totals using (geography, area_number)
left join {{ ref('mrp_warehouse', 'int_area_attributes') }} as parents
    on
        areas.geography = parents.geography
        and areas.area_number = parents.area_number
        and geographies.parent_variable = parents.variable_name
