-- Raw weighted means. A respondent whose ZIP spans areas counts in each by its share.
{% set answer_value -%}
    if(questions.kind = 'numeric', try_cast(by_area.answer as double), (by_area.answer = questions.answer)::integer)
{%- endset %}

with cells as (
    select
        cells.* exclude (answer, period),
        if(
            fits.question in (
                select items.scale_name
                from {{ study_table('scale_items') }} as items
            ),
            '',
            cells.answer
        )
            as answer,
        fits.geography,
        fits.question,
        cells.period as period_level
    from {{ ref('mrp_warehouse', 'int_fit_cells') }} as cells
    inner join {{ study_table('fits') }} as fits using (fit_id)
),

by_place as (
    select
        fit_id,
        geography,
        question,
        place_id,
        answer,
        unnest(if(period_level is null, ['all'], ['all', period_level])) as period,
        respondents,
        trials,
        squared_weights
    from cells
),

by_area as (
    select
        by_place.fit_id,
        by_place.question,
        by_place.period,
        place_areas.area_number,
        by_place.answer,
        {{ exact_sum('by_place.respondents * place_areas.area_share') }} as respondents,
        {{ exact_sum('by_place.trials * place_areas.area_share') }} as trials,
        {{ exact_sum('by_place.squared_weights * place_areas.area_share ** 2') }} as squared_weights
    from by_place
    inner join {{ ref('mrp_warehouse', 'int_place_areas') }} as place_areas using (geography, place_id)
    where place_areas.is_in_area
    group by all
)

select
    by_area.fit_id,
    by_area.period,
    by_area.area_number,
    questions.answer,
    round({{ exact_sum('by_area.respondents') }}, 6) as respondents,
    {{ exact_sum('by_area.trials') }} ** 2 / nullif({{ exact_sum('by_area.squared_weights') }}, 0)
        as effective_respondents,
    {{ exact_sum('by_area.trials * ' ~ answer_value) }}
    / nullif({{ exact_sum('by_area.trials') }}, 0) as direct_estimate
from by_area
inner join {{ study_table('questions') }} as questions using (question)
group by all
