with problems as (
    select
        *,
        check_name as kind
    from {{ ref('mrp_warehouse', 'int_input_faults') }}
    union all by name
    select
        designs.* exclude (severity),
        if(designs.severity = 'error', 'error', checks.severity) as severity,
        'levels' as category,
        -- The wording, less the names and numbers that it quotes.
        left(regexp_replace(designs.detail, '''[^'']*''|\d', '', 'g'), 30) as kind
    from {{ ref('mrp_warehouse', 'design_problems') }} as designs
    left join {{ ref('mrp_warehouse', 'input_checks') }} as checks using (check_name)
    union all by name
    select
        check_name,
        'distributions' as category,
        severity,
        input_id,
        failing_rows,
        place,
        detail,
        description as kind
    from {{ ref('mrp_warehouse', 'expectation_results') }}
    where not has_passed
)

select
    *,
    concat_ws(': ', place, detail) as message
from problems
