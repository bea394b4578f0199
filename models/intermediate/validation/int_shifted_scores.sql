{#-
A poll is not a ballot, so each method's estimates get the one logit shift that gives the known
total, found by halving its range. What is left is the error in the map.
-#}
{% set logit = 'ln(least(greatest({0}, 0.005), 0.995) / (1 - least(greatest({0}, 0.005), 0.995)))' %}

with recursive points as (
    select
        check_name,
        method,
        truth,
        weight,
        {{ logit.format('estimate') }} as estimated_logit,
        {{ logit.format('truth') }} as true_logit,
        if(lower_90 is null, null, {{ logit.format('lower_90') }}) as lower_logit,
        if(upper_90 is null, null, {{ logit.format('upper_90') }}) as upper_logit
    from {{ ref('mrp_warehouse', 'int_outside_points') }}
),

shifts as (
    select distinct
        check_name,
        method,
        0::double as shift,
        8::double as step
    from points
    union all
    select
        shifts.check_name,
        shifts.method,
        shifts.shift + shifts.step
        * sign(sum(points.weight * (points.truth - 1 / (1 + exp(-points.estimated_logit - shifts.shift))))) as shift,
        shifts.step / 2 as step
    from shifts
    inner join points using (check_name, method)
    where shifts.step > 1e-6
    group by shifts.check_name, shifts.method, shifts.shift, shifts.step
)

select
    points.check_name,
    points.method,
    round(avg(abs(1 / (1 + exp(-points.estimated_logit - shifts.shift)) - points.truth)), 6) as shifted_error,
    avg((points.true_logit - shifts.shift between points.lower_logit and points.upper_logit)::integer)
        as shifted_coverage_90,
    round(nullif(regr_slope(points.true_logit, points.estimated_logit), 'nan'), 10) as slope
from points
inner join shifts using (check_name, method)
where shifts.step <= 1e-6
group by points.check_name, points.method
