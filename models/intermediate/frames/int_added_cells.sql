with cell_levels as (
    select distinct
        inputs.owner_name as geography,
        inputs.input_id,
        inputs.kind,
        patterns.profile_id,
        { 'variable_name': levels.field_name, 'level_key': levels.level_key } as own_level
    from {{ study_table('inputs') }} as inputs
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
        on inputs.owner_name = geographies.geography
    inner join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as patterns using (input_id)
    inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels using (input_id, pattern_row)
    where
        geographies.fills_seed and inputs.kind in ('seed', 'margin')
        and levels.field_role = 'variable' and patterns.has_every_level
),

cells as (
    select
        geography,
        input_id,
        kind,
        list(own_level) as levels
    from cell_levels
    group by geography, input_id, kind, profile_id
),

seed_cells as (
    select * from cells
    where kind = 'seed'
),

-- A margin's cell that the seed lacks, with each combination of the seed's other variables.
candidates as (
    select distinct
        seed_cells.input_id,
        list_sort(wanted.levels || list_filter(
            seed_cells.levels,
            lambda own: own.variable_name not in list_transform(wanted.levels, lambda their: their.variable_name)
        )) as levels
    from cells as wanted
    anti join seed_cells as held on wanted.geography = held.geography and list_has_all(held.levels, wanted.levels)
    inner join seed_cells on wanted.geography = seed_cells.geography
),

-- Where one variable tells another, as education tells degree, a new cell must agree.
implications as (
    select distinct
        given.input_id,
        given.own_level as given_level,
        told.own_level as told_level
    from cell_levels as given
    inner join cell_levels as told using (input_id, profile_id)
    where given.kind = 'seed'
    window by_pair as (partition by given.input_id, given.own_level.variable_name, told.own_level.variable_name)
    qualify count(distinct given_level) over by_pair = count(distinct [given_level, told_level]) over by_pair
),

-- Each level implies itself, so one that the seed lacks altogether stays a fault.
added as (
    select
        candidates.input_id,
        candidates.levels,
        unnest(candidates.levels) as own_level
    from candidates
    inner join implications
        on candidates.input_id = implications.input_id and list_contains(candidates.levels, implications.given_level)
    group by candidates.input_id, candidates.levels
    having
        bool_and(list_contains(candidates.levels, implications.told_level))
        and count(distinct implications.given_level) = len(candidates.levels)
)

select
    input_id,
    bit_xor({{ level_hash('own_level.variable_name', 'own_level.level_key') }}) over (partition by input_id, levels)
        as profile_id,
    own_level.variable_name,
    own_level.level_key
from added
