select
    input_id,
    row_number,
    raw_id as respondent_id,
    raw_weight,
    raw_count,
    raw_other_weights,
    coalesce({{ match_key('raw_poll') }}, '') as poll,
    {{ zip_key('raw_zip') }} as zip,
    {{ to_number('raw_weight') }} as weight,
    {{ to_number('raw_count') }} as frequency
from {{ ref('mrp_warehouse', 'raw_surveys') }}
where is_kept
