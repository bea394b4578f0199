with inputs as (
    select * from {{ study_table('inputs') }}
),

recoded as (
    select * from {{ ref('mrp_warehouse', 'int_values_recoded') }}
),

respondents as (
    select * from {{ ref('mrp_warehouse', 'stg_inputs__respondents') }}
),

amounts as (
    {% for source in ['counts', 'attribute_rows', 'links'] %}
        select
            input_id,
            row_number,
            raw_amount,
            amount,
            false as may_be_missing
        from {{ ref('mrp_warehouse', 'stg_inputs__' ~ source) }}
        union all
    {% endfor %}
    select
        input_id,
        row_number,
        raw_amount,
        amount,
        true as may_be_missing
    from {{ ref('mrp_warehouse', 'stg_inputs__census_lines') }}
    union all
    select
        input_id,
        row_number,
        raw_weight,
        weight,
        true as may_be_missing
    from respondents
),

bad_amounts as (
    select
        'amounts_are_numbers' as check_name,
        amounts.input_id,
        inputs.amount_column as column_name,
        format('''{}'' in row {}', coalesce(amounts.raw_amount, ''), amounts.row_number) as example
    from amounts
    inner join inputs using (input_id)
    where
        (amounts.amount is null or amounts.amount < 0 or amounts.amount in (9999999, 99999999, 999999999))
        and (inputs.amount_column is not null or inputs.kind = 'census')
        and not (amounts.may_be_missing and {{ is_missing_number('amounts.raw_amount') }})
    union all
    select
        'amounts_are_numbers' as check_name,
        respondents.input_id,
        inputs.count_column as column_name,
        format('''{}'' in row {}', coalesce(respondents.raw_count, ''), respondents.row_number) as example
    from respondents
    inner join inputs using (input_id)
    where inputs.count_column is not null and (respondents.frequency is null or respondents.frequency < 0)
    union all
    select
        'amounts_are_numbers' as check_name,
        input_id,
        column_name,
        format('''{}'' in row {}', raw_value, first_row) as example
    from recoded
    where field_role in ('successes', 'trials') and status = 'kept' and coalesce({{ to_number('raw_value') }}, -1) < 0
    union all
    select
        'amounts_are_numbers' as check_name,
        input_id,
        column_name,
        format('''{}'' in row {}', raw_weight, row_number) as example
    from {{ ref('mrp_warehouse', 'int_question_weights') }}
    where coalesce(given_weight, -1) < 0 and not {{ is_missing_number('raw_weight') }}
),

too_many_successes as (
    select
        'successes_are_within_trials' as check_name,
        answers.input_id,
        format('row {} for ''{}''', respondents.row_number, answers.question) as example
    from {{ ref('mrp_warehouse', 'int_answers') }} as answers
    inner join respondents using (input_id, row_number)
    where answers.frequency < 0
),

repeated_ids as (
    select
        'respondent_ids_are_unique' as check_name,
        respondents.input_id,
        inputs.id_column as column_name,
        format('''{}'' in rows {}', respondents.respondent_id, list_sort(list(respondents.row_number))[:5]) as example,
        count(*) as row_count
    from respondents
    inner join inputs using (input_id)
    where respondents.respondent_id is not null
    group by respondents.input_id, inputs.id_column, respondents.poll, respondents.respondent_id
    having count(*) > 1
),

-- An unlisted code is an error unless an earlier rule for the variable has given the row its level.
unknown_codes as (
    select
        if(recoded.status = 'error', 'codes_are_listed', 'states_are_known') as check_name,
        recoded.input_id,
        recoded.column_name,
        format('''{}''', concat_ws(': ', recoded.raw_value, recoded.value_label)) as example,
        cells.pattern_rows as row_count
    from recoded
    inner join {{ ref('mrp_warehouse', 'stg_inputs__values') }} as cells using (input_id, field_number, raw_value)
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
        using (input_id, pattern_row, field_role, field_name)
    where
        recoded.status in ('error', 'not_a_state')
        and (levels.level_key is null or (recoded.status = 'error' and levels.field_number > recoded.field_number))
),

merged_levels as (
    select
        'level_codes_are_distinct' as check_name,
        recoded.input_id,
        recoded.column_name,
        array_to_string(list_sort(list(distinct format('''{}''', recoded.level_name))), ' and ') as example
    from recoded
    inner join {{ study_table('fields') }} as fields using (input_id, field_number)
    inner join inputs using (input_id)
    where fields.is_category and inputs.kind <> 'survey' and regexp_full_match(recoded.level_name, '\d+')
    group by recoded.input_id, recoded.field_number, recoded.column_name, recoded.level_key
    having count(distinct recoded.level_name) > 1
),

used_rules as (
    select distinct
        input_id,
        field_number,
        unnest(rule_numbers) as rule_number
    from recoded
),

commonest_values as (
    select
        input_id,
        field_number,
        array_to_string(list(concat_ws(': ', raw_value, value_label) order by row_count desc)[:10], ', ') as found
    from recoded
    where raw_value <> ''
    group by all
),

absent_codes as (
    select
        'answer_codes_occur' as check_name,
        rules.input_id,
        fields.column_name,
        format(
            '''{}'' (the column has {})',
            coalesce(rules.code, rules.lowest || ' to ' || rules.highest),
            coalesce(commonest_values.found, 'only blanks')
        ) as example
    from {{ study_table('rules') }} as rules
    anti join used_rules using (input_id, field_number, rule_number)
    inner join {{ study_table('fields') }} as fields using (input_id, field_number)
    left join commonest_values using (input_id, field_number)
    where rules.must_occur
),

incomplete_patterns as (
    select
        case
            when levels.uncoarsened_level is not null then 'coarse_levels_cover'
            when inputs.kind = 'seed' and inputs.area_column is null then 'seed_rows_are_complete'
            else 'frame_levels_are_given'
        end as check_name,
        levels.input_id,
        levels.field_name as column_name,
        coalesce('''' || levels.uncoarsened_level || '''', 'row ' || counts.row_number) as example
    from {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
    inner join inputs using (input_id)
    left join {{ ref('mrp_warehouse', 'stg_inputs__counts') }} as counts using (input_id, pattern_row)
    where
        levels.level_key is null
        and (inputs.kind in ('frame', 'seed', 'margin') or levels.uncoarsened_level is not null)
),

past_vote_counts as (
    select
        respondents.input_id,
        respondents.poll,
        levels.field_name,
        sum(respondents.frequency) as total_count,
        sum(if(levels.level_key is null, respondents.frequency, 0)) as blank_count,
        sum(if(levels.level_key = {{ match_key('modelled.level_name') }}, respondents.frequency, 0)) as non_voter_count
    from {{ study_table('modelled_levels') }} as modelled
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels on modelled.variable_name = levels.field_name
    inner join {{ ref('mrp_warehouse', 'int_respondents') }} as respondents
        on levels.input_id = respondents.input_id and levels.pattern_row = respondents.row_number
    where modelled.is_non_voters and levels.field_role = 'variable'
    group by all
),

-- A poll that asks only voters for their choice leaves its non-voters blank. One that never asked is all blank.
blank_non_voters as (
    select
        'non_voters_are_coded' as check_name,
        input_id,
        field_name as column_name,
        format(
            '{:.0f}% blank and {:.1f}% non-voters{}',
            100 * blank_count / total_count,
            100 * non_voter_count / total_count,
            if(poll = '', '', format(' in poll ''{}''', poll))
        ) as example
    from past_vote_counts
    where
        blank_count between 0.1 * total_count and 0.95 * total_count
        and non_voter_count < 0.03 * (total_count - blank_count)
),

unweighted_polls as (
    select
        if(
            inputs.names_weights and weighted.input_id not in (
                select others.input_id from {{ ref('mrp_warehouse', 'int_respondents') }} as others
                where others.has_weights
            ),
            'surveys_have_weights',
            'polls_have_weights'
        ) as check_name,
        weighted.input_id,
        inputs.amount_column as column_name,
        format('''{}''', coalesce(nullif(weighted.poll, ''), inputs.owner_name)) as example,
        count(*) as row_count
    from {{ ref('mrp_warehouse', 'int_respondents') }} as weighted
    inner join inputs using (input_id)
    where not weighted.has_weights and (inputs.amount_column is not null or inputs.expects_weights)
    group by all
)

select * from bad_amounts
{% for problems in [
    'too_many_successes', 'repeated_ids', 'unknown_codes', 'merged_levels', 'absent_codes',
    'incomplete_patterns', 'blank_non_voters', 'unweighted_polls'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
