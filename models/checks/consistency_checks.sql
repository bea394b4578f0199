-- Each query returns the rows that break its check.
with
-- Straight from the file's weights. Polls and periods are rescaled one by one, so only single ones compare.
cells_reproduce_weighted_means as (
    with from_respondents as (
        select
            used.fit_id,
            used.input_id,
            used.answer,
            sum(
                used.frequency * used.inside_share
                * if(fits.is_weighted, coalesce(own.given_weight, raw_rows.weight, 1), 1)
            ) as weight
        from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as used
        inner join {{ study_table('fits') }} as fits using (fit_id)
        inner join {{ ref('mrp_warehouse', 'stg_inputs__respondents') }} as raw_rows using (input_id, row_number)
        left join {{ study_table('question_weights') }} using (input_id, question)
        left join {{ ref('mrp_warehouse', 'int_question_weights') }} as own using (input_id, row_number, weight_number)
        where
            used.outcome = 'used' and used.frequency > 0
            and coalesce(fits.reweighting_input, fits.period_variable) is null
        group by all
    ),

    from_cells as (
        select
            fit_id,
            input_id,
            answer,
            sum(trials) as trials
        from {{ ref('mrp_warehouse', 'int_fit_cells') }}
        group by all
    )

    select
        fit_id,
        input_id,
        answer
    from from_respondents
    inner join {{ study_table('inputs') }} using (input_id)
    left join from_cells using (fit_id, input_id, answer)
    window by_survey as (partition by fit_id, input_id)
    qualify
        not has_polls
        and coalesce(abs(weight / sum(weight) over by_survey - trials / sum(trials) over by_survey), 1) > 1e-8
),

-- Each fit sees each row of each survey, whether it uses the row or not.
every_respondent_is_counted as (
    with read_rows as (
        select
            input_id,
            count(*) as row_count
        from {{ ref('mrp_warehouse', 'stg_inputs__respondents') }}
        group by all
    ),

    seen_rows as (
        select
            fit_id,
            input_id,
            count(distinct row_number) as row_count
        from {{ ref('mrp_warehouse', 'int_fit_respondents') }}
        group by all
    )

    select
        fits.fit_id,
        read_rows.input_id
    from {{ study_table('fits') }} as fits
    cross join read_rows
    left join seen_rows on fits.fit_id = seen_rows.fit_id and read_rows.input_id = seen_rows.input_id
    where seen_rows.row_count is distinct from read_rows.row_count
),

every_area_is_estimated as (
    select
        targets.question,
        targets.geography,
        areas.area_id
    from {{ study_table('targets') }} as targets
    inner join {{ ref('mrp_warehouse', 'areas') }} as areas using (geography)
    anti join {{ ref('mrp_warehouse', 'area_draws') }} using (question, geography, area_id)
    -- `only` may leave nobody in an area.
    where
        targets.among_voters_of is null
        and targets.fit_id not in (select cuts.fit_id from {{ study_table('frame_cuts') }} as cuts)
),

-- `estimates.respondents` may itself be withheld, so the count is the private one.
small_groups_are_withheld as (
    select
        estimates.question,
        estimates.geography,
        estimates.area_id
    from {{ ref('mrp_warehouse', 'estimates') }} as estimates
    inner join {{ ref('mrp_warehouse', 'int_areas') }} using (geography, area_id)
    left join {{ ref('mrp_warehouse', 'int_direct_estimates') }} as direct using (fit_id, period, area_number, answer)
    cross join {{ study_table('thresholds') }} as thresholds
    where coalesce(direct.respondents, 0) < thresholds.fewest_published and estimates.direct_estimate is not null
)

{{ summarize_check(
    'cells_reproduce_weighted_means', 'int_fit_cells',
    "Each survey's cells give the same answer shares as its weighted respondents.",
    'from cells_reproduce_weighted_means'
) }}
union all
{{ summarize_check(
    'every_respondent_is_counted', 'int_fit_respondents',
    'Every respondent read is used by each fit or counted under a reason.',
    'from every_respondent_is_counted'
) }}
union all
{{ summarize_check(
    'every_area_is_estimated', 'estimates',
    "Every area of a frame has an estimate for each of its geography's questions.",
    'from every_area_is_estimated'
) }}
union all
{{ summarize_check(
    'small_groups_are_withheld', 'estimates',
    'No raw mean of too few respondents is published.',
    'from small_groups_are_withheld'
) }}
