select
    check_name,
    question,
    geography,
    method,
    sample_size,
    case
        when sampled = 0 then 0
        when sampled < 5 then 1
        when sampled < 10 then 5
        when sampled < 25 then 10
        when sampled < 100 then 25
        else 100
    end as fewest_respondents,
    count(*) as estimate_count,
    round(avg(absolute_error), 10) as mean_absolute_error,
    avg((absolute_error < direct_error)::integer) as beats_direct,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_validation_errors') }}
where sample_size > 0 and sampled is not null
group by all
having
    count(*) >= (
        select thresholds.fewest_published
        from {{ study_table('thresholds') }} as thresholds
    )
order by all
