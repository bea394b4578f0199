with detailed as (
    select
        table_lines.geography,
        table_lines.own_key,
        table_lines.table_id,
        meanings.sex,
        meanings.stratum,
        meanings.age,
        meanings.education,
        sum(table_lines.amount) as amount
    from {{ ref('mrp_warehouse', 'int_acs_lines') }} as table_lines
    inner join {{ ref('mrp_warehouse', 'acs_lines') }} as meanings using (table_pattern, line_number)
    where meanings.education is not null
    group by all
),

races as (
    select * from {{ ref('mrp_warehouse', 'int_acs_races') }}
),

-- The race tables stop at "bachelor or more", which is split as all races of that sex split it.
education_splits as (
    select
        *,
        coalesce(amount / nullif(sum(amount) over (partition by geography, own_key, sex, stratum), 0), 0)
            as education_share
    from detailed
    where table_id = 'B15002'
),

education as (
    select
        races.geography,
        races.own_key,
        races.sex,
        races.race5,
        education_splits.education,
        races.amount * education_splits.education_share as amount
    from races
    inner join education_splits using (geography, own_key, sex, stratum)
    where races.family = 'education'
),

ages as (
    select
        geography,
        own_key,
        sex,
        race5,
        stratum as age,
        amount
    from races
    where family = 'age'
),

-- Only a seed for raking: within a sex and race, age and education start out independent.
education_by_age as (
    select
        ages.* exclude (amount),
        education.education,
        ages.amount * (education.amount + 0.1)
        / sum(education.amount + 0.1) over (partition by ages.geography, ages.own_key, ages.sex, ages.race5, ages.age)
            as amount
    from ages
    inner join education using (geography, own_key, sex, race5)
),

-- CVAP's lines don't overlap, but each is rounded, so they are scaled to its total.
cvap as (
    select
        geography,
        own_key,
        case line_number
            when 7 then 'white' when 13 then 'hispanic' when 5 then 'black' when 4 then 'asian' else 'other'
        end as race5,
        if(line_number > 2, amount, 0) as part,
        part * sum(if(line_number = 1, amount, 0)) over by_area / nullif(sum(part) over by_area, 0) as scaled
    from {{ ref('mrp_warehouse', 'int_acs_lines') }}
    where table_id = 'CVAP'
    window by_area as (partition by geography, own_key)
),

census_tables as (
    select
        'education' as census_table,
        *
    from education
    union all by name
    select
        'education_age' as census_table,
        *
    from education_by_age
    union all by name
    select
        'age' as census_table,
        *
    from ages
    union all by name
    select
        'age_education' as census_table,
        *
    from detailed
    where table_id = 'B15001'
    union all by name
    select
        'citizens' as census_table,
        *
    from races
    where family = 'citizens'
    union all by name
    select
        'citizens' as census_table,
        geography,
        own_key,
        race5,
        scaled as amount
    from cvap
)

select
    inputs.input_id,
    census_tables.own_key,
    census_tables.amount,
    dense_rank() over (
        order by census_tables.sex, census_tables.race5, census_tables.age, census_tables.education
    )::integer as pattern_row,
    map {
        'sex': census_tables.sex,
        'race': replace(census_tables.race5, 'asian', 'other'),
        'race5': census_tables.race5,
        'age': census_tables.age,
        'education': census_tables.education,
        'degree': if(census_tables.education in ('bachelor', 'graduate'), 'college', 'no_college')
    } as levels
from census_tables
inner join {{ study_table('inputs') }} as inputs
    on census_tables.geography = inputs.owner_name and census_tables.census_table = inputs.census_table
