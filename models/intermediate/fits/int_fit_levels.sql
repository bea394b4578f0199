select
    fit_profiles.fit_id,
    fit_profiles.input_id,
    profiles.variable_name,
    variables.geography,
    variables.origin,
    variables.is_numeric,
    profiles.level_key,
    profiles.level_name,
    sum(fit_profiles.respondents) as respondents
from {{ ref('mrp_warehouse', 'int_fit_profiles') }} as fit_profiles
inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, profile_id)
left join {{ ref('mrp_warehouse', 'int_fit_variables') }} as variables
    on
        fit_profiles.fit_id = variables.fit_id and profiles.variable_name = variables.variable_name
        and variables.origin in ('cell', 'survey')
group by all
