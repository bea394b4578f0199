select
    fits.question,
    fits.geography,
    checks.variable_name as variable,
    checks.level_name as level,
    checks.is_in_model,
    round(checks.respondents)::integer as respondents,
    checks.observed,
    checks.estimate as predicted,
    checks.lower_90,
    checks.upper_90,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'predictive_checks') }} as checks
inner join {{ study_table('fits') }} as fits using (fit_id)
order by all
