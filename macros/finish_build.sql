{# Hands the run's results to the plugin, which reports problems or publishes. "No failures" would
   not do as a guard: the plugin is also told of every node, and requires that each one passed. #}
{% macro finish_build(results) -%}
    {%- set has_plugin = "select 1 from duckdb_functions() where function_name = 'mrpw_finish_build'" -%}
    {%- set has_run = execute and flags.WHICH in ('build', 'run', 'test')
        and results | selectattr('node.package_name', 'eq', 'mrp_warehouse') | first -%}
    {%- if has_run and (target.path.endswith('mrpw_build.duckdb') or run_query(has_plugin) | length) -%}
        {%- set outcomes = {} -%}
        {%- for result in results -%}
            {%- do outcomes.update({result.node.unique_id: result}) -%}
        {%- endfor -%}
        {%- set nodes = [] -%}
        {%- for node in graph.nodes.values() -%}
            {%- if node.package_name == 'mrp_warehouse' and node.resource_type != 'operation' -%}
                {%- set is_mart = node.resource_type == 'model' and node.fqn[1] == 'marts' -%}
                {%- set columns = node.columns.values() | list if is_mart else [] -%}
                {%- set result = outcomes.get(node.unique_id) -%}
                {%- do nodes.append({
                    'name': node.name,
                    'kind': node.resource_type,
                    'relation': node.relation_name,
                    'is_mart': is_mart,
                    'description': node.description if is_mart else '',
                    'columns': columns | map(attribute='name') | list,
                    'column_descriptions': columns | map(attribute='description') | list,
                    'status': result.status | string if result else 'not run',
                    'message': result.message if result else none,
                }) -%}
            {%- endif -%}
        {%- endfor -%}
        {%- set is_partial = flags.WHICH != 'build' or invocation_args_dict.get('empty') or invocation_args_dict.get('sample') -%}
        {%- set run = tojson({'nodes': nodes, 'is_partial': is_partial | default(false, true) is not false}) -%}
        select mrpw_finish_build('{{ run | replace("'", "''") }}')
    {%- elif has_run -%}
        {%- do mrp_warehouse.log_input_problems(results) -%}
    {%- endif -%}
{%- endmacro %}

{# Without the plugin, nothing else prints the problems. #}
{% macro log_input_problems(results) -%}
    {%- for result in results if result.node.unique_id == 'model.mrp_warehouse.input_problems' and result.status == 'success' -%}
        {%- set query = 'select severity, message from ' ~ result.node.relation_name ~ " where severity <> 'info' order by all limit 20" -%}
        {%- for severity, message in run_query(query) -%}
            {%- do log(severity | capitalize ~ ': ' ~ modules.re.sub('[\\x00-\\x1f\\x7f-\\x9f]', ' ', message), info=true) -%}
        {%- endfor -%}
    {%- endfor -%}
{%- endmacro %}
