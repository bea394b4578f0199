with columns_used as (
    select distinct * exclude (question) from {{ study_table('question_weights') }}
),

given as (
    select
        respondents.input_id,
        respondents.row_number,
        respondents.poll,
        columns_used.weight_number,
        columns_used.column_name,
        respondents.raw_other_weights[columns_used.weight_number] as raw_weight
    from {{ ref('mrp_warehouse', 'stg_inputs__respondents') }} as respondents
    inner join columns_used using (input_id)
)

select
    *,
    {{ to_number('raw_weight') }} as given_weight,
    count(given_weight) over by_poll > 0 as has_weights,
    if(given_weight = 0, 0, given_weight / max(given_weight) over by_poll) as weight
from given
window by_poll as (partition by input_id, poll, weight_number)
