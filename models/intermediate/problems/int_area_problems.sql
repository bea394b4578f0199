with inputs as (
    select * from {{ study_table('inputs') }}
),

areas as (
    select * from {{ ref('mrp_warehouse', 'int_area_populations') }}
),

area_keys as (
    select
        area_keys.*,
        inputs.kind,
        inputs.units,
        inputs.owner_name as geography,
        inputs.area_column as column_name
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join inputs using (input_id)
    union all by name
    select
        *,
        'survey' as kind
    from {{ ref('mrp_warehouse', 'int_reported_areas') }}
),

frames as (
    select
        owner_name as geography,
        first(input_id order by kind = 'seed', input_id) as input_id
    from inputs
    where kind in ('frame', 'seed', 'margin')
    group by all
),

states_with_several_seats as (
    select distinct
        geography,
        state_postal
    from areas
    where area_key <> state_postal || '-01'
),

-- Tables of covariates often hold other places too, such as a state's own row. They do no harm.
bad_keys as (
    select
        case
            when area_keys.status = 'at_large' then 'at_large_states_have_one_seat'
            when
                area_keys.status = 'unreadable'
                and (
                    area_keys.kind not in ('areas', 'census')
                    or regexp_matches(area_keys.raw_area, '(?i)district \w|\w district,|ward \d')
                    and area_keys.raw_area not ilike '%District of Columbia'
                )
                then 'districts_are_readable'
            else 'rows_are_districts'
        end as check_name,
        area_keys.input_id,
        area_keys.column_name,
        format('''{}''', area_keys.raw_area) as example,
        area_keys.row_count
    from area_keys
    left join states_with_several_seats as several using (geography, state_postal)
    where
        area_keys.status in ('unreadable', 'not_a_district')
        or (area_keys.status = 'at_large' and several.geography is not null)
),

