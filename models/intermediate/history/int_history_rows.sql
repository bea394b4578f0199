with estimates as (
    select
        estimates.* exclude (draws),
        coalesce(questions.kind in ('numeric', 'scale'), false) and estimates.kind = 'question' as has_units
    from {{ ref('mrp_warehouse', 'int_all_draws') }} as estimates
    left join {{ study_table('questions') }} as questions using (question, answer)
),

-- One respondent moves a share by about twice its variance: here, an eighth of a point at most.
steady as (
    select
        *,
        if(has_units, -floor(log10(greatest(sd, 1e-9))), 2)::integer as digits
    from estimates
    where (group_by = 'all' and variable_name is null) or (sd <= 0.025 and not has_units)
)

select
    kind,
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    variable_name as variable,
    level_name as level,
    round(estimate, digits) as estimate,
    round(lower_90, digits) as lower_90,
    round(upper_90, digits) as upper_90,
    {{ is_simulated() }} as is_simulated
from steady
