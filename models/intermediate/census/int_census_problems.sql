with table_lines as (
    select * from {{ ref('mrp_warehouse', 'int_acs_lines') }}
),

frames as (
    select
        owner_name as geography,
        input_id
    from {{ study_table('inputs') }}
    where census_table in ('education', 'education_age')
),

frame_tables as (
    select
        table_lines.geography,
        table_lines.table_id,
        meanings.line_number,
        min(table_lines.input_id) as input_id,
        any_value(table_lines.race_letter) as race_letter
    from (select distinct
        geography,
        table_id,
        table_pattern,
        race_letter,
        input_id
    from table_lines) as table_lines
    inner join {{ ref('mrp_warehouse', 'acs_lines') }} as meanings using (table_pattern)
    group by table_lines.geography, table_lines.table_id, meanings.line_number
    -- Without its race tables, B01001 is read only for the total population.
    qualify
        table_lines.table_id <> 'B01001'
        or bool_or(table_lines.table_id = 'B01001H') over (partition by table_lines.geography)
),

counted_areas as (
    select distinct
        geography,
        own_key
    from table_lines
    where table_id = 'B15002'
),

-- A race table may be suppressed. An all-races table may not, and no table may lack lines.
gaps as (
    select
        'census_tables_are_complete' as check_name,
        frame_tables.input_id,
        frame_tables.table_id as column_name,
        format('''{}'' from line {}', counted_areas.own_key, min(frame_tables.line_number)) as example
    from frame_tables
    inner join counted_areas using (geography)
    left join table_lines using (geography, own_key, table_id, line_number)
    where
        (frame_tables.race_letter = '' and table_lines.amount is null)
        or (frame_tables.race_letter in ('B', 'H', 'I') and table_lines.own_key is null)
    group by frame_tables.input_id, frame_tables.table_id, counted_areas.own_key
),

suppressed as (
    select distinct
        'race_tables_are_published' as check_name,
        frames.input_id,
        format('{} in ''{}''', races.race5, races.own_key) as example
    from {{ ref('mrp_warehouse', 'int_acs_races') }} as races
    inner join frames using (geography)
    where races.is_suppressed
),

summed as (
    select
        geography,
        own_key,
        sum(amount) as amount
    from {{ ref('mrp_warehouse', 'int_acs_races') }}
    where family = 'education'
    group by all
),

table_lengths as (
    select
        min(input_id) as input_id,
        table_id,
        max(line_number) as last_line
    from table_lines
    group by geography, table_id
),

unknown_layouts as (
    select
        'census_layouts_are_known' as check_name,
        table_lengths.input_id,
        table_lengths.table_id as column_name,
        format('{} lines', table_lengths.last_line) as example
    from table_lengths
    inner join {{ ref('mrp_warehouse', 'acs_covariates') }} as covariates using (table_id)
    group by all
    having not bool_or(table_lengths.last_line between covariates.fewest_lines and covariates.most_lines)
),

wrong_totals as (
    select
        'census_cells_add_up' as check_name,
        totals.input_id,
        totals.table_id as column_name,
        format('''{}'' ({:.0f}, not {:.0f})', totals.own_key, summed.amount, totals.amount) as example
    from summed
    inner join table_lines as totals using (geography, own_key)
    where totals.table_id = 'B15002' and totals.line_number = 1 and abs(summed.amount - totals.amount) > 0.5
)

select * from gaps
union all by name
select * from suppressed
union all by name
select * from wrong_totals
union all by name
select * from unknown_layouts
