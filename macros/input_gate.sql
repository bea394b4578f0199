{#-
The quality gate, as hooks, so that it holds when dbt runs no tests or only some models.
dbt/run_results.py recognises the start of the error message.
-#}
{% macro assert_no_input_errors(problems) -%}
    select error(
        'The inputs of the study have errors, which `input_problems` lists:' || chr(10)
        || array_to_string(list(message order by message)[:12], chr(10))
    )
    from {{ problems }}
    where severity = 'error'
    having count(*) > 0
{%- endmacro %}

{# Runs before each model that estimates or is published. The `ref` also puts it after the gate. #}
{% macro require_valid_inputs() -%}
    {{ mrp_warehouse.assert_no_input_errors(ref('mrp_warehouse', 'input_problems')) }}
{%- endmacro %}

{# Runs after `input_problems`, so that `dbt run` fails once. Under `dbt build` its tests do that. #}
{% macro stop_run_on_input_errors() -%}
    {{ 'select 1' if flags.WHICH == 'build' else mrp_warehouse.assert_no_input_errors(this) }}
{%- endmacro %}
