{# Written by docs/make_reference.py from normalization.py, which explains it. #}

{% macro match_key(text) -%}
    regexp_replace(lower(trim(regexp_replace(nfc_normalize({{ text }}), '[\s\x{A0}]+', ' ', 'g'), ' ')), '^(-?)0*(\d+)(?:\.0*)?$|(\pL)\.$| 00:00:00(?:\.0*)?$', '\1\2\3')
{%- endmacro %}

{% macro is_missing_mark(text) -%}
    lower({{ text }}) in ('', 'na', 'n/a', 'nan', 'null', '.', '__na__', '#n/a', '<na>', '\n')
{%- endmacro %}

{% macro is_total_mark(text) -%}
    lower({{ text }}) in ('total', 'totals', 'all', 'both', 'overall')
{%- endmacro %}
