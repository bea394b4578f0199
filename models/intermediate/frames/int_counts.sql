with from_files as (
    select
        counts.input_id,
        counts.pattern_row,
        area_keys.area_key as own_key,
        if(inputs.amount_column is null, 1, counts.amount) as amount
    from {{ ref('mrp_warehouse', 'stg_inputs__counts') }} as counts
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    left join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
),

combined as (
    select * from from_files
    union all by name
    select * from {{ ref('mrp_warehouse', 'int_acs_counts') }}
)

select
    inputs.input_id,
    inputs.owner_name as geography,
    inputs.kind,
    shares.area_key,
    profiles.parent_key,
    coalesce(profiles.profile_id, 0) as profile_id,
    {{ exact_sum('greatest(combined.amount, 0) * coalesce(shares.area_share, 1)') }} as population
from combined
inner join {{ study_table('inputs') }} as inputs using (input_id)
left join {{ ref('mrp_warehouse', 'int_area_shares') }} as shares using (input_id, own_key)
left join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles using (input_id, pattern_row)
where
    -- Only a seed of a parent group or of the whole has rows that lie in no area.
    (shares.area_key is not null or (inputs.area_column is null and inputs.census_table is null))
    and (inputs.kind = 'frame' or coalesce(profiles.has_every_level, true))
group by all
