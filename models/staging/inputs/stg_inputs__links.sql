select
    input_id,
    row_number,
    raw_origin,
    raw_area,
    raw_amount,
    {{ zip_key('raw_origin') }} as zip,
    is_repeat,
    {{ to_number('raw_amount') }} as amount,
    {{ to_number('raw_second_amount') }} as second_amount,
    {{ to_number('raw_share') }} as given_share
from {{ ref('mrp_warehouse', 'raw_links') }}
