with given as (
    select * from {{ study_table('labels') }}
),

states as (
    select distinct
        'level' as kind,
        fields.field_name as scope,
        us_states.postal as name,
        us_states.state_name as label
    from (
        select field_name from {{ study_table('fields') }}
        where is_us_state
        union
        select variable_name from {{ study_table('attributes') }}
        where origin = 'us_key'
    ) as fields
    cross join {{ ref('mrp_warehouse', 'us_states') }} as us_states
),

combined as (
    select * from given
    union all
    select states.* from states
    anti join given using (kind, scope, name)
)

select
    *,
    {{ is_simulated() }} as is_simulated
from combined
order by all
