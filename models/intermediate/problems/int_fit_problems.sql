with inputs as (
    select * from {{ study_table('inputs') }}
),

fit_levels as (
    select * from {{ ref('mrp_warehouse', 'int_fit_levels') }}
    where origin is not null and level_key is not null
),

variable_columns as (
    select
        input_id,
        field_name as variable_name,
        last(column_name order by field_number) as column_name
    from {{ study_table('fields') }}
    where field_role = 'variable'
    group by all
),

frame_levels as (
    select distinct
        input_id,
        geography,
        variable_name,
        level_key,
        level_name
    from {{ ref('mrp_warehouse', 'int_frame_profiles') }}
),

framed_variables as (
    select distinct
        geography,
        variable_name
    from frame_levels
    where level_key is not null
),

fit_only_levels as (
    select
        variable_name,
        {{ match_key('level_name') }} as level_key
    from {{ study_table('fit_only_levels') }}
),

unframed as (
    select
        input_id,
        geography,
        variable_name,
        level_name,
        max(respondents) as row_count
    from fit_levels
    anti join frame_levels using (geography, variable_name, level_key)
    anti join fit_only_levels using (variable_name, level_key)
    where origin = 'cell' and not is_numeric
    group by all
),

-- Each suggestion scans the frame's levels, so a variable with very many unmatched levels gets none.
few_unframed as (
    select * from unframed
    qualify count(*) over (partition by input_id, geography, variable_name) <= 30
),

nearest_levels as (
    select
        few_unframed.input_id,
        few_unframed.variable_name,
        few_unframed.level_name,
        arg_min(
            frame_levels.level_name,
            (
                -jaro_winkler_similarity(lower(frame_levels.level_name), lower(few_unframed.level_name)),
                frame_levels.level_name
            )
        ) as nearest_level
    from few_unframed
    inner join frame_levels using (geography, variable_name)
    where frame_levels.level_key is not null
    group by all
),

unframed_levels as (
    select distinct
        'survey_levels_are_in_frame' as check_name,
        unframed.input_id,
        coalesce(variable_columns.column_name, unframed.variable_name) as column_name,
        concat(
            format('''{}''', unframed.level_name),
            format(' (nearest: ''{}'')', nearest_levels.nearest_level)
        ) as example,
        unframed.row_count
    from unframed
    semi join framed_variables using (geography, variable_name)
    left join nearest_levels using (input_id, variable_name, level_name)
    left join variable_columns using (input_id, variable_name)
),

cell_variables as (
    select * from fit_levels
    where origin = 'cell' and not is_numeric
),

cut_variables as (
    select
        fits.geography,
        cuts.variable_name
    from {{ study_table('frame_cuts') }} as cuts
    inner join {{ study_table('fits') }} as fits using (fit_id)
),

unsurveyed as (
    select frame_levels.*
    from frame_levels
    anti join fit_levels using (geography, variable_name, level_key)
    semi join cell_variables using (geography, variable_name)
    anti join cut_variables using (geography, variable_name)
    where frame_levels.level_key is not null
),

level_shares as (
    select
        profiles.geography,
        profiles.variable_name,
        profiles.level_key,
        sum(cells.population) / sum(sum(cells.population)) over by_variable as level_share,
        count(*) over by_variable as level_count
    from {{ ref('mrp_warehouse', 'int_frame_profiles') }} as profiles
    semi join unsurveyed using (geography, variable_name)
    inner join {{ ref('mrp_warehouse', 'int_frame_cells') }} as cells using (geography, profile_id)
    group by profiles.geography, profiles.variable_name, profiles.level_key
    window by_variable as (partition by profiles.geography, profiles.variable_name)
),

-- A level such as `Total` would count everyone twice, and so has half of all that is counted.
unsurveyed_levels as (
    select
        if(
            {{ is_total_mark('unsurveyed.level_key') }}
            or (level_shares.level_count > 2 and abs(level_shares.level_share - 0.5) < 0.001),
            'frames_have_no_totals',
            'frame_levels_are_surveyed'
        ) as check_name,
        unsurveyed.input_id,
        unsurveyed.variable_name as column_name,
        format('''{}''', unsurveyed.level_name) as example
    from unsurveyed
    left join level_shares using (geography, variable_name, level_key)
),

other_levels as (
    select
        'variables_are_numbers' as check_name,
        fit_levels.input_id,
        variable_columns.column_name,
        format('''{}''', fit_levels.level_name) as example
    from fit_levels
    inner join variable_columns using (input_id, variable_name)
    where fit_levels.is_numeric and try_cast(fit_levels.level_name as double) is null
    group by all
),

outcomes as (
    select
        outcomes.*,
        inputs.allow_missing,
        coalesce(
            variable_columns.column_name,
            outcomes.missing_variable,
            if(outcomes.outcome = 'missing_weight', inputs.amount_column, null)
        ) as column_name,
        sum(if(outcomes.outcome like 'missing%', outcomes.respondents, 0)) over by_survey
        / sum(if(outcomes.outcome like 'missing%' or outcomes.outcome = 'used', outcomes.respondents, 0)) over by_survey
            as missing_share
    from {{ ref('mrp_warehouse', 'int_fit_outcomes') }} as outcomes
    inner join inputs using (input_id)
    left join variable_columns
        on outcomes.input_id = variable_columns.input_id and outcomes.missing_variable = variable_columns.variable_name
    window by_survey as (partition by outcomes.fit_id, outcomes.input_id)
),

