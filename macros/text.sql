{# A missing value, or one of the Census Bureau's marks for a suppressed or inapplicable number. #}
{% macro is_missing_number(text) -%}
    (
        {{ text }} is null
        or {{ is_missing_mark(text) }}
        or regexp_full_match(
            {{ text }}, '(?i)\(X\)|N|None|-|\.[a-z_]|\*+|-(222222222|333333333|555555555|666666666|888888888|999999999)(\.0*)?'
        )
    )
{%- endmacro %}

{# `5,486`, `$250,000+` and `49.0%` as numbers. Null for anything else. #}
{% macro to_number(text) -%}
    case
        when try_cast({{ text }} as double) between -2e8 and 1e15 then try_cast({{ text }} as double)
        when {{ is_missing_number(text) }} then null
        when
            regexp_full_match(
                {{ text }}, '[-+]?[$£€]? ?([1-9]\d{0,2}([, ''\x{A0}\x{202F}\x{2019}]\d{3})+|\d+)(\.\d+)?( ?[%€]|[-+])?'
            )
            then
                try_cast(regexp_replace({{ text }}, '[^-\d.]|-$', '', 'g') as double)
                / if({{ text }} like '%\%' escape '\', 100, 1)
    end
{%- endmacro %}

{# Five digits for a US ZIP code, however it was mangled. Other postcodes lose case and spaces. #}
{% macro zip_key(text) -%}
    case
        when {{ is_missing_mark(text) }} then null
        when regexp_full_match({{ text }}, '\d{1,5}(\.0*)?|\d{3,5}[- ]\d{4}')
            then lpad(regexp_extract({{ text }}, '^\d+'), 5, '0')
        when regexp_full_match({{ text }}, '\d{8,9}(\.0*)?')
            then left(lpad(regexp_extract({{ text }}, '^\d+'), 9, '0'), 5)
        else upper(replace({{ text }}, ' ', ''))
    end
{%- endmacro %}


{# Whether a level is one that a row of the study table `level_filters` keeps. #}
{% macro level_passes(level_key, filters) -%}
    (
        {{ level_key }} = {{ match_key(filters ~ '.code') }}
        or try_cast({{ level_key }} as double) between {{ filters }}.lowest and {{ filters }}.highest
    )
{%- endmacro %}

{# A profile's id is the exclusive or of these. #}
{% macro level_hash(variable_name, level_key) -%}
    md5_number_lower({{ variable_name }} || chr(31) || {{ level_key }})
{%- endmacro %}
