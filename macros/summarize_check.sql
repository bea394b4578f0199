{# One row of `table_checks` or `consistency_checks`, from a `query` of the rows that fail. #}
{% macro summarize_check(check_name, table_name, description, query) -%}
    select
        '{{ check_name }}' as check_name,
        '{{ table_name }}' as table_name,
        {{ mrp_warehouse.quoted(description) }} as description,
        count(*) as failing_rows,
        min(left(failing::varchar, 300)) as example
    from ({{ query }}) as failing
{%- endmacro %}
