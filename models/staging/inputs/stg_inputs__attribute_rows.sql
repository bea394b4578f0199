select
    input_id,
    row_number,
    pattern_row,
    raw_area,
    raw_label as area_name,
    raw_amount,
    raw_party,
    raw_candidate,
    raw_contest,
    is_repeat,
    is_total,
    total_description,
    {{ to_number('raw_amount') }} as amount
from {{ ref('mrp_warehouse', 'raw_attributes') }}
