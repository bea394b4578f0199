with recursive wanted as (
    select * from {{ study_table('attributes') }}
),

file_attributes as (
    select
        *,
        {{ to_number('level_name') }} as numeric_value
    from {{ ref('mrp_warehouse', 'int_file_attributes') }}
),

-- Over small units, a count is added up, another number is the population-weighted mean, and a
-- category is the one with most people. A mean needs the values of half of the area's people.
pieces as (
    select
        wanted.geography,
        shares.area_key,
        wanted.variable_name,
        wanted.is_count,
        wanted.is_category,
        inputs.units is not null as is_carried,
        file_attributes.level_name,
        file_attributes.numeric_value,
        shares.area_share,
        shares.area_share * coalesce(file_attributes.unit_population, 0) as people,
        sum(people) over (
            partition by wanted.geography, shares.area_key, wanted.variable_name, file_attributes.level_name
        ) as people_with_level
    from wanted
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join file_attributes using (input_id, variable_name)
    inner join {{ ref('mrp_warehouse', 'int_area_shares') }} as shares using (input_id, own_key, geography)
    where wanted.origin = 'table'
),

from_tables as (
    select
        geography,
        area_key,
        variable_name,
        case
            when not is_carried or is_category or count(numeric_value) = 0
                then first(level_name order by people_with_level desc, level_name asc)
            when is_count then {{ exact_sum('numeric_value * area_share') }}::varchar
            when 2 * sum(if(numeric_value is null, people, 0)) > sum(people) then null
            else (
                {{ exact_sum('numeric_value * people') }}
                / nullif({{ exact_sum('if(numeric_value is null, 0, people)') }}, 0)
            )::varchar
        end as level_name,
        1 as distinct_levels,
        count(*) filter (where is_carried and people > 0 and {{ is_missing_number('level_name') }})
            as units_without_value
    from pieces
    group by geography, area_key, variable_name, is_carried, is_category, is_count
),

from_frames as (
    select
        wanted.geography,
        counts.area_key,
        wanted.variable_name,
        if(count(distinct profiles.level_key) = 1, min(profiles.level_name), null) as level_name,
        count(distinct profiles.level_key) as distinct_levels
    from wanted
    inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, variable_name)
    inner join {{ ref('mrp_warehouse', 'int_counts') }} as counts using (input_id, profile_id)
    where wanted.origin = 'frame' and counts.area_key is not null
    group by all
),

from_keys as (
    select
        wanted.geography,
        areas.area_key,
        wanted.variable_name,
        if(wanted.origin = 'us_key', areas.state_postal, areas.area_id) as level_name
    from wanted
    inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography)
    where wanted.origin in ('us_key', 'area_id')
),

own as (
    select * from from_tables
    union all by name
    select * from from_frames
    union all by name
    select * from from_keys
),

-- A district has a state, which has a region, which may have covariates of its own.
inherited as (
    select * from own
    union all
    select
        inherited.geography,
        inherited.area_key,
        wanted.variable_name,
        file_attributes.level_name,
        1 as distinct_levels,
        0 as units_without_value
    from inherited
    inner join wanted
        on inherited.geography = wanted.geography and inherited.variable_name = wanted.via
    inner join file_attributes
        on
            wanted.input_id = file_attributes.input_id
            and wanted.variable_name = file_attributes.variable_name
            and {{ match_key('inherited.level_name') }} = file_attributes.own_key
    where wanted.origin = 'parent'
),

ratios as (
    select
        wanted.geography,
        above.area_key,
        wanted.variable_name,
        (({{ to_number('above.level_name') }}) / nullif({{ to_number('below.level_name') }}, 0))::varchar
            as level_name
    from wanted
    inner join inherited as above on wanted.geography = above.geography and wanted.via = above.variable_name
    inner join inherited as below
        on
            wanted.geography = below.geography
            and wanted.divisor = below.variable_name
            and above.area_key = below.area_key
    where wanted.origin = 'ratio'
)

select * from inherited
union all by name
select * from ratios
