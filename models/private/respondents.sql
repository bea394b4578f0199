{% set listing %}
    with named as (
        select field_role || chr(31) || field_name as pivot_key, field_role, field_name
        from {{ ref('mrp_warehouse', 'int_pattern_levels') }}
        semi join {{ ref('mrp_warehouse', 'int_respondents') }} using (input_id)
        where field_role = 'variable' and field_name <> 'survey'
        union
        select 'answer' || chr(31) || field_name, 'answer', field_name
        from {{ study_table('fields') }}
        where field_role = 'answer'
    )

    select
        pivot_key,
        {{ free_column_name('field_name', ['survey', 'row_number', 'respondent_id', 'poll', 'zip', 'weight', 'frequency']) }},
        'level_name'
    from named
    order by field_role desc, field_name
{% endset %}

with coded as (
    select
        levels.input_id,
        levels.pattern_row as row_number,
        'variable' || chr(31) || levels.field_name as pivot_key,
        spellings.level_name
    from {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
    inner join {{ ref('mrp_warehouse', 'int_levels') }} as spellings
        on levels.field_name = spellings.variable_name and levels.level_key = spellings.level_key
    where levels.field_role = 'variable'
    union all
    select
        input_id,
        row_number,
        'answer' || chr(31) || question as pivot_key,
        answer as level_name
    from {{ ref('mrp_warehouse', 'int_answers') }}
    where left_out_for is null
),

wide as (
    select
        input_id,
        row_number
    {{ pivoted_columns('pivot_key', listing, ref('mrp_warehouse', 'int_respondents')) }}
    from coded
    group by input_id, row_number
)

select
    inputs.owner_name as survey,
    given.row_number,
    given.respondent_id,
    nullif(given.poll, '') as poll,
    given.zip,
    given.weight,
    coalesce(given.frequency, 1) as frequency,
    wide.* exclude (input_id, row_number)
from {{ ref('mrp_warehouse', 'stg_inputs__respondents') }} as given
inner join {{ study_table('inputs') }} as inputs using (input_id)
left join wide using (input_id, row_number)
