-- Equation 7. An error against a handful of respondents would tell their answers.
select
    errors.check_name,
    errors.question,
    errors.geography,
    errors.method,
    errors.sample_size,
    areas.area_id,
    round(avg(errors.absolute_error), 10) as mean_absolute_error,
    avg((errors.absolute_error < errors.direct_error)::integer) as beats_direct,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_validation_errors') }} as errors
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
inner join {{ study_table('fits') }} as fits using (question, geography)
left join {{ ref('mrp_warehouse', 'int_withheld_means') }} as withheld
    on fits.fit_id = withheld.fit_id and errors.area_number = withheld.area_number and withheld.period = 'all'
cross join {{ study_table('thresholds') }} as thresholds
where errors.behind_truth is not null
group by all
having
    min(errors.behind_truth) >= any_value(thresholds.fewest_published)
    and (errors.method <> 'direct' or sum(errors.sampled) >= any_value(thresholds.fewest_published))
    and count(withheld.fit_id) = 0
order by all
