-- What each areas, parent or units file says, by the file's own key.
with unit_populations as (
    select * rename (unit_key as own_key) from {{ ref('mrp_warehouse', 'int_unit_populations') }}
),

from_tables as (
    select
        table_rows.input_id,
        coalesce(profiles.parent_key, area_keys.area_key) as own_key,
        levels.field_name as variable_name,
        levels.level_name
    from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }} as table_rows
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels using (input_id, pattern_row)
    inner join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles using (input_id, pattern_row)
    left join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    anti join
        {{ ref('mrp_warehouse', 'int_vote_rows') }} as added
        on table_rows.input_id = added.input_id and table_rows.row_number = added.row_number
    where levels.field_role = 'variable'
),

added_up as (
    select
        input_id,
        own_key,
        variable_name,
        coalesce(
            min(level_name) filter (where votes is null and not {{ is_missing_number('level_name') }}),
            {{ exact_sum('votes') }}::varchar
        ) as level_name
    from {{ ref('mrp_warehouse', 'int_vote_rows') }}
    group by input_id, own_key, variable_name
),

land as (
    select
        shapes.input_id,
        inputs.units,
        area_keys.area_key as own_key,
        {{ exact_sum('shapes.square_miles') }} as square_miles
    from {{ ref('mrp_warehouse', 'raw_shapes') }} as shapes
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    group by all
),

from_shapes as (
    select
        land.input_id,
        land.own_key,
        if(land.units is null, 'land_area', 'density') as variable_name,
        if(
            land.units is null,
            land.square_miles,
            unit_populations.population / nullif(land.square_miles, 0)
        )::varchar as level_name
    from land
    left join unit_populations using (units, own_key)
),

-- A party with no row in an area didn't stand there.
from_candidates as (
    select
        votes.input_id,
        votes.own_key,
        parties.variable_name,
        {{ exact_sum('if(votes.variable_name = parties.variable_name, votes.votes, 0)') }}::varchar as level_name
    from {{ ref('mrp_warehouse', 'int_candidate_votes') }} as votes
    inner join {{ study_table('parties') }} as parties using (input_id)
    where parties.variable_name is not null
    group by all
),

combined as (
    select * from from_tables
    union all
    select * from added_up
    union all
    select * from from_shapes
    union all
    select * from from_candidates
    union all
    select * from {{ ref('mrp_warehouse', 'int_acs_covariates') }}
)

select
    combined.input_id,
    combined.own_key,
    combined.variable_name,
    min(combined.level_name) as level_name,
    count(distinct {{ match_key('combined.level_name') }}) as distinct_levels,
    any_value(unit_populations.population) as unit_population
from combined
inner join {{ study_table('inputs') }} as inputs using (input_id)
left join unit_populations on inputs.units = unit_populations.units and combined.own_key = unit_populations.own_key
where combined.own_key is not null
group by combined.input_id, combined.own_key, combined.variable_name
