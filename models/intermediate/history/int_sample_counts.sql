-- Hashing bounds the size. A collision can only make two samples look more alike.
select
    fit_id,
    (xor(place_id, md5_number_lower(answer)) % 509)::integer as cell_bucket,
    (profile_id % 13)::integer as profile_bucket,
    {{ exact_sum('respondents') }} as respondents
from {{ ref('mrp_warehouse', 'int_fit_cells') }}
group by all
