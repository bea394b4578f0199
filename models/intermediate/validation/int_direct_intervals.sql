-- Wilson's 90% intervals, on Kish's effective sample size.
with means as (
    select
        direct.*,
        fits.question,
        fits.geography,
        fits.is_checked,
        1.6448536269514722 ** 2 / direct.effective_respondents as z2_over_n,
        sqrt(z2_over_n * direct.direct_estimate * (1 - direct.direct_estimate) + z2_over_n ** 2 / 4) as reach
    from {{ ref('mrp_warehouse', 'int_direct_estimates') }} as direct
    inner join {{ study_table('fits') }} as fits using (fit_id)
    where (fits.is_checked or fits.has_outside_results) and direct.effective_respondents > 0
)

select
    * exclude (z2_over_n, reach),
    greatest((direct_estimate + z2_over_n / 2 - reach) / (1 + z2_over_n), 0) as lower_90,
    least((direct_estimate + z2_over_n / 2 + reach) / (1 + z2_over_n), 1) as upper_90
from means
