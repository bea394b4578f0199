{{ config(materialized='cached_view') }}

-- Warshaw and Rodden's equation 6, with the raw mean's error in the same area and repeat beside it.
with points as (
    select * exclude (loss_deviations) from {{ ref('mrp_warehouse', 'resampled_estimates') }}
    union all by name
    select
        *,
        0 as sample_size,
        0 as repeat
    from {{ ref('mrp_warehouse', 'int_outside_points') }}
),

direct as (
    select * from points
    where method = 'direct'
)

select
    points.*,
    abs(points.estimate - points.truth) as absolute_error,
    if(points.method = 'direct', null, abs(direct.estimate - direct.truth)) as direct_error
from points
left join direct using (check_name, question, geography, sample_size, repeat, area_number)
