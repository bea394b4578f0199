{{ config(materialized='cached_view') }}

{% set columns %}
    period, geography, group_by, group_id, variable_name, level_name, estimate, sd, lower_90, upper_90, draws
{% endset %}

{% for summaries in ['rollup_summaries', 'subgroup_summaries'] %}
    select
        'question' as kind,
        question,
        answer,
        {{ columns }}
    from {{ ref('mrp_warehouse', summaries) }}
    where draws is not null
    union all
{% endfor %}
select
    'election' as kind,
    election as question,
    party as answer,
    {{ columns }}
from {{ ref('mrp_warehouse', 'group_votes') }}
where draws is not null
