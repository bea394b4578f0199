with profiles as (
    select distinct
        fit_profiles.fit_id,
        fit_profiles.cell_profile_id as profile_id,
        profiles.variable_name,
        profiles.level_name
    from {{ ref('mrp_warehouse', 'int_fit_profiles') }} as fit_profiles
    inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles using (input_id, profile_id)
    semi join {{ study_table('cell_variables') }} using (fit_id, variable_name)
)

{{ parts('fit_id', {
    'settings': (study_table('fit_specs'), 'spec'),
    'cells': (
        ref('mrp_warehouse', 'int_fit_cells'),
        'input_id poll place_id profile_id answer respondents trials squared_weights'
    ),
    'profiles': ('profiles', 'profile_id variable_name level_name'),
    'variables': (ref('mrp_warehouse', 'int_fit_variables'), 'variable_name is_numeric'),
    'asked_levels': (ref('mrp_warehouse', 'int_fit_levels'), 'variable_name level_name respondents'),
    'kept_levels': (ref('mrp_warehouse', 'int_kept_levels'), 'input_id variable_name level_key level_name'),
}) }}
