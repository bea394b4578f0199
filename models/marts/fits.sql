with totals as (
    select
        fit_id,
        round(sum(respondents))::bigint as respondents
    from {{ ref('mrp_warehouse', 'int_fit_outcomes') }}
    where outcome = 'used'
    group by all
)

select
    fits.fit_id,
    fits.question,
    fits.geography,
    posteriors.engine,
    posteriors.method,
    array_to_string(posteriors.formulas, chr(10)) as formula,
    totals.respondents,
    posteriors.effective_respondents,
    posteriors.draw_count,
    posteriors.seed,
    posteriors.fit_seconds,
    posteriors.approximation_error,
    posteriors.scale_ess,
    posteriors.max_r_hat,
    posteriors.min_ess,
    posteriors.divergences,
    posteriors.note,
    posteriors.reused or {{ is_unchanged('fit_posteriors') }} as reused,
    posteriors.withheld_respondents,
    {{ is_simulated() }} as is_simulated
from {{ study_table('fits') }} as fits
inner join {{ ref('mrp_warehouse', 'fit_posteriors') }} as posteriors using (fit_id)
inner join totals using (fit_id)
order by fits.fit_id
