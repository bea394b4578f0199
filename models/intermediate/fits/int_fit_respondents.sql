with fits as (
    select * from {{ study_table('fits') }}
),

-- A poll that has none of a question's own weights keeps the survey's.
own_weights as (
    select
        questions.question,
        weights.input_id,
        weights.row_number,
        weights.weight
    from {{ study_table('question_weights') }} as questions
    inner join {{ ref('mrp_warehouse', 'int_question_weights') }} as weights using (input_id, weight_number)
    where weights.has_weights
),

polls as (
    select distinct
        input_id,
        poll,
        profile_id
    from {{ ref('mrp_warehouse', 'int_respondents') }}
),

poll_profiles as (
    select
        polls.poll,
        profiles.*,
        count(profiles.level_key) over (partition by profiles.input_id, polls.poll, profiles.variable_name) > 0
            as is_asked
    from polls
    inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, profile_id)
),

-- A blank column is like an absent one: the poll's respondents get the level `(unknown)`.
incomplete_profiles as (
    select
        variables.fit_id,
        profiles.input_id,
        profiles.poll,
        profiles.profile_id,
        min(profiles.variable_name) as missing_variable
    from {{ study_table('cell_variables') }} as variables
    inner join poll_profiles as profiles using (variable_name)
    where
        variables.is_required and profiles.level_key is null
        and (profiles.is_asked or not variables.is_optional_by_poll)
    group by all
)

select
    fits.fit_id,
    respondents.input_id,
    respondents.row_number,
    respondents.poll,
    respondents.profile_id,
    places.place_id,
    places.inside_share,
    answers.answer,
    incomplete_profiles.missing_variable,
    respondents.frequency * coalesce(answers.frequency, 1) as frequency,
    case
        when not fits.is_weighted then 1
        when own_weights.row_number is not null then own_weights.weight
        else respondents.weight
    end as fit_weight,
    case
        when answers.question is null then 'not_asked'
        when answers.left_out_for is not null then answers.left_out_for
        when places.placed_by = 'outside' then 'outside_geography'
        when places.placed_by = 'nowhere' then 'missing_place'
        when incomplete_profiles.missing_variable is not null then 'missing_variable'
        when fit_weight is null then 'missing_weight'
        when fit_weight <= 0 then 'zero_weight'
        else 'used'
    end as outcome
from fits
inner join {{ ref('mrp_warehouse', 'int_respondent_addresses') }} using (geography)
inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (address_id)
inner join {{ ref('mrp_warehouse', 'int_respondents') }} as respondents using (input_id, row_number)
left join {{ ref('mrp_warehouse', 'int_answers') }} as answers using (input_id, row_number, question)
left join own_weights using (input_id, row_number, question)
left join incomplete_profiles using (fit_id, input_id, poll, profile_id)
