select
    input_id,
    row_number,
    raw_area,
    raw_label as area_name,
    raw_amount,
    coalesce(raw_table, 'CVAP') as table_id,
    try_cast(raw_line as integer) as line_number,
    {{ to_number('raw_amount') }} as amount
from {{ ref('mrp_warehouse', 'raw_census') }}
