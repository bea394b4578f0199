select
    inputs.owner_name as geography,
    profiles.*
from {{ ref('mrp_warehouse', 'int_profiles') }} as profiles
inner join {{ study_table('inputs') }} as inputs using (input_id)
where inputs.kind in ('frame', 'seed')
