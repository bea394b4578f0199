{% set listing %}
    select distinct
        variable_name,
        {{ free_column_name('variable_name', ['geography', 'area_id', 'population', 'profile_id']) }},
        'level_name'
    from {{ ref('mrp_warehouse', 'int_frame_profiles') }}
    order by variable_name
{% endset %}

with wide as (
    select
        geography,
        profile_id
    {{ pivoted_columns('variable_name', listing, ref('mrp_warehouse', 'int_frame_profiles')) }}
    from {{ ref('mrp_warehouse', 'int_frame_profiles') }}
    group by geography, profile_id
)

select
    cells.geography,
    areas.area_id,
    cells.population,
    wide.* exclude (geography, profile_id)
from {{ ref('mrp_warehouse', 'int_frame_cells') }} as cells
inner join {{ ref('mrp_warehouse', 'int_areas') }} as areas using (geography, area_number)
left join wide using (geography, profile_id)
