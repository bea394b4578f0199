select
    posterior.question as scale,
    posterior.period,
    posterior.geography,
    posterior.area_id,
    areas.area_name,
    posterior.estimate,
    posterior.sd,
    posterior.lower_90,
    posterior.upper_90,
    posterior.population,
    posterior.fit_id,
    posterior.describes,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'area_draws') }} as posterior
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
where posterior.kind = 'scale'
order by all
