with unit_shares as (
    select
        shares.*,
        areas.area_number
    from {{ ref('mrp_warehouse', 'int_unit_shares') }} as shares
    inner join {{ ref('mrp_warehouse', 'int_area_populations') }} as areas using (geography, area_key)
),

unit_values as (
    select
        *,
        null::varchar as geography
    from {{ ref('mrp_warehouse', 'int_unit_values') }}
),

group_results as (
    select
        null::varchar as geography,
        attributes.variable_name,
        attributes.own_key,
        {{ to_number('attributes.level_name') }} as numeric_value
    from {{ ref('mrp_warehouse', 'int_file_attributes') }} as attributes
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.kind = 'parent' and inputs.holds_results
)
{{ parts('geography', {
    'areas': (ref('mrp_warehouse', 'int_area_populations'), 'area_number area_id population parent_key has_fractions'),
    'attributes': (
        ref('mrp_warehouse', 'int_area_attributes'),
        'area_number variable_name is_numeric numeric_value level_name'
    ),
    'places': (ref('mrp_warehouse', 'int_place_areas'), 'place_id area_number area_share is_in_area'),
    'cells': (ref('mrp_warehouse', 'int_frame_cells'), 'area_number profile_id population'),
    'profiles': (ref('mrp_warehouse', 'int_frame_profiles'), 'profile_id variable_name level_name'),
    'unit_shares': ('unit_shares', 'units unit_key area_number unit_share'),
    'unit_values': ('unit_values', 'input_id units is_units_own own_key variable_name numeric_value'),
    'group_results': ('group_results', 'variable_name own_key numeric_value'),
    'neighbours': (ref('mrp_warehouse', 'int_neighbours'), 'area_number neighbour_number'),
    'plan_overlaps': (
        ref('mrp_warehouse', 'int_plan_overlaps'),
        'fitted_geography area_number fitted_area_number share_of_new share_of_fitted'
    ),
    'omissions': (ref('mrp_warehouse', 'int_omitted_areas'), 'chamber omitted_id'),
}) }}
