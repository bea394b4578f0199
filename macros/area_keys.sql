{# A Census GEO_ID without its summary level: `5001500US0101` is `0101`. #}
{% macro bare_id(text) -%}
    regexp_replace({{ text }}, '^\d{3}[0-9A-Z]{2,4}US', '')
{%- endmacro %}

{# The key of an area or small unit that is matched as spelled. A GEOID's parts in columns of their
   own, such as state `1` and county `001`, have the key of the whole, `01001`. #}
{% macro place_key(text) -%}
    {%- set geoid = "'^(?:(\\d{1,2})-(\\d{1,3})|(\\d{4,5}))(?:-(\\d{1,6}|\\d{1,4}\\.\\d\\d)(?:-(\\d|\\d{4}))?)?$'" -%}
    {%- set joined -%}
        if(
            contains({{ text }}, '-') and regexp_matches({{ text }}, {{ geoid }}),
            concat(
                regexp_replace({{ text }}, {{ geoid }}, '\1\3'),
                lpad(nullif(regexp_extract({{ text }}, {{ geoid }}, 2), ''), 3, '0'),
                lpad(nullif(replace(regexp_extract({{ text }}, {{ geoid }}, 4), '.', ''), ''), 6, '0'),
                regexp_extract({{ text }}, {{ geoid }}, 5)
            ),
            {{ bare_id(text) }}
        )
    {%- endset -%}
    {{ match_key(joined) }}
{%- endmacro %}

{# What tells a district from the others of its chamber: "State Legislative Subdistrict 1A" is `1A`,
   and "1st Barnstable District (2018)" is `1ST BARNSTABLE`. #}
{% macro district_in(text) -%}
    regexp_replace(
        trim(regexp_replace(
            replace(upper({{ text }}), '&', 'AND'),
            '^[A-Z]{2} (STATE|HOUSE|SENATE|ASSEMBLY)\b|(\(\d{4}\)|[\s(),]|\bNO\.|\b(STATE|HOUSE|SENATE|SENATORIAL|GENERAL|ASSEMBLY|LEGISLATIVE|CONGRESSIONAL|DELEGATE|(SUB)?DISTRICTS?|WARD|COUNTY)\b)+',
            ' ', 'g'
        )),
        '(^| )0+(\w)|^(\d+)(?:ST|ND|RD|TH)$', '\1\2\3'
    )
{%- endmacro %}

{# Adds `area_key`, `state_postal` and `status` to a relation with `raw_area` and `key_style`.
   US districts are keyed `VT-01` for Congress and `VT-001` for legislatures. #}
{% macro with_area_keys(relation) -%}
    with stripped as (
        select
            *,
            trim(regexp_replace(
                {{ bare_id('raw_area') }}, '\s*\((\d{3}(st|nd|rd|th) Congress|\d{4})\)|\.0$', '', 'g'
            )) as spelling,
            if(key_style = 'us_congress', 2, 3) as width
        from {{ relation }}
    ),

    parts as (
        select
            *,
            case
                when key_style = 'us_state' then [spelling, '']
                -- A GEOID: the state's FIPS code, then the district. Spreadsheets drop the first 0.
                when regexp_full_match(spelling, '\d{1,2}[0-9A-Za-z*]{' || width || '}|\d{2}[A-Za-z]\S{2}')
                    and not regexp_matches(spelling, '^\d{1,2}-')
                    then [spelling[:-width - 1], spelling[-width:]]
                -- The Census Bureau's names: "Congressional District 4, Ohio".
                when regexp_matches(spelling, '(?i)(district|ward \d).*[,;] ')
                    then [regexp_extract(spelling, '[,;] ([^,;]+)$', 1), regexp_extract(spelling, '(.*)[,;] ', 1)]
                when contains(spelling, '-')
                    then [split_part(spelling, '-', 1), regexp_extract(spelling, '-(.*)', 1)]
                else [
                    regexp_extract(spelling, '^([A-Za-z]{2})[ _]?(\d.*|AL)$', 1),
                    regexp_extract(spelling, '^([A-Za-z]{2})[ _]?(\d.*|AL)$', 2)
                ]
            end as state_and_district
        from stripped
    ),

    districts as (
        select
            parts.*,
            states.postal,
            states.is_territory,
            {{ district_in('parts.state_and_district[2]') }} as district,
            regexp_full_match(district, '0|98|AL|AT.?LARGE') and parts.key_style = 'us_congress'
                as is_at_large
        from parts
        left join {{ ref('mrp_warehouse', 'int_state_spellings') }} as states
            on {{ match_key('parts.state_and_district[1]') }} = states.spelling_key
    )

    select
        * exclude (spelling, width, state_and_district, postal, is_territory, district, is_at_large),
        case
            when key_style = 'as_spelled' then 'keyed'
            when spelling ilike '%not defined%' then 'not_a_district'
            when postal is null then 'unreadable'
            when is_territory or regexp_full_match(district, 'Z+|\*+') then 'not_a_district'
            when key_style = 'us_state' then 'keyed'
            when is_at_large then 'at_large'
            when not regexp_full_match(district, if(key_style = 'us_congress', '[1-9]\d?', '.+'))
                then 'unreadable'
            else 'keyed'
        end as status,
        case
            when status not in ('keyed', 'at_large') then null
            when key_style = 'as_spelled' then {{ place_key('raw_area') }}
            when key_style = 'us_state' then postal
            when is_at_large then postal || '-01'
            when regexp_matches(district, '^\d|^[A-Z]$') and length(district) < width
                then postal || '-' || lpad(district, width::integer, '0')
            else postal || '-' || district
        end as area_key,
        if(key_style = 'as_spelled', null, postal) as state_postal
    from districts
{%- endmacro %}
