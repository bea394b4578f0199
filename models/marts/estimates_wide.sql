{% set area_draws = ref('mrp_warehouse', 'area_draws') %}
{% set listing %}
    with named as (
        select
            question || chr(31) || answer as pivot_key,
            if(kind = 'categorical', question || ': ' || answer, question) as wanted_name
        from {{ study_table('questions') }}
        where question in (select question from {{ study_table('targets') }})
    )

    select pivot_key, {{ free_column_name('wanted_name', ['geography', 'area_id', 'area_name', 'period']) }}, 'posterior.estimate'
    from named
    order by pivot_key
{% endset %}

select
    posterior.geography,
    posterior.area_id,
    areas.area_name,
    posterior.period
    {{ pivoted_columns('posterior.question || chr(31) || posterior.answer', listing, area_draws) }},
    {{ is_simulated() }} as is_simulated
from {{ area_draws }} as posterior
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
group by posterior.geography, posterior.area_id, areas.area_name, posterior.period
order by posterior.geography, posterior.area_id, posterior.period
