{{ config(materialized='cached_view') }}

select
    kind,
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    variable_name as variable,
    level_name as level,
    draws,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_group_draws') }}
