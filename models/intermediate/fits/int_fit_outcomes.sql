with seen as (
    select
        fit_id,
        input_id,
        outcome,
        if(outcome = 'missing_variable', respondents.missing_variable, null) as missing_variable,
        sum(frequency) as respondents,
        -- Someone whose ZIP code lies partly outside the plan is used only by its share inside.
        round(sum(if(outcome = 'used', frequency * (1 - inside_share), 0))) as outside
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as respondents
    group by all
),

left_out as (
    select
        input_id,
        sum(coalesce({{ to_number('raw_count') }}, 1)) as respondents
    from {{ ref('mrp_warehouse', 'raw_surveys') }}
    where not is_kept
    group by all
),

counted as (
    select
        * exclude (respondents, outside),
        respondents - outside as respondents
    from seen
    union all by name
    select
        fit_id,
        input_id,
        'outside_geography' as outcome,
        outside as respondents
    from seen
    where outside > 0
    union all by name
    select
        fits.fit_id,
        left_out.*,
        'outside_universe' as outcome
    from {{ study_table('fits') }} as fits
    cross join left_out
)

select
    fit_id,
    input_id,
    outcome,
    missing_variable,
    sum(respondents) as respondents
from counted
group by all
