{# One aggregate column for each value of `key` that `listing` returns, with the column's name and
   the expression to take. The values are users' text, so they are quoted, and never rendered.
   Before `source` is built, as when the project is only compiled, there are no columns. #}
{% macro pivoted_columns(key, listing, source) -%}
    {%- for value, name, expression in (run_query(listing) if execute and load_relation(source) else []) %}
        , any_value({{ expression }}) filter (where {{ key }} = '{{ value | replace("'", "''") }}')
            as "{{ name | replace('"', '""') }}"
    {%- endfor %}
{%- endmacro %}

{# A user's name for a column, with `_value` added if it is a reserved word or is taken. #}
{% macro free_column_name(name, taken) -%}
    case
        when
            lower({{ name }}) in {{ taken + ['is_simulated'] }}
            or lower({{ name }}) in (select keyword_name from duckdb_keywords() where keyword_category = 'reserved')
            then {{ name }} || '_value'
        else {{ name }}
    end
{%- endmacro %}
