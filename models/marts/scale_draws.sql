{{ config(materialized='cached_view') }}

select
    question as scale,
    period,
    geography,
    area_id,
    draws,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'area_draws') }}
where kind = 'scale'
