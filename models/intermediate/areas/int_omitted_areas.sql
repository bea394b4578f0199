-- Evidence that a geography is only part of a chamber: areas or people that its files have and its frame lacks.
with geographies as (
    select
        geography,
        chamber_variable is not null as has_chambers,
        coalesce(chamber_variable, parent_variable) as group_variable
    from {{ ref('mrp_warehouse', 'stg_study__geographies') }}
),

study_groups as (
    select
        geographies.geography,
        geographies.has_chambers,
        coalesce(list(distinct attributes.level_key) filter (where attributes.level_key is not null), []) as group_keys
    from geographies
    left join {{ ref('mrp_warehouse', 'int_area_attributes') }} as attributes
        on geographies.geography = attributes.geography and geographies.group_variable = attributes.variable_name
    group by all
),

listed_keys as (
    select
        inputs.owner_name as geography,
        inputs.holds_results,
        area_keys.input_id,
        area_keys.area_key,
        area_keys.raw_area,
        area_keys.state_postal
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.kind = 'areas' and inputs.units is null and area_keys.area_key is not null
),

absent_areas as (
    select
        listed_keys.geography,
        min(listed_keys.raw_area) as omitted_id,
        bool_and(listed_keys.holds_results) as is_only_in_results,
        coalesce(
            min(listed_keys.state_postal) filter (where geographies.group_variable = 'state'),
            min(attributes.level_name) filter (where attributes.variable_name = geographies.group_variable)
        ) as group_name,
        bool_or(attributes.variable_name = 'seats' and {{ to_number('attributes.level_name') }} = 0) as has_no_seat
    from listed_keys
    anti join {{ ref('mrp_warehouse', 'int_areas') }} using (geography, area_key)
    inner join geographies using (geography)
    left join {{ ref('mrp_warehouse', 'int_file_attributes') }} as attributes
        on listed_keys.input_id = attributes.input_id and listed_keys.area_key = attributes.own_key
    group by listed_keys.geography, listed_keys.area_key
),

-- A national file beside a study of one state omits nothing from that state's chamber.
omitted_areas as (
    select
        absent_areas.geography,
        if(study_groups.has_chambers, absent_areas.group_name, null) as chamber,
        absent_areas.omitted_id
    from absent_areas
    inner join study_groups using (geography)
    where
        absent_areas.has_no_seat is not true
        and case
            when len(study_groups.group_keys) > 1 and not study_groups.has_chambers then true
            when absent_areas.group_name is not null
                then list_contains(study_groups.group_keys, {{ match_key('absent_areas.group_name') }})
            else len(study_groups.group_keys) <= if(absent_areas.is_only_in_results, 0, 1)
        end
),

unit_coverage as (
    select
        shares.geography,
        shares.units,
        count(distinct shares.area_key) as area_count,
        sum(shares.unit_share * unit_populations.population) as covered_population,
        (
            select sum(all_units.population) from {{ ref('mrp_warehouse', 'int_unit_populations') }} as all_units
            where all_units.units = shares.units
        ) as total_population
    from {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
    inner join {{ ref('mrp_warehouse', 'int_unit_populations') }} as unit_populations using (units, unit_key)
    group by shares.geography, shares.units
)

select * from omitted_areas
union all
-- The units outside the plan have enough people for half an area.
select
    unit_coverage.geography,
    null as chamber,
    format('{} outside the plan', unit_coverage.units) as omitted_id
from unit_coverage
inner join study_groups using (geography)
where
    unit_coverage.total_population > unit_coverage.covered_population * (1 + 0.5 / unit_coverage.area_count)
    and not (study_groups.has_chambers and len(study_groups.group_keys) > 1)
