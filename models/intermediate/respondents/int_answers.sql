with coded as (
    select
        cells.input_id,
        cells.pattern_row as row_number,
        recoded.field_role,
        recoded.field_name as question,
        recoded.status,
        recoded.level_name
    from {{ ref('mrp_warehouse', 'stg_inputs__values') }} as cells
    inner join {{ ref('mrp_warehouse', 'int_values_recoded') }} as recoded using (input_id, field_number, raw_value)
    where recoded.field_role in ('answer', 'successes', 'trials')
),

shares as (
    select
        *,
        '(undecided)' as level_name
    from {{ study_table('undecided') }}
),

tallies as (
    select
        input_id,
        row_number,
        question,
        max({{ to_number('level_name') }}) filter (where field_role = 'successes') as successes,
        max({{ to_number('level_name') }}) filter (where field_role = 'trials') as trials
    from coded
    where field_role in ('successes', 'trials')
    group by all
),

answers as (
    select
        coded.input_id,
        coded.row_number,
        coded.question,
        coalesce(undecided.answer, coded.level_name) as answer,
        coalesce(undecided.answer_share, 1) as frequency,
        case
            when coded.status = 'missing' then 'no_answer' when coded.level_name is null then 'other_answer'
        end as left_out_for
    from coded
    left join shares as undecided using (input_id, question, level_name)
    where coded.field_role = 'answer'
    union all
    select
        input_id,
        row_number,
        question,
        unnest(['positive', 'negative']) as answer,
        unnest([coalesce(successes, 0), coalesce(trials - successes, trials, 0)]) as frequency,
        if(successes is null or trials is null, 'no_answer', null) as left_out_for
    from tallies
    union all
    -- A modelled variable is fitted like a question.
    select
        levels.input_id,
        levels.pattern_row as row_number,
        levels.field_name as question,
        spellings.level_name as answer,
        1 as frequency,
        if(levels.level_key is null, 'no_answer', null) as left_out_for
    from {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
    left join {{ ref('mrp_warehouse', 'int_levels') }} as spellings
        on levels.field_name = spellings.variable_name and levels.level_key = spellings.level_key
    where
        levels.field_role = 'variable'
        and levels.field_name in (
            select known.variable_name
            from {{ study_table('modelled_levels') }} as known
        )
),

filtered_out as (
    select distinct
        input_id,
        row_number,
        question
    from {{ ref('mrp_warehouse', 'int_conditions_met') }}
    where not has_passed
),

questions as (
    select
        answers.* exclude (left_out_for),
        if(filtered_out.question is null, answers.left_out_for, 'outside_universe') as left_out_for
    from answers
    left join filtered_out using (input_id, row_number, question)
),

-- The answer to a scale lists the items that were answered: 3 for yes to the third, -3 for no.
scales as (
    select
        questions.input_id,
        questions.row_number,
        items.scale_name as question,
        array_to_string(
            list_sort(
                list(if(questions.answer = 'positive', 1, -1) * items.item_number)
                filter (where questions.left_out_for is null)
            ),
            ' '
        ) as answer,
        1::double as frequency,
        if(bool_or(questions.left_out_for is null), null, min(questions.left_out_for)) as left_out_for
    from questions
    inner join {{ study_table('scale_items') }} as items using (question)
    group by questions.input_id, questions.row_number, items.scale_name
)

select * from questions
union all by name
select * from scales
