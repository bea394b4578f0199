{#-
Tables and views that are replaced only when their fingerprint changes (see fingerprints.sql).

A relation is replaced in one statement. dbt's own materializations create a second relation, rename
twice and drop one, which takes several times as long as most of these models' SQL.
-#}
{% materialization cached_table, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {%- set relation = this.incorporate(type=config.get('materialized') | replace('cached_', '')) -%}
    {%- set existing = load_cached_relation(this) -%}
    {%- do mrp_warehouse.run_model_hooks(pre_hooks) -%}
    {%- set state = mrp_warehouse.get_model_state(compiled_code) -%}
    {%- if existing and state.is_current and not should_full_refresh() -%}
        {%- call noop_statement('main', message='UNCHANGED', code='UNCHANGED') %}{% endcall -%}
    {%- else -%}
        {%- if existing and existing.type != relation.type %}{% do drop_relation(existing) %}{% endif -%}
        {%- set language = 'sql' if state.is_unused else model.language -%}
        {%- set code = mrp_warehouse.select_no_rows() if state.is_unused else compiled_code -%}
        {%- set render_script = mrp_warehouse.render_sql if language == 'sql' else mrp_warehouse.render_python -%}
        {%- call statement('main', language=language, auto_begin=false) -%}
            {{ render_script(relation, code, state.fingerprint) }}
        {%- endcall -%}
    {%- endif -%}
    {%- do mrp_warehouse.run_model_hooks(post_hooks) -%}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% materialization cached_view, adapter='duckdb' %}
    {{ return(mrp_warehouse.materialization_cached_table_duckdb()) }}
{% endmaterialization %}

{# Under an enforced contract, the relation has exactly the documented columns and types. #}
{% macro render_sql(relation, query, fingerprint) -%}
    {{ mrp_warehouse.delete_fingerprint() }};
    create or replace {{ relation.type }} {{ relation }} as
    {% if config.get('contract').enforced -%}
        select
            {%- for column in model.columns.values() %}
                "{{ column.name }}"::{{ column.data_type }} as "{{ column.name }}",
            {%- endfor %}
        from
    {% endif -%}
    ({{ query }}
    );
    {{ mrp_warehouse.comment_on_relation(relation) }}
    {{ mrp_warehouse.insert_fingerprint(fingerprint) }}
{%- endmacro %}

{% macro render_python(relation, code, fingerprint) -%}
{{ code }}

def materialize(result, connection):
    connection.register("model_result", result)
    connection.execute({{ mrp_warehouse.delete_fingerprint() | tojson }})
    connection.execute({{ ('create or replace table ' ~ relation ~ ' as from model_result') | tojson }})
    connection.execute({{ mrp_warehouse.insert_fingerprint(fingerprint) | tojson }})
{%- endmacro %}

{# The statements that apply the model's `persist_docs`. #}
{% macro comment_on_relation(relation) -%}
    {%- if config.persist_relation_docs() -%}
        comment on {{ relation.type }} {{ relation }} is {{ mrp_warehouse.quoted(model.description) }};
    {%- endif -%}
    {%- for column in (model.columns.values() if config.persist_column_docs() else []) %}
        comment on column {{ relation }}."{{ column.name }}" is {{ mrp_warehouse.quoted(column.description) }};
    {%- endfor -%}
{%- endmacro %}

{# A query with the model's documented columns and no rows. #}
{% macro select_no_rows() -%}
    select {% for column in model.columns.values() %}null::{{ column.data_type }} as "{{ column.name }}", {% endfor %}
    limit 0
{%- endmacro %}

{# The hooks outside a transaction, then any inside one. A statement must open that transaction. #}
{% macro run_model_hooks(hooks) %}
    {%- for hook in hooks | rejectattr('transaction') -%}
        {%- call statement(auto_begin=false) %}{{ render(hook.sql) }}{% endcall -%}
    {%- endfor -%}
    {%- if hooks | selectattr('transaction') | list -%}
        {%- call statement() %}select 1{% endcall -%}
        {{ run_hooks(hooks) }}
        {%- do adapter.commit() -%}
    {%- endif -%}
{% endmacro %}
