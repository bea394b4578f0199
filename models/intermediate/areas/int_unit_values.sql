select
    attributes.input_id,
    inputs.units,
    inputs.kind in ('units', 'shapes') as is_units_own,
    attributes.own_key,
    attributes.variable_name,
    {{ to_number('attributes.level_name') }} as numeric_value
from {{ ref('mrp_warehouse', 'int_file_attributes') }} as attributes
inner join {{ study_table('inputs') }} as inputs using (input_id)
where inputs.units is not null and not inputs.holds_results
