with inputs as (
    select * from {{ study_table('inputs') }}
),

areas as (
    select * from {{ ref('mrp_warehouse', 'int_areas') }}
),

area_keys as (
    select
        area_keys.*,
        inputs.kind,
        inputs.owner_name as geography,
        inputs.area_column
    from {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys
    inner join inputs using (input_id)
    where inputs.units is null
),

-- Whatever may say which plan a file is of: its keys, its areas' names, and its key column's name.
clues as (
    select
        input_id,
        geography,
        unnest([raw_area, area_column]) as clue
    from area_keys
    union
    select
        census.input_id,
        inputs.owner_name as geography,
        census.area_name as clue
    from {{ ref('mrp_warehouse', 'stg_inputs__census_lines') }} as census
    inner join inputs using (input_id)
    where inputs.units is null
    union
    select
        input_id,
        geography,
        unnest([raw_area, column_name]) as clue
    from {{ ref('mrp_warehouse', 'int_reported_areas') }}
    union
    select
        null as input_id,
        geography,
        geography as clue
    from {{ ref('mrp_warehouse', 'stg_study__geographies') }}
),

-- A legislature's plan is named by its election year. The variant in a GEO_ID is 3 for 2012, up to 9 for 2024.
plans as (
    select
        input_id,
        geography,
        clue,
        coalesce(
            100 + try_cast(regexp_extract(clue, '^500([12]\d)00US', 1) as integer),
            try_cast(regexp_extract(clue, '\((1[0-2]\d)(st|nd|rd|th) Congress\)', 1) as integer),
            try_cast(regexp_extract(clue, '(?i)(?:^|[^a-z])cd(?:id)?_?(1[0-2]\d)(?:\D|$)', 1) as integer)
            * if(input_id is null or clue in (select inputs.area_column from inputs) or clue ilike '%cdid%', 1, null),
            2006 + 2 * try_cast(regexp_extract(clue, '^6[12]0[UL]([3-9])00US', 1) as integer),
            try_cast(regexp_extract(clue, '(?i)(?:district|ward).*\((20\d\d)\)', 1) as integer) // 2 * 2,
            2000 + try_cast(regexp_extract(clue, '(?i)(?:^|[^a-z])sld[ul]_?(?:20)?([12][02468])(?:\D|$)', 1) as integer)
        ) as given_plan
    from clues
),

accepted as (
    select
        geography,
        plan_number as given_plan,
        min(plan_number) over (partition by geography) as plan_number
    from {{ study_table('same_plans') }}
),

named_plans as (
    select
        plans.geography,
        plans.input_id,
        coalesce(accepted.plan_number, plans.given_plan) as plan_number,
        min(plans.clue) as clue
    from plans
    left join accepted using (geography, given_plan)
    where plans.given_plan is not null
    group by all
),

first_plans as (
    select
        named_plans.geography,
        first(named_plans.plan_number order by named_plans.input_id nulls first, named_plans.clue) as plan_number,
        first(coalesce(inputs.file_name, 'the geography''s name') order by named_plans.input_id nulls first) as origin
    from named_plans
    left join inputs using (input_id)
    group by all
),

mixed_plans as (
    select
        'files_are_of_one_plan' as check_name,
        named_plans.input_id,
        format(
            '''{}'' is of {}, and {} of {}',
            named_plans.clue, named_plans.plan_number, first_plans.origin, first_plans.plan_number
        ) as example
    from named_plans
    inner join first_plans using (geography)
    where named_plans.plan_number <> first_plans.plan_number
),

overlapping_districts as (
    select
        'districts_do_not_overlap' as check_name,
        input_id,
        format('''{}'' and ''{}''', raw_area, overlapped_area) as example
    from {{ ref('mrp_warehouse', 'shape_overlaps') }}
    where overlapped_area is not null and not regexp_matches(upper(raw_area || ' ' || overlapped_area), 'ZZ( |$)')
    group by all
),

districts_without_units as (
    select
        'districts_have_units' as check_name,
        area_keys.input_id,
        area_keys.area_column as column_name,
        format('''{}''', area_keys.raw_area) as example
    from area_keys
    anti join {{ ref('mrp_warehouse', 'int_unit_shares') }} using (geography, area_key)
    where
        area_keys.kind = 'shapes' and area_keys.area_key is not null
        and not regexp_matches(upper(area_keys.raw_area), 'ZZ$')
        and area_keys.geography in (
            select inputs.owner_name from inputs
            where inputs.units is not null and inputs.kind in ('frame', 'margin', 'census')
        )
),

summed_rows as (
    select distinct
        input_id,
        raw_area,
        total_description
    from {{ ref('mrp_warehouse', 'stg_inputs__counts') }}
    where total_description is not null
),

-- A later margin's rows for other areas are ignored, so they may be totals.
total_rows as (
    select distinct
        'frames_have_no_totals' as check_name,
        summed_rows.input_id,
        summed_rows.total_description as example
    from summed_rows
    inner join inputs using (input_id)
    left join area_keys using (input_id, raw_area)
    left join areas on area_keys.geography = areas.geography and area_keys.area_key = areas.area_key
    where areas.area_key is not null or inputs.units is not null
    union all by name
    select
        'frames_have_no_totals' as check_name,
        input_id,
        area_column as column_name,
        format('''{}''', raw_area) as example
    from area_keys
    anti join summed_rows using (input_id, raw_area)
    where kind in ('frame', 'margin') and area_key in ('total', 'totals', 'grand total', 'all areas')
),

-- From 2022 the Census Bureau has nine planning regions in place of Connecticut's eight counties.
connecticut_keys as (
    select
        input_id,
        geography,
        bool_or(kind in ('frame', 'margin', 'census')) as is_frame,
        min(raw_area) as raw_area,
        count(distinct area_key) filter (where area_key < '9100') as county_count,
        count(distinct area_key) filter (where area_key > '9100') as region_count
    from (
        select * from area_keys
        where kind <> 'neighbours'
        union all by name
        select * from {{ ref('mrp_warehouse', 'int_reported_areas') }}
    ) as all_keys
    where key_style = 'as_spelled' and regexp_full_match(area_key, '900[13579]|901[135]|91[1-9]0')
    group by all
),

mixed_connecticut_keys as (
    select distinct
        'connecticut_keys_are_alike' as check_name,
        others.input_id,
        format('''{}''', others.raw_area) as example
    from connecticut_keys as frames
    inner join connecticut_keys as others using (geography)
    where
        frames.is_frame and (
            (frames.county_count = 8 and frames.region_count = 0 and others.county_count = 0)
            or (frames.region_count = 9 and frames.county_count = 0 and others.region_count = 0)
        )
),

repeated_links as (
    select
        'rows_are_not_repeated' as check_name,
        input_id,
        format('row {} (''{}'', ''{}'')', row_number, raw_origin, raw_area) as example
    from {{ ref('mrp_warehouse', 'stg_inputs__links') }}
    where is_repeat and amount is distinct from 0 and zip is not null
),

crosswalk_keys as (
    select * from area_keys
    where kind = 'crosswalk' and area_key is not null
),

split_zips as (
    select input_id
    from {{ ref('mrp_warehouse', 'stg_inputs__links') }}
    where zip is not null
    group by input_id, zip
    having count(distinct raw_area) > 1
),

unreached as (
    select
        areas.geography,
        avg((crosswalk_keys.area_key is null)::integer) as unreached_share,
        count(*) filter (where crosswalk_keys.area_key is null) as unreached_count
    from areas
    left join crosswalk_keys using (geography, area_key)
    group by all
),

-- Unknown areas in the crosswalk and unreached ones in the frame together point to two spellings.
-- A crosswalk of a wider region has more unknown areas than the frame has unreached ones.
crosswalk_gaps as (
    select
        if(
            unreached.unreached_share > 0.1
            or count(distinct crosswalk_keys.area_key) over (partition by crosswalk_keys.input_id)
            <= unreached.unreached_count,
            'crosswalk_areas_match_frame',
            'crosswalk_areas_are_in_frame'
        ) as check_name,
        crosswalk_keys.input_id,
        crosswalk_keys.area_column as column_name,
        format('''{}''', crosswalk_keys.raw_area) as example,
        crosswalk_keys.row_count
    from crosswalk_keys
    anti join areas using (geography, area_key)
    inner join unreached using (geography)
    union all by name
    select
        if(amount_column is null, 'crosswalks_have_weights', 'crosswalks_count_people') as check_name,
        input_id,
        amount_column as column_name
    from inputs
    semi join split_zips using (input_id)
    where kind = 'crosswalk' and (amount_column is null or amount_column ilike 'area%')
)

select * from mixed_plans
{% for problems in [
    'overlapping_districts', 'districts_without_units', 'total_rows', 'mixed_connecticut_keys', 'repeated_links',
    'crosswalk_gaps'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
