select
    outcomes.fit_id,
    inputs.owner_name as survey,
    concat_ws(': ', outcomes.outcome, outcomes.missing_variable) as outcome,
    round(outcomes.respondents)::bigint as respondents,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_fit_outcomes') }} as outcomes
inner join {{ study_table('inputs') }} as inputs using (input_id)
-- depends_on: {{ ref('mrp_warehouse', 'input_problems') }}
order by all
