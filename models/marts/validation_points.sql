select
    points.check_name,
    points.question,
    points.geography,
    points.method,
    areas.area_id,
    points.estimate,
    points.truth as actual,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_outside_points') }} as points
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
left join {{ ref('mrp_warehouse', 'estimates') }} as published
    on
        points.question = published.question and points.geography = published.geography
        and areas.area_id = published.area_id and published.period = 'all'
where points.method <> 'direct' or published.direct_estimate is not null
order by all
