-- All that is known of where a respondent lives, as far as one geography can use it.
with levels as (
    select * from {{ ref('mrp_warehouse', 'int_pattern_levels') }}
),

addresses as (
    select
        geographies.geography,
        respondents.input_id,
        respondents.row_number,
        reported.raw_area is not null as is_reported,
        reported.area_number as reported_area,
        if(is_reported, null, parents.level_key) as parent_key,
        if(is_reported or geographies.crosswalk_rule is null, null, respondents.zip) as zip,
        if(is_reported, null, refinements.level_key) as refining_level
    from {{ ref('mrp_warehouse', 'int_respondents') }} as respondents
    cross join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
    left join levels as spelled
        on
            respondents.input_id = spelled.input_id and respondents.row_number = spelled.pattern_row
            and spelled.field_role = 'area' and geographies.geography = spelled.field_name
    left join {{ ref('mrp_warehouse', 'int_reported_areas') }} as reported
        on
            respondents.input_id = reported.input_id and geographies.geography = reported.geography
            and spelled.level_name = reported.raw_area
    left join levels as parents
        on
            respondents.input_id = parents.input_id and respondents.row_number = parents.pattern_row
            and parents.field_role = 'variable' and geographies.parent_variable = parents.field_name
            and geographies.geography in (
                select areas.geography from {{ ref('mrp_warehouse', 'int_area_populations') }} as areas
                where areas.parent_key is not null
            )
    left join levels as refinements
        on
            respondents.input_id = refinements.input_id and respondents.row_number = refinements.pattern_row
            and refinements.field_role = 'variable' and geographies.crosswalk_variable = refinements.field_name
    where geographies.is_fitted
)

select
    *,
    dense_rank() over (order by geography, is_reported, reported_area, parent_key, zip, refining_level)::integer
        as address_id
from addresses
