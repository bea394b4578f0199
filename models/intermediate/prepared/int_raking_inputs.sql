with counts as (
    select
        *,
        coalesce(area_key, parent_key, '') as seed_key
    from {{ ref('mrp_warehouse', 'int_counts') }}
    where kind <> 'frame'
),

profiles as (
    select
        inputs.owner_name as geography,
        profiles.*
    from {{ ref('mrp_warehouse', 'int_profiles') }} as profiles
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.kind in ('seed', 'margin')
)

{{ parts('geography', {
    'counts': ('counts', 'input_id area_key seed_key profile_id population'),
    'profiles': ('profiles', 'input_id profile_id variable_name level_key'),
    'areas': (ref('mrp_warehouse', 'int_area_seeds'), 'area_number area_key seed_key'),
}) }}
