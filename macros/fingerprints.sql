{#-
A model's fingerprint is a hash of its compiled code, its parents' fingerprints, and the digests of
the study tables that it reads. Those digests cover the content of the input files. The table
`model_fingerprints` holds the fingerprint that each relation was last built with. Its row is
deleted before the relation is replaced, so an interrupted build leaves no false match.
-#}
{% macro get_fingerprints_relation() -%}
    {%- set study = graph.nodes['model.mrp_warehouse.raw_study'] if execute else {} -%}
    {{ return(api.Relation.create(study.database, study.schema, 'model_fingerprints') if execute else '') }}
{%- endmacro %}

{# Runs at the start of each command. #}
{% macro create_fingerprints_table() -%}
    {%- if execute -%}
        {%- set relation = mrp_warehouse.get_fingerprints_relation() -%}
        create schema if not exists {{ relation.without_identifier() }};
        create table if not exists {{ relation }} (name varchar, fingerprint varchar, invocation_id varchar)
    {%- endif -%}
{%- endmacro %}

{% macro delete_fingerprint() -%}
    delete from {{ mrp_warehouse.get_fingerprints_relation() }} where name = '{{ model.name }}'
{%- endmacro %}

{% macro insert_fingerprint(fingerprint) -%}
    insert into {{ mrp_warehouse.get_fingerprints_relation() }}
    values ('{{ model.name }}', '{{ fingerprint }}', '{{ invocation_id }}')
{%- endmacro %}

{# Whether the current command left the model `model_name` as an earlier one built it. #}
{% macro is_unchanged(model_name) -%}
    (
        select bool_and(stored.invocation_id <> '{{ invocation_id }}')
        from {{ mrp_warehouse.get_fingerprints_relation() }} as stored
        where stored.name = '{{ model_name }}'
    )
{%- endmacro %}

{#-
Returns the `fingerprint` of the current model with the compiled `code`, whether the stored one
equals it (`is_current`), and whether the study doesn't use the model's feature (`is_unused`).

`raw_study` has a new fingerprint in every run, and stores one for each of its columns. A model that
reads it only through `study_table` or `study_value` depends on those instead.
-#}
{% macro get_model_state(code) -%}
    {%- set study = graph.nodes['model.mrp_warehouse.raw_study'] -%}
    {%- set column_pattern = '(raw_study\\.\\w+)[^"]*' ~ modules.re.escape(study.relation_name) -%}
    {%- set dependencies = modules.re.findall(column_pattern, code) | unique | list -%}
    {%- set other_code = modules.re.sub(column_pattern, '', code) -%}
    {%- set reads_only_columns = other_code != code and study.relation_name not in other_code -%}
    {%- set inputs = [code] -%}
    {%- for parent in mrp_warehouse.list_stored_parents(model) -%}
        {%- if parent.resource_type == 'seed' -%}
            {%- do inputs.append(parent.checksum.checksum) -%}
        {%- elif not (parent.unique_id == study.unique_id and reads_only_columns) -%}
            {%- do dependencies.append(parent.name) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- set query -%}
        select
            any_value(fingerprint) filter (where name = '{{ model.name }}'),
            count(*) filter (where name in ['', {% for tag in model.tags %}'unused feature: {{ tag }}', {% endfor %}]),
            count(*) filter (where name in {{ dependencies + [''] }}),
            string_agg(fingerprint order by name) filter (where name in {{ dependencies + [''] }})
        from {{ mrp_warehouse.get_fingerprints_relation() }}
    {%- endset -%}
    {%- set stored, is_unused, found_count, parent_fingerprints = run_query(query).rows[0].values() -%}
    {#- A parent with another materialization has no fingerprint, and may change in any run. -#}
    {%- set is_volatile = model.name == study.name or found_count < dependencies | length -%}
    {%- do inputs.extend([parent_fingerprints, invocation_id if is_volatile]) -%}
    {%- set definition = [model.description, model.columns | tojson, config.get('persist_docs') | tojson] -%}
    {%- set fingerprint = local_md5((definition if is_unused else definition + inputs) | join) -%}
    {{ return({'fingerprint': fingerprint, 'is_current': fingerprint == stored, 'is_unused': is_unused}) }}
{%- endmacro %}

{# The nodes that `node` reads, with each ephemeral one replaced by its own parents. #}
{% macro list_stored_parents(node) -%}
    {%- set parents = {} -%}
    {%- for unique_id in node.depends_on.nodes -%}
        {%- set parent = graph.nodes.get(unique_id) or graph.sources[unique_id] -%}
        {%- set is_ephemeral = parent.config.get('materialized') == 'ephemeral' -%}
        {%- for ancestor in (mrp_warehouse.list_stored_parents(parent) if is_ephemeral else [parent]) -%}
            {%- do parents.update({ancestor.unique_id: ancestor}) -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(parents.values() | list) }}
{%- endmacro %}
