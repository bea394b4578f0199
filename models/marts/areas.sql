{% set listing %}
    select
        variable_name,
        {{ free_column_name('variable_name', ['geography', 'area_id', 'area_name', 'population']) }},
        if(bool_and(is_numeric), 'attributes.numeric_value', 'coalesce(attributes.level_name, attributes.raw_value)')
    from {{ ref('mrp_warehouse', 'int_area_attributes') }}
    where is_published and variable_name <> 'seats'
    group by variable_name
    order by bool_and(is_numeric), variable_name
{% endset %}

select
    areas.geography,
    areas.area_id,
    areas.area_name,
    areas.population,
    -- One seat, unless the areas file has a column of seats, where a blank means unknown.
    if(
        bool_or(attributes.variable_name = 'seats'),
        any_value(attributes.numeric_value) filter (where attributes.variable_name = 'seats'),
        1
    )::integer as seats
    {{ pivoted_columns('attributes.variable_name', listing, ref('mrp_warehouse', 'int_area_attributes')) }},
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'int_area_populations') }} as areas
left join {{ ref('mrp_warehouse', 'int_area_attributes') }} as attributes using (geography, area_number)
-- depends_on: {{ ref('mrp_warehouse', 'input_problems') }}
group by areas.geography, areas.area_id, areas.area_name, areas.population
order by areas.geography, areas.area_id
