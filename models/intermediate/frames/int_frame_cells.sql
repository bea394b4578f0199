select
    counts.geography,
    areas.area_number,
    counts.profile_id,
    counts.population
from {{ ref('mrp_warehouse', 'int_counts') }} as counts
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_key)
where counts.kind = 'frame'
union all
select
    geography,
    area_number,
    profile_id,
    population
from {{ ref('mrp_warehouse', 'raked_cells') }}
where problem is null
