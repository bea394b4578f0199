{# One of the lists of records that the study was resolved into, as a subquery. dbt/records.py defines them. #}
{% macro study_table(name) -%}
    (select unnest(raw_study.{{ name }}, recursive := true) from {{ ref('mrp_warehouse', 'raw_study') }} as raw_study)
{%- endmacro %}

{# One scalar column of `raw_study`. #}
{% macro study_value(name) -%}
    (select raw_study.{{ name }} from {{ ref('mrp_warehouse', 'raw_study') }} as raw_study)
{%- endmacro %}

{# Every mart has this column, so that it stays with the rows wherever they are copied. #}
{% macro is_simulated() -%}
    {{ mrp_warehouse.study_value('is_simulated') }}
{%- endmacro %}
