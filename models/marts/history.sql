select
    build_id,
    started_at,
    kind,
    question,
    answer,
    period,
    geography,
    group_by,
    group_id,
    variable,
    level,
    estimate,
    lower_90,
    upper_90,
    is_simulated
from {{ ref('mrp_warehouse', 'history_log') }}
where fit_id is null
