select * exclude (swing)
from {{ ref('mrp_warehouse', 'seat_swings') }}
where swing = 0
