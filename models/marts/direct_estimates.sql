select
    direct.question,
    direct.geography,
    areas.area_id,
    published.respondents,
    direct.effective_respondents,
    published.direct_estimate,
    direct.lower_90,
    direct.upper_90,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_direct_intervals') }} as direct
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
inner join {{ ref('mrp_warehouse', 'estimates') }} as published using (question, geography, period, area_id)
where direct.is_checked and direct.period = 'all' and published.direct_estimate is not null
order by all