blank_keys as (
    {% for source in ['counts', 'links'] %}
        select
            'areas_are_given' as check_name,
            keyed_rows.input_id,
            inputs.area_column as column_name,
            'row ' || keyed_rows.row_number as example
        from {{ ref('mrp_warehouse', 'stg_inputs__' ~ source) }} as keyed_rows
        inner join inputs using (input_id)
        where
            keyed_rows.raw_area is null and inputs.area_column is not null and keyed_rows.amount is distinct from 0
            and inputs.kind <> 'assignment'
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

spelled_twice as (
    select * from area_keys
    where kind in ('frame', 'margin') and key_style = 'as_spelled'
    qualify count(*) over (partition by input_id, area_key) > 1
),

-- Two spellings of one key are two areas if they differ in their zeros, or if both have some cell.
spelled_cells as (
    select
        area_keys.input_id,
        area_keys.column_name,
        area_keys.area_key,
        area_keys.raw_area,
        count(distinct area_keys.raw_area)
            over (partition by area_keys.input_id, area_keys.area_key, profiles.profile_id) as spellings
    from spelled_twice as area_keys
    inner join {{ ref('mrp_warehouse', 'stg_inputs__counts') }} using (input_id, raw_area)
    left join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles using (input_id, pattern_row)
),

merged_keys as (
    select
        'area_ids_are_distinct' as check_name,
        input_id,
        column_name,
        array_to_string(list_sort(list(distinct format('''{}''', raw_area))), ' and ') as example
    from spelled_cells
    group by input_id, column_name, area_key
    having max(spellings) > 1 or regexp_full_match(area_key, '\d+')
),

-- A file of results for several levels may number its states 01 and its districts 001.
merged_result_keys as (
    select
        'area_ids_are_distinct' as check_name,
        area_keys.input_id,
        area_keys.column_name,
        array_to_string(list_sort(list(format('''{}''', area_keys.raw_area))), ' and ') as example
    from area_keys
    inner join inputs using (input_id)
    where inputs.holds_results and area_keys.key_style = 'as_spelled' and regexp_full_match(area_keys.raw_area, '\d+')
    group by area_keys.input_id, area_keys.column_name, area_keys.area_key
    having count(*) > 1
),

empty_areas as (
    select
        'areas_have_population' as check_name,
        frames.input_id,
        format('''{}''', areas.area_id) as example
    from areas
    inner join frames using (geography)
    where areas.population = 0
    union all
    select
        'frames_have_areas' as check_name,
        frames.input_id,
        format('''{}''', frames.geography) as example
    from frames
    anti join areas using (geography)
),

unraked_areas as (
    select
        'margins_can_be_met' as check_name,
        raked.input_id,
        format('''{}'' ({})', areas.area_id, raked.problem) as example
    from {{ ref('mrp_warehouse', 'raked_cells') }} as raked
    inner join areas using (geography, area_number)
    where raked.problem is not null
),

conflicts as (
    select
        'areas_have_one_value' as check_name,
        input_id,
        variable_name as column_name,
        format('''{}''', own_key) as example
    from {{ ref('mrp_warehouse', 'int_file_attributes') }}
    where distinct_levels > 1
    union all
    select
        'areas_have_one_value' as check_name,
        input_id,
        table_id as column_name,
        format('''{}''', own_key) as example
    from {{ ref('mrp_warehouse', 'int_acs_lines') }}
    where distinct_amounts > 1
    union all
    select
        'units_have_one_district' as check_name,
        inputs.input_id,
        inputs.origin_column as column_name,
        format('''{}''', shares.unit_key) as example
    from {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
    inner join inputs on shares.geography = inputs.owner_name and shares.units = inputs.assigns
    group by all
    having count(*) > 1
),

attributes as (
    select
        *,
        count(coalesce(numeric_value::varchar, level_name)) over (partition by geography, variable_name)
        > 0 as has_values
    from {{ ref('mrp_warehouse', 'int_area_attributes') }}
),

bad_attributes as (
    select
        case
            when attributes.is_required and attributes.distinct_levels > 1 then 'frame_variables_are_surveyed'
            when attributes.is_unreadable and not attributes.is_candidate then 'covariates_are_numbers'
            when attributes.was_filled then 'covariates_need_no_filling'
            when attributes.is_required and attributes.numeric_value is null and attributes.level_name is null
                then if(attributes.has_values, 'covariates_are_complete', 'covariates_have_values')
            when attributes.units_without_value > 0 and attributes.is_count then 'units_have_counts'
            when attributes.units_without_value > 0 then 'units_have_covariates'
        end as check_name,
        coalesce(attributes.input_id, frames.input_id) as input_id,
        attributes.column_name,
        format('''{}''', attributes.area_id) || coalesce(format(' (''{}'')', attributes.raw_value), '') as example
    from attributes
    inner join frames using (geography)
    where check_name is not null
),

unit_populations as (
    select * from {{ ref('mrp_warehouse', 'int_unit_populations') }}
),

-- Units with no share lie outside the plan, or are spelled otherwise in its file.
units_left_over as (
    select
        'units_lie_in_plan' as check_name,
        area_keys.input_id,
        area_keys.column_name,
        format('''{}''', area_keys.raw_area) as example,
        area_keys.row_count
    from area_keys
    anti join {{ ref('mrp_warehouse', 'int_area_shares') }} as shares
        on area_keys.input_id = shares.input_id and area_keys.area_key = shares.own_key
    left join
        unit_populations
        on area_keys.units = unit_populations.units and area_keys.area_key = unit_populations.unit_key
    where
        area_keys.units is not null and area_keys.kind in ('frame', 'margin', 'census')
        and unit_populations.population is distinct from 0
),

shapeless as (
    select
        'places_have_shapes' as check_name,
        area_keys.input_id,
        format('''{}''', area_keys.raw_area) as example
    from {{ ref('mrp_warehouse', 'raw_shapes') }} as shapes
    inner join area_keys using (input_id, raw_area)
    left join
        unit_populations
        on area_keys.units = unit_populations.units and area_keys.area_key = unit_populations.unit_key
    where if(area_keys.units is null, area_keys.area_key not ilike '%zz', unit_populations.population > 0)
    group by all
    having count(shapes.geometry) = 0
),

counted_areas as (
    select distinct
        attributes.input_id,
        shares.area_key
    from {{ study_table('attributes') }} as attributes
    inner join {{ ref('mrp_warehouse', 'int_area_shares') }} as shares using (input_id)
    where attributes.is_count
),

-- A frame needs every unit that may have people. Another count needs those with people, in each
-- area that it reaches.
units_uncounted as (
    select
        'units_are_counted' as check_name,
        inputs.input_id,
        inputs.area_column as column_name,
        format('''{}''', shares.unit_key) as example
    from inputs
    inner join
        {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
        on inputs.owner_name = shares.geography and inputs.units = shares.units
    anti join {{ ref('mrp_warehouse', 'int_area_shares') }} as counted
        on inputs.input_id = counted.input_id and shares.unit_key = counted.own_key
    left join unit_populations on shares.units = unit_populations.units and shares.unit_key = unit_populations.unit_key
    left join counted_areas on inputs.input_id = counted_areas.input_id and shares.area_key = counted_areas.area_key
    where
        (inputs.kind in ('frame', 'margin') and unit_populations.population is distinct from 0)
        or (inputs.kind = 'areas' and unit_populations.population > 0 and counted_areas.area_key is not null)
    group by all
)

select * from bad_keys
{% for problems in [
    'blank_keys', 'merged_keys', 'merged_result_keys', 'empty_areas', 'unraked_areas', 'conflicts',
    'bad_attributes', 'units_left_over', 'shapeless', 'units_uncounted'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
