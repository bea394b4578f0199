with failures as (
    select
        check_name,
        arg_min(severity, list_position(['error', 'warning', 'info'], severity)) as severity,
        -- The design check meets the same respondents and areas again in each fit.
        if(bool_or(input_id is null), max(failing_rows), sum(failing_rows))::bigint as failing_rows
    from {{ ref('mrp_warehouse', 'input_problems') }}
    group by all
),

placements as (
    select
        addresses.geography,
        inputs.owner_name as survey,
        places.placed_by,
        count(*) as respondents,
        count(*) filter (
            where places.placed_by = 'nowhere'
            or (places.placed_by = 'outside' and not inputs.allow_outside)
            or (places.placed_by = 'parent' and places.has_zip)
        ) as misplaced_count,
        sum(count(*)) over (partition by addresses.geography, inputs.owner_name) as everyone
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }} as addresses
    inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (address_id)
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    group by addresses.geography, inputs.owner_name, places.placed_by
)

select
    checks.check_name,
    'sql' as tool,
    checks.table_name,
    if(failures.check_name is null, 'pass', if(checks.severity = 'error', 'fail', 'warn')) as status,
    coalesce(failures.failing_rows, 0) as failing_rows,
    null::double as observed,
    'Looks for ' || checks.problem || '.' as description,
    {{ is_simulated() }} as is_simulated,
    coalesce(failures.severity, checks.severity) as severity
from {{ ref('mrp_warehouse', 'input_checks') }} as checks
left join failures using (check_name)
union all
select
    check_name,
    'great_expectations' as tool,
    table_name,
    if(has_passed, 'pass', if(severity = 'error', 'fail', 'warn')) as status,
    failing_rows,
    observed,
    description,
    {{ is_simulated() }} as is_simulated,
    severity
from {{ ref('mrp_warehouse', 'expectation_results') }}
union all
select
    format('placement: {} in {}: {}', survey, geography, placed_by) as check_name,
    'sql' as tool,
    survey as table_name,
    if(misplaced_count > 0, 'warn', 'pass') as status,
    misplaced_count as failing_rows,
    respondents / everyone as observed,
    'The share of respondents placed this way. It counts those in no area, or with an unmatched ZIP code.'
        as description,
    {{ is_simulated() }} as is_simulated,
    'info' as severity
from placements
union all
select
    'disclosure_control' as check_name,
    'sql' as tool,
    'estimates' as table_name,
    if(fewest_published > 0, 'pass', 'warn') as status,
    0 as failing_rows,
    null::double as observed,
    'Warns if the study sets `disclosure_control: false`, so that these tables may reveal answers.' as description,
    {{ is_simulated() }} as is_simulated,
    'warning' as severity
from {{ study_table('thresholds') }}
{% for checks in ['table_checks', 'consistency_checks'] %}
    union all
    select
        check_name,
        'dbt' as tool,
        table_name,
        if(failing_rows > 0, 'fail', 'pass') as status,
        failing_rows,
        null::double as observed,
        description,
        {{ is_simulated() }} as is_simulated,
        'error' as severity
    from {{ ref('mrp_warehouse', checks) }}
{% endfor %}
order by tool desc, check_name asc
