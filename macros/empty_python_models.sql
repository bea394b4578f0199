{#-
dbt appends this macro's output to each Python model, and a package's version applies only to that
package. Under `--empty` there is no study to run on, so a model returns its documented columns.
With `meta.accumulates` it keeps its rows.
-#}
{% macro py_script_comment() -%}
{%- if invocation_args_dict.get('empty') -%}
{%- set query -%}
    {%- if model.config.meta.accumulates and load_relation(this) -%}
        from {{ this }}
    {%- else -%}
        {{ mrp_warehouse.select_no_rows() }}
    {%- endif -%}
{%- endset %}
def model(dbt, session):
    relation = session.sql({{ query | tojson }})
    {%- if model.name == 'raw_study' %}
    from mrp_warehouse.dbt.settings import build_empty_study_table

    session.execute({{ ('delete from ' ~ mrp_warehouse.get_fingerprints_relation()) | tojson }})
    relation = relation.cross(session.from_arrow(build_empty_study_table().to_arrow()))
    {%- endif %}
    return relation
{% endif -%}
{%- endmacro %}
