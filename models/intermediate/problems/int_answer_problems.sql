with fields as (
    select * from {{ study_table('fields') }}
),

recoded as (
    select * from {{ ref('mrp_warehouse', 'int_values_recoded') }}
),

answers as (
    select
        answers.input_id,
        fields.field_number,
        fields.column_name,
        cells.raw_value,
        sum(respondents.frequency)::bigint as row_count,
        sum(sum(respondents.frequency)) over (partition by answers.input_id, fields.field_number) as everyone
    from {{ ref('mrp_warehouse', 'int_answers') }} as answers
    inner join {{ ref('mrp_warehouse', 'int_respondents') }} as respondents using (input_id, row_number)
    inner join fields on answers.input_id = fields.input_id and answers.question = fields.field_name
    inner join {{ ref('mrp_warehouse', 'stg_inputs__values') }} as cells
        on
            answers.input_id = cells.input_id and answers.row_number = cells.pattern_row
            and fields.field_number = cells.field_number
    where fields.is_audited and coalesce(answers.left_out_for, 'other_answer') = 'other_answer'
    group by answers.input_id, fields.field_number, fields.column_name, cells.raw_value
),

numeric_fields as (
    select * from {{ study_table('rules') }}
    where keeps_value
),

wordings as (
    select
        input_id,
        field_number,
        raw_value,
        level_name,
        status,
        lower(coalesce(value_label, raw_value)) as wording,
        concat_ws(': ', raw_value, value_label) as shown
    from recoded
    where field_role = 'answer'
),

-- "Strongly agree" beside "Agree" was surely meant to count. "Neither agree nor disagree" wasn't.
near_misses as (
    select
        unlisted.input_id,
        unlisted.field_number,
        unlisted.raw_value
    from wordings as unlisted
    inner join wordings as listed using (input_id, field_number)
    where
        unlisted.status = 'left_out' and listed.status = 'matched' and regexp_matches(listed.wording, '\pL{4}')
        and (
            contains(' ' || unlisted.wording || ' ', ' ' || listed.wording || ' ')
            or jaro_winkler_similarity(unlisted.wording, listed.wording) > 0.95
        )
    group by all
    having count(distinct listed.level_name) = 1
    union
    -- So was "5 or more" among numbers.
    select
        input_id,
        field_number,
        raw_value
    from wordings
    semi join numeric_fields using (input_id, field_number)
    where status = 'left_out' and regexp_matches(raw_value, '\d') and {{ to_number('raw_value') }} is null
),

unlisted as (
    select
        answers.*,
        wordings.shown,
        sum(answers.row_count) over by_field / nullif(answers.everyone, 0) as unlisted_share,
        bool_or(near_misses.raw_value is not null) over by_field as has_near_miss
    from answers
    inner join wordings using (input_id, field_number, raw_value)
    left join near_misses using (input_id, field_number, raw_value)
    where wordings.status = 'left_out' and answers.row_count > 0
    window by_field as (partition by answers.input_id, answers.field_number)
),

unlisted_answers as (
    select
        if(unlisted_share > 0.5 or has_near_miss, 'most_answers_are_listed', 'answers_are_listed') as check_name,
        input_id,
        column_name,
        format('''{}'' ({:.0f}%)', shown, 100 * row_count / everyone) as example,
        row_count
    from unlisted
    where unlisted_share > 0.1 or (has_near_miss and unlisted_share > 0.02)
    group by all
),

lists as (
    select
        if(recoded.status = 'mixed_list', 'lists_have_one_answer', 'answers_are_not_lists') as check_name,
        recoded.input_id,
        recoded.column_name,
        format('''{}''', recoded.raw_value) as example,
        recoded.row_count
    from recoded
    inner join fields using (input_id, field_number, column_name)
    where
        recoded.is_read_as_list
        and recoded.row_count > 0
        and (recoded.status = 'mixed_list' or fields.otherwise_level is null)
    group by all
),

non_answers as (
    select
        'numbers_are_answers' as check_name,
        input_id,
        column_name,
        format('''{}: {}''', raw_value, value_label) as example,
        row_count
    from recoded
    semi join numeric_fields using (input_id, field_number)
    where
        status = 'matched' and row_count > 0
        and regexp_matches(value_label, '(?i)\b(do ?n.?t know|dk|refused|skipped|not (asked|sure)|no answer|missing)\b')
    group by all
),

mixed_percentages as (
    select
        'percentages_are_alike' as check_name,
        input_id,
        column_name,
        format(
            '''{}'' and ''{}''',
            min(raw_value) filter (where regexp_full_match(raw_value, '[\d.]+ ?%')),
            min(raw_value) filter (where try_cast(raw_value as double) > 1)
        ) as example
    from recoded
    where status in ('matched', 'kept') and (status = 'kept' or try_cast(level_name as double) is not null)
    group by input_id, field_number, column_name
    having example is not null
),

counted_missing_codes as (
    select
        'missing_codes_are_left_out' as check_name,
        input_id,
        column_name,
        counted_missing_codes as example
    from fields
    where counted_missing_codes is not null
),

unasked_codes as (
    select
        'unasked_codes_are_left_out' as check_name,
        input_id,
        column_name,
        format('''{}''', concat_ws(': ', raw_value, value_label)) as example,
        row_count
    from recoded
    where
        field_role = 'answer' and status = 'otherwise' and row_count > 0
        and regexp_matches(
            coalesce(value_label, raw_value), '(?i)\b(not asked|inapplicable|legitimate skip|not in universe)\b'
        )
    group by all
),

absent_levels as (
    select
        'answer_codes_occur' as check_name,
        filters.input_id,
        filters.variable_name as column_name,
        format(
            '''{}'' (the levels are {})',
            coalesce(filters.code, filters.lowest || ' to ' || filters.highest),
            array_to_string(list_sort(list_distinct(list(profiles.level_name)))[:10], ', ')
        ) as example
    from {{ study_table('level_filters') }} as filters
    inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, variable_name)
    group by filters.input_id, filters.variable_name, filters.code, filters.lowest, filters.highest
    having not coalesce(bool_or({{ level_passes('profiles.level_key', 'filters') }}), false)
),

split_levels as (
    select
        'filters_keep_whole_levels' as check_name,
        input_id,
        filter_name as column_name,
        format('{} ''{}''', variable_name, level_name) as example
    from {{ ref('mrp_warehouse', 'int_kept_levels') }}
    where is_split
    group by all
)

select * from unlisted_answers
{% for problems in [
    'lists', 'non_answers', 'mixed_percentages', 'counted_missing_codes', 'unasked_codes', 'absent_levels',
    'split_levels'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
