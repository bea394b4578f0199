with scores as (
    select
        election,
        party,
        geography,
        chamber,
        unnest(['efficiency_gap', 'mean_median']) as score,
        unnest([efficiency_gap, mean_median]) as draws
    from {{ ref('mrp_warehouse', 'chamber_draws') }}
    where efficiency_gap is not null
)

select
    * exclude (draws),
    list_avg(draws) as estimate,
    list_aggregate(draws, 'quantile_cont', 0.05) as lower_90,
    list_aggregate(draws, 'quantile_cont', 0.95) as upper_90,
    {{ is_simulated() }} as is_simulated
from scores
order by all
