select
    posterior.question,
    posterior.answer,
    posterior.period,
    posterior.geography,
    areas.area_id,
    areas.area_name,
    posterior.estimate,
    posterior.sd,
    posterior.lower_90,
    posterior.upper_90,
    {{ published_count('direct.respondents', 'fits') }} as respondents,
    if(withheld.fit_id is null, direct.direct_estimate, null) as direct_estimate,
    posterior.population,
    posterior.fit_id,
    posterior.describes,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'area_draws') }} as posterior
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
inner join {{ study_table('fits') }} as fits using (fit_id)
left join {{ ref('mrp_warehouse', 'int_direct_estimates') }} as direct
    on
        posterior.fit_id = direct.fit_id and posterior.geography = fits.geography
        and posterior.period = direct.period and posterior.area_number = direct.area_number
        and posterior.answer = direct.answer
left join {{ ref('mrp_warehouse', 'int_withheld_means') }} as withheld
    on direct.fit_id = withheld.fit_id and direct.period = withheld.period and direct.area_number = withheld.area_number
where posterior.kind <> 'scale'
order by posterior.question, posterior.geography, posterior.period, areas.area_id, posterior.answer
