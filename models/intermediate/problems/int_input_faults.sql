with offenders as (
    {% for problems in ['file', 'answer', 'area', 'plan', 'result', 'census', 'fit'] %}
        select * from {{ ref('mrp_warehouse', 'int_' ~ problems ~ '_problems') }}
        {{ 'union all by name' if not loop.last }}
    {% endfor %}
),

examples as (
    select
        check_name,
        input_id,
        column_name,
        replace(example, chr(10), '\n') as example,
        sum(coalesce(row_count, 1)) as row_count,
        -- A respondent who is at fault in three geographies is still one row.
        sum(sum(coalesce(row_count, 1))) over (partition by check_name, input_id, column_name, geography) as own_rows
    from offenders
    group by check_name, input_id, column_name, geography, example
),

grouped as (
    select
        check_name,
        input_id,
        column_name,
        max(own_rows)::bigint as failing_rows,
        count(example) as example_count,
        array_to_string(min_by(example, (-row_count, length(example), example), 8), ', ') as examples
    from examples
    group by all
),

-- No advice names a setting that is set already, and a warning that the setting answers is only `info`.
settings as (
    select
        input_id,
        'poll' as setting
    from {{ study_table('inputs') }}
    where has_polls
    union all
    select
        inputs.input_id,
        'keys' as setting
    from {{ study_table('inputs') }} as inputs
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
        on inputs.owner_name = geographies.geography or inputs.kind = 'survey'
    group by all
    having bool_and(geographies.key_style <> 'as_spelled')
    union all
    select distinct
        input_id,
        'us_state' as setting
    from {{ study_table('fields') }}
    where is_us_state
    union all
    select distinct
        input_id,
        'number' as setting
    from {{ study_table('attributes') }}
    where is_number
    union all
    select
        input_id,
        'weight' as setting
    from {{ study_table('inputs') }}
    where names_weights
    union all
    -- US keys leave no doubt about spelling either.
    select
        inputs.input_id,
        'allow_outside' as setting
    from {{ study_table('inputs') }} as inputs
    cross join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
    group by all
    having bool_and(inputs.allow_outside or geographies.key_style <> 'as_spelled')
)

select
    grouped.check_name,
    checks.category,
    if(checks.severity = 'warning' and settings.setting is not null, 'info', checks.severity) as severity,
    grouped.input_id,
    grouped.failing_rows,
    concat(inputs.file_name, ', column ''' || grouped.column_name || '''') as place,
    concat(
        checks.problem,
        ': ' || nullif(grouped.examples, ''),
        if(grouped.example_count > 8, format(' and {:,} more', grouped.example_count - 8), ''),
        if(
            grouped.failing_rows > grouped.example_count and grouped.example_count > 0,
            format(' ({:,} rows)', grouped.failing_rows),
            ''
        ),
        '. ',
        if(
            checks.shows_keys,
            'It has ''' || array_to_string(unmatched.stray_keys, ''', ''') || ''', where others have '''
            || array_to_string(unmatched.absent_keys, ''', ''') || '''. ',
            ''
        ),
        checks.advice,
        if(settings.setting is null, ' ' || checks.setting_advice, '')
    ) as detail
from grouped
inner join {{ study_table('inputs') }} as inputs using (input_id)
left join {{ ref('mrp_warehouse', 'input_checks') }} as checks using (check_name)
left join {{ ref('mrp_warehouse', 'int_unmatched_keys') }} as unmatched using (input_id)
left join settings using (input_id, setting)
