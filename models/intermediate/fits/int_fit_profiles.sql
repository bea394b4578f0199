-- Profiles that differ only in variables that a fit doesn't use share its cells.
with used as (
    select
        fit_id,
        input_id,
        profile_id,
        sum(frequency * inside_share) as respondents
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }}
    where outcome = 'used' and frequency > 0
    group by all
)

select
    used.fit_id,
    used.input_id,
    used.profile_id,
    any_value(used.respondents) as respondents,
    coalesce(
        bit_xor(md5_number_lower(variables.variable_name || chr(31) || profiles.level_key)), 0
    ) as cell_profile_id,
    any_value(profiles.level_name) filter (where profiles.variable_name = fits.period_variable) as period
from used
inner join {{ study_table('fits') }} as fits using (fit_id)
inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, profile_id)
left join {{ study_table('cell_variables') }} as variables using (fit_id, variable_name)
group by used.fit_id, used.input_id, used.profile_id
