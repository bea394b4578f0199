with repeats as (
    select
        check_name,
        question,
        geography,
        method,
        sample_size,
        repeat,
        count(*) as area_count,
        avg(absolute_error) as mean_error,
        avg(absolute_error ** 2) as squared_error,
        avg(noise) as baseline_noise,
        nullif(corr(estimate, truth), 'nan') as correlation,
        avg((absolute_error < direct_error)::integer) as area_wins,
        avg(absolute_error - direct_error) < 0 as is_win,
        avg((truth between lower_90 and upper_90)::integer) as coverage,
        any_value(log_loss) as log_loss,
        coalesce(any_value(brier_score), avg((win_probability - (truth > 0.5)::integer) ** 2)) as brier_score
    from {{ ref('mrp_warehouse', 'int_validation_errors') }}
    group by check_name, question, geography, method, sample_size, repeat
)

select
    check_name,
    question,
    geography,
    method,
    sample_size,
    round(avg(mean_error), 10) as mean_absolute_error,
    round(avg(correlation), 10) as correlation,
    -- The baseline's own sampling variance is taken out of the squared error, and the rest rescaled.
    if(
        avg(baseline_noise) is null,
        null,
        round(avg(mean_error) * sqrt(greatest(1 - avg(baseline_noise) / avg(squared_error), 0)), 10)
    ) as net_error,
    round(avg(area_wins), 10) as beats_direct_by_area,
    avg(is_win::integer) as beats_direct_by_repeat,
    avg(coverage) as coverage_90,
    round(avg(log_loss), 10) as log_loss,
    round(avg(brier_score), 10) as brier_score,
    round(avg(area_count))::integer as area_count,
    count(*) as repeats,
    any_value(shifted.shifted_error) as shifted_error,
    any_value(shifted.shifted_coverage_90) as shifted_coverage_90,
    any_value(shifted.slope) as slope,
    {{ is_simulated() }} as is_simulated
from repeats
left join {{ ref('mrp_warehouse', 'int_shifted_scores') }} as shifted using (check_name, method)
group by check_name, question, geography, method, sample_size
order by all
