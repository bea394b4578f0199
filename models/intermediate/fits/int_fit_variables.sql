-- A variable of the survey is a category, unless the study treats it as a number or the frame
-- gives one number for each area, as a frame with covariates beside its cells does.
with worded as (
    select distinct variable_name
    from {{ ref('mrp_warehouse', 'int_levels') }}
    where try_cast(level_name as double) is null
),

candidates as (
    select distinct
        fits.geography,
        variables.variable_name
    from {{ study_table('fit_variables') }} as variables
    inner join {{ study_table('fits') }} as fits using (fit_id)
    anti join worded using (variable_name)
    where variables.origin = 'cell' and not variables.is_category
),

levels_per_area as (
    select
        cells.geography,
        cells.area_number,
        profiles.variable_name,
        count(distinct profiles.level_key) as level_count
    from candidates
    inner join {{ ref('mrp_warehouse', 'int_frame_profiles') }} as profiles using (geography, variable_name)
    inner join {{ ref('mrp_warehouse', 'int_frame_cells') }} as cells using (geography, profile_id)
    group by all
),

covariates as (
    select
        geography,
        variable_name
    from levels_per_area
    group by all
    having max(level_count) = 1
)

select
    variables.fit_id,
    fits.geography,
    variables.variable_name,
    variables.origin,
    variables.is_number or covariates.variable_name is not null and not variables.is_category as is_numeric
from {{ study_table('fit_variables') }} as variables
inner join {{ study_table('fits') }} as fits using (fit_id)
left join covariates using (geography, variable_name)
