{# The study that a build is of. The environment wins, so that one run can build another. #}
{% macro study_path() -%}
    {{ return(env_var('MRP_STUDY', '') or var('mrp_study', '')) }}
{%- endmacro %}

{# The schema of the marts of the study file `path`: `dev_mrp_study` for `study.yml`. #}
{% macro get_study_schema(path, custom_schema_name=none) -%}
    {%- set file = modules.re.sub('\\.\\w+$', '', path) -%}
    {%- set words = modules.re.split('[/\\\\]+', file)[-2:] | join('_') -%}
    {%- set study = modules.re.sub('[^a-z0-9]+', '_', words | lower) | trim('_') -%}
    {{ return([target.schema, custom_schema_name or 'mrp', study] | select | join('_')) }}
{%- endmacro %}

{# In a user's project, each study has a schema for its marts, and one with the suffix `_private` for
   all that holds respondents' rows. dbt applies a package's own naming macro only to that package. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {%- if project_name == 'mrp_warehouse' and target.path.endswith('mrpw_build.duckdb') -%}
        {{ target.schema }}
    {%- else -%}
        {%- set schema = var('mrp_schema', '')
            or mrp_warehouse.get_study_schema(mrp_warehouse.study_path(), custom_schema_name) -%}
        {{ schema if node.fqn[1] == 'marts' else schema ~ '_private' }}
    {%- endif -%}
{%- endmacro %}

{# The mart `name` of the study file `study`, whichever study this run builds. It is built first if it is that one. #}
{% macro study_ref(name, study) -%}
    {%- set current = ref('mrp_warehouse', name) -%}
    {%- set is_current = mrp_warehouse.get_study_schema(study) == mrp_warehouse.get_study_schema(mrp_warehouse.study_path()) -%}
    {{ return(current if is_current else api.Relation.create(current.database, mrp_warehouse.get_study_schema(study), name)) }}
{%- endmacro %}

{% macro quoted(text) -%}
    '{{ text | string | replace("'", "''") }}'
{%- endmacro %}
