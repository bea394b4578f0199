{#-
The refs below put the user's own models before the study in the graph. A name with a dot is a source.
-#}
{% set inputs = var('mrp_inputs', []) -%}
{% set names = [inputs] if inputs is string else inputs -%}

select
    {{ quoted(var('mrp_study', '')) }} as study_path,
    {{ quoted(var('mrp_data_dir', '')) }} as data_dir,
    {{ quoted(invocation_args_dict.get('project_dir') or '.') }} as project_dir,
    {{ project_name != 'mrp_warehouse' }} as is_package,
    [{% for name in names %}{{ quoted(name) }},{% endfor %}]::varchar[] as input_names,
    [
        {% for name in names -%}
            {{ quoted(source(*name.split('.', 1)) if '.' in name else ref(project_name, name)) }},
        {% endfor %}
    ]::varchar[] as input_relations
