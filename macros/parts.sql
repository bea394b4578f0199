{#-
Several tables as one input for a Python model. Each is a column of structs, which is null in the
rows of the others. Reading one part scans no other, and nothing is held in memory.
-#}
{% macro parts(key, tables) -%}
    {%- for name, (source, columns) in tables.items() %}
        select
            {{ key }},
            { {% for column in columns.split() %}'{{ column }}': {{ column }}{{ ', ' if not loop.last }}{% endfor %} }
                as {{ name }}
        from {{ source }}
        {{ 'union all by name' if not loop.last }}
    {%- endfor %}
{%- endmacro %}