incomplete as (
    select
        if(missing_share > allow_missing + 1e-9, 'few_respondents_are_incomplete', 'respondents_are_complete')
            as check_name,
        input_id,
        column_name,
        format('{} in up to {:.1f}% of answers', replace(outcome, '_', ' '), 100 * max(missing_share)) as example,
        max(respondents) as row_count
    from outcomes
    where outcome like 'missing%' and respondents > 0
    group by check_name, input_id, column_name, outcome
),

-- The few who aren't citizens may be passed over, but not the many who aren't registered.
partial_turnouts as (
    select
        'turnout_is_of_everyone' as check_name,
        asked.input_id,
        format('''{}''', fits.question) as example
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as asked
    inner join {{ study_table('fits') }} as fits using (fit_id)
    where fits.sets_turnout_of_others and asked.outcome in ('used', 'outside_universe')
    group by all
    having sum(if(asked.outcome = 'used', asked.frequency, 0)) < 0.88 * sum(asked.frequency)
),

empty_fits as (
    select
        'fits_have_respondents' as check_name,
        min(input_id) as input_id,
        format('''{}'' ({})', fit_id, string_agg(format('{:.0f} {}', respondents, outcome), ', ' order by outcome))
            as example
    from outcomes
    group by fit_id
    having sum(if(outcome = 'used', respondents, 0)) = 0
),

reported as (
    select
        *,
        sum(if(area_number is null, row_count, 0)) over by_survey / sum(row_count) over by_survey as unknown_share,
        count(distinct area_number) over by_survey as areas_reached
    from {{ ref('mrp_warehouse', 'int_reported_areas') }}
    where area_key is not null
    window by_survey as (partition by input_id, geography)
),

area_counts as (
    select
        geography,
        count(*) as area_count
    from {{ ref('mrp_warehouse', 'int_areas') }}
    group by all
),

reweightings as (
    select
        if(official_share between 0 and 1, 'reweighted_groups_have_both_answers', 'reweighted_groups_have_shares')
            as check_name,
        reweighting_input as input_id,
        format('''{}''', coalesce(level_name, '')) as example
    from {{ ref('mrp_warehouse', 'int_reweightings') }}
    where weight_factor is null
    group by all
),

unreached_areas as (
    select areas.*
    from {{ ref('mrp_warehouse', 'int_areas') }} as areas
    anti join reported using (geography, area_number)
),

-- A well-sampled area that the frame lacks is misspelt if an unreached one looks like it, and is of
-- another plan if the frame has its state.
suspect_areas as (
    select
        reported.input_id,
        reported.geography,
        reported.raw_area
    from reported
    where
        reported.area_number is null and reported.row_count >= 10
        and (
            exists (
                select 1 from {{ ref('mrp_warehouse', 'int_areas') }} as areas
                where areas.geography = reported.geography and areas.state_postal = reported.state_postal
            )
            or exists (
                select 1 from unreached_areas
                where
                    unreached_areas.geography = reported.geography and reported.key_style = 'as_spelled'
                    and regexp_replace(unreached_areas.area_key, '\D', '', 'g')
                    = regexp_replace(reported.area_key, '\D', '', 'g')
                    and jaro_winkler_similarity(unreached_areas.area_key, reported.area_key) > 0.8
            )
        )
),

-- Unknown areas in the survey and unreached ones in the frame together point to two spellings.
unknown_areas as (
    select
        if(
            not inputs.allow_outside and (
                suspect_areas.raw_area is not null
                or reported.unknown_share > 0.1 and reported.areas_reached < 0.9 * area_counts.area_count
                and reported.key_style = 'as_spelled'
            ),
            'survey_areas_match_frame',
            'survey_areas_are_in_frame'
        ) as check_name,
        reported.input_id,
        reported.column_name,
        format('''{}''', reported.raw_area) as example,
        reported.row_count
    from reported
    inner join inputs using (input_id)
    inner join area_counts using (geography)
    left join suspect_areas using (input_id, geography, raw_area)
    where reported.area_number is null
),

addresses as (
    select
        addresses.*,
        places.placed_by,
        places.has_zip,
        avg((places.placed_by = 'outside')::integer) over (partition by addresses.geography, addresses.input_id)
            as outside_share
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }} as addresses
    inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (address_id)
    where not addresses.is_reported
),

-- So do unknown and unreached parent groups, unless they are matched as US states.
unreached_parents as (
    select distinct areas.geography
    from {{ ref('mrp_warehouse', 'int_area_populations') }} as areas
    anti join addresses using (geography, parent_key)
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies using (geography)
    anti join {{ study_table('fields') }} as fields
        on geographies.parent_variable = fields.field_name and fields.is_us_state
    where areas.parent_key is not null
),

unplaced as (
    select
        case
            when addresses.placed_by <> 'outside' then 'zip_codes_are_matched'
            when addresses.outside_share > 0.02 and unreached_parents.geography is not null and not inputs.allow_outside
                then 'survey_areas_match_frame'
            else 'respondents_are_in_geography'
        end as check_name,
        addresses.input_id,
        addresses.geography,
        if(addresses.placed_by = 'outside', null, inputs.origin_column) as column_name,
        format(
            '''{}'' in {}',
            if(addresses.placed_by = 'outside', coalesce(upper(addresses.parent_key), addresses.zip), addresses.zip),
            addresses.geography
        ) as example,
        count(*) as row_count
    from addresses
    inner join inputs using (input_id)
    left join unreached_parents using (geography)
    where addresses.placed_by = 'outside' or (addresses.has_zip and addresses.placed_by <> 'zip')
    group by all
)

select * from unframed_levels
{% for problems in [
    'unsurveyed_levels', 'other_levels', 'incomplete', 'partial_turnouts', 'empty_fits', 'reweightings',
    'unknown_areas', 'unplaced'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
