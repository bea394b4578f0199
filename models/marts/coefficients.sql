with terms as (
    select
        fit_id,
        unnest(coefficients, recursive := true)
    from {{ ref('mrp_warehouse', 'fit_posteriors') }}
)

select
    fit_id,
    term,
    level,
    kind,
    estimate,
    sd,
    lower_90,
    upper_90,
    {{ is_simulated() }} as is_simulated,
    unit_estimate,
    unit_sd,
    unit_lower_90,
    unit_upper_90
from terms
