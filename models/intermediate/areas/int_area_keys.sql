with spellings as (
    {% for source in ['counts', 'attribute_rows', 'links', 'census_lines'] %}
        select
            input_id,
            raw_area,
            count(*) as row_count,
            min(row_number) as first_row
        from {{ ref('mrp_warehouse', 'stg_inputs__' ~ source) }}
        group by all
        union all
    {% endfor %}
    select
        input_id,
        raw_area,
        count(*) as row_count,
        min(row_number) as first_row
    from {{ ref('mrp_warehouse', 'raw_shapes') }}
    group by all
),

-- Small units are matched as they are spelled, whatever their geography's keys are.
styled as (
    select
        spellings.*,
        geographies.geography,
        coalesce(geographies.key_style, 'as_spelled') as key_style
    from spellings
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    left join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
        on inputs.owner_name = geographies.geography and inputs.units is null
    where spellings.raw_area is not null
),

keyed as ({{ with_area_keys('styled') }}
),

labels as (
    {% for source in ['attribute_rows', 'census_lines'] %}
        select distinct
            input_id,
            raw_area,
            regexp_replace(area_name, '(?i)(district.*)[,;] [^,;]+$', '\1') as district_name
        from {{ ref('mrp_warehouse', 'stg_inputs__' ~ source) }}
        where area_name is not null
        {{ 'union' if not loop.last }}
    {% endfor %}
),

-- Some states name their districts, and only a file that has both tells a name's code.
named as (
    select
        keyed.geography,
        keyed.area_key as coded_key,
        keyed.state_postal || '-' || {{ district_in('labels.district_name') }} as name_key
    from keyed
    inner join labels using (input_id, raw_area)
    where keyed.key_style = 'us_legislature' and regexp_matches(name_key, '-.*[A-Z]{3}') and name_key <> coded_key
),

codes as (
    select
        geography,
        name_key,
        min(coded_key) as coded_key
    from named
    group by all
    having count(distinct coded_key) = 1
)

select
    keyed.* exclude (geography) replace (coalesce(codes.coded_key, keyed.area_key) as area_key),
    (
        select list(own.name_key) from codes as own
        where own.geography = keyed.geography and own.coded_key = keyed.area_key
    ) as name_keys
from keyed
left join codes on keyed.geography = codes.geography and keyed.area_key = codes.name_key
