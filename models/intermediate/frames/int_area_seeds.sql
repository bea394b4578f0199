-- Which of the seed's rows start each area off: its own, its parent group's, or all of them.
select
    areas.geography,
    areas.area_number,
    areas.area_key,
    case
        when seeds.area_column is not null or seeds.census_table is not null then areas.area_key
        when geographies.seed_variable is null then ''
        else parents.level_key
    end as seed_key
from {{ ref('mrp_warehouse', 'int_areas') }} as areas
inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies using (geography)
inner join {{ study_table('inputs') }} as seeds
    on areas.geography = seeds.owner_name and seeds.kind = 'seed'
left join {{ ref('mrp_warehouse', 'int_area_attributes') }} as parents
    on
        areas.geography = parents.geography and areas.area_number = parents.area_number
        and geographies.seed_variable = parents.variable_name
