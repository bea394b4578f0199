select
    input_id,
    row_number,
    pattern_row,
    raw_area,
    raw_amount,
    total_description,
    {{ to_number('raw_amount') }} as amount
from {{ ref('mrp_warehouse', 'raw_counts') }}
