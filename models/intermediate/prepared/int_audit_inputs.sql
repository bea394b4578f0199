with answers as (
    select * from {{ ref('mrp_warehouse', 'int_answers') }}
    where
        question in (
            select fields.field_name from {{ study_table('fields') }} as fields
            where fields.field_role in ('answer', 'successes')
        )
),

-- A row of cell counts holds both answers, so it has no one value.
tallied as (
    select
        input_id,
        field_name as question
    from {{ study_table('fields') }}
    where field_role = 'successes'
),

coded_rows as (
    select
        input_id,
        pattern_row as row_number,
        field_role,
        field_name,
        level_name
    from {{ ref('mrp_warehouse', 'int_pattern_levels') }}
    where
        field_role = 'variable' and input_id in (
            select surveys.input_id
            from {{ ref('mrp_warehouse', 'int_respondents') }} as surveys
        )
    union all
    select
        answers.input_id,
        answers.row_number,
        'answer' as field_role,
        answers.question as field_name,
        if(answers.left_out_for is null and tallied.question is null, answers.answer, null) as level_name
    from answers
    left join tallied using (input_id, question)
),

-- A list of rows for each level takes a small part of the memory of a level for each row.
levels as (
    select
        * exclude (row_number),
        list(row_number) as row_numbers
    from coded_rows
    group by all
),

zips as (
    select
        addresses.geography,
        addresses.input_id,
        addresses.row_number,
        places.placed_by <> 'zip' as is_unmatched
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }} as addresses
    inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (address_id)
    where places.has_zip and places.placed_by <> 'outside'
)

{{ parts('input_id', {
    'respondents': (ref('mrp_warehouse', 'int_respondents'), 'row_number poll weight'),
    'levels': ('levels', 'field_role field_name level_name row_numbers'),
    'zips': ('zips', 'geography row_number is_unmatched'),
}) }}
