{{ config(materialized='view') }}

select
    question,
    answer,
    period,
    geography,
    area_id,
    draws,
    {{ is_simulated() }} as is_simulated
from {{ ref('area_draws') }}
where kind <> 'scale'
