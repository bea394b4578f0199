with outcomes as (
    select
        election,
        party,
        geography,
        chamber,
        len(seats) as draw_count,
        unnest(seats) as seat_count
    from {{ ref('mrp_warehouse', 'chamber_draws') }}
    where swing = 0
)

select
    election,
    party,
    geography,
    chamber,
    seat_count as seats,
    count(*) / any_value(draw_count) as probability,
    {{ is_simulated() }} as is_simulated
from outcomes
group by all
order by all
