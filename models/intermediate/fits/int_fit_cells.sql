-- Within each poll the weights add up to Kish's effective size, (sum w)^2 / sum w^2.
with weighted as (
    select
        respondents.fit_id,
        respondents.input_id,
        respondents.poll,
        respondents.place_id,
        profiles.cell_profile_id as profile_id,
        profiles.period,
        respondents.answer,
        respondents.frequency * respondents.inside_share as frequency,
        respondents.fit_weight * coalesce(reweightings.weight_factor, 1) as weight
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as respondents
    inner join {{ ref('mrp_warehouse', 'int_fit_profiles') }} as profiles using (fit_id, input_id, profile_id)
    left join {{ ref('mrp_warehouse', 'int_reweightings') }} as reweightings
        using (fit_id, input_id, profile_id, answer)
    where respondents.outcome = 'used' and respondents.frequency > 0
),

-- Each period's weights may have a scale of their own.
waves as (
    select
        fit_id,
        input_id,
        poll,
        period,
        {{ exact_sum('frequency * 1e6') }} as respondents,
        {{ exact_sum('frequency * weight * 1e6') }} / respondents as mean_weight,
        {{ exact_sum('frequency * weight * weight * 1e6') }} / mean_weight ** 2 as squares
    from weighted
    group by fit_id, input_id, poll, period
),

scales as (
    select
        *,
        list_sum(list_sort(list(respondents) over by_poll)) / list_sum(list_sort(list(squares) over by_poll))
        / mean_weight as weight_scale
    from waves
    window by_poll as (partition by fit_id, input_id, poll)
)

select
    weighted.* exclude (frequency, weight),
    {{ exact_sum('weighted.frequency') }} as respondents,
    {{ exact_sum('weighted.frequency * weighted.weight * scales.weight_scale') }} as trials,
    {{ exact_sum('weighted.frequency * (weighted.weight * scales.weight_scale) ** 2') }} as squared_weights
from weighted
inner join scales
    on
        weighted.fit_id = scales.fit_id and weighted.input_id = scales.input_id and weighted.poll = scales.poll
        and weighted.period is not distinct from scales.period
group by all
-- Each fit reads its own cells, and need not scan the others.
order by weighted.fit_id
