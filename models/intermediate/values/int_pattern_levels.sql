with read_levels as (
    select
        cells.input_id,
        cells.pattern_row,
        recoded.field_role,
        recoded.field_name,
        arg_min(recoded.level_name, cells.field_number) as level_name,
        arg_min(recoded.level_key, cells.field_number) as level_key,
        min(cells.field_number) filter (where recoded.level_key is not null) as field_number
    from {{ ref('mrp_warehouse', 'stg_inputs__values') }} as cells
    inner join {{ ref('mrp_warehouse', 'int_values_recoded') }} as recoded using (input_id, field_number, raw_value)
    where recoded.field_role in ('variable', 'area', 'key')
    group by all
),

given as (
    select * from read_levels
    union all by name
    select * from {{ ref('mrp_warehouse', 'int_acs_levels') }}
),

coarsenings as (
    select
        *,
        {{ match_key('finer_level') }} as finer_key,
        {{ match_key('level_name') }} as level_key
    from {{ study_table('coarsenings') }}
),

coarse_variables as (
    select distinct
        input_id,
        variable_name,
        finer_variable
    from coarsenings
)

select
    *,
    null::varchar as uncoarsened_level
from given
union all
select
    given.input_id,
    given.pattern_row,
    given.field_role,
    coarse_variables.variable_name as field_name,
    coarsenings.level_name,
    coarsenings.level_key,
    given.field_number,
    if(coarsenings.level_name is null, given.level_name, null) as uncoarsened_level
from given
inner join coarse_variables
    on given.input_id = coarse_variables.input_id and given.field_name = coarse_variables.finer_variable
left join coarsenings
    on
        given.input_id = coarsenings.input_id
        and coarse_variables.variable_name = coarsenings.variable_name
        and given.level_key = coarsenings.finer_key
where given.field_role = 'variable'
