select
    respondents.input_id,
    respondents.row_number,
    respondents.poll,
    respondents.zip,
    profiles.profile_id,
    if(inputs.count_column is null, 1, coalesce(respondents.frequency, 0)) as frequency,
    -- Weights are kept relative to their poll's largest. A poll with none at all gets equal ones.
    count(respondents.weight) over by_poll > 0 as has_weights,
    case
        when not has_weights then 1
        when respondents.weight = 0 then 0
        else respondents.weight / max(respondents.weight) over by_poll
    end as weight
from {{ ref('mrp_warehouse', 'stg_inputs__respondents') }} as respondents
inner join {{ study_table('inputs') }} as inputs on respondents.input_id = inputs.input_id
inner join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles
    on respondents.input_id = profiles.input_id and respondents.row_number = profiles.pattern_row
window by_poll as (partition by respondents.input_id, respondents.poll)
