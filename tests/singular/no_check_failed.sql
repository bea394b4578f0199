-- A failure here is a fault in this package, since the inputs have passed their checks.
select
    check_name,
    table_name,
    failing_rows
from {{ ref('mrp_warehouse', 'data_quality') }}
qualify status = 'fail' or count(*) over (partition by check_name) > 1
