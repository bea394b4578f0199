-- Hur and Achen (2013): with c a group's weighted share of yes and v the official one, yes is
-- weighted by v / c and no by (1 - v) / (1 - c).
with groups_of_respondents as (
    select
        used.fit_id,
        used.input_id,
        used.profile_id,
        used.answer,
        fits.reweighting_input,
        profiles.level_key,
        profiles.level_name,
        {{ exact_sum('used.frequency * used.inside_share * used.fit_weight') }} as weight
    from {{ study_table('fits') }} as fits
    inner join {{ study_table('inputs') }} as inputs on fits.reweighting_input = inputs.input_id
    inner join {{ ref('mrp_warehouse', 'int_fit_respondents') }} as used using (fit_id)
    inner join {{ ref('mrp_warehouse', 'int_profiles') }} as profiles
        on
            used.input_id = profiles.input_id and used.profile_id = profiles.profile_id
            and inputs.owner_name = profiles.variable_name
    where used.outcome = 'used' and used.frequency > 0
    group by all
),

shares as (
    select
        grouped.*,
        {{ to_number('official.level_name') }} as official_share,
        round(
            sum(if(grouped.answer = 'positive', grouped.weight, 0)) over by_group / sum(grouped.weight) over by_group,
            10
        ) as survey_share
    from groups_of_respondents as grouped
    left join {{ ref('mrp_warehouse', 'int_file_attributes') }} as official
        on grouped.reweighting_input = official.input_id and grouped.level_key = official.own_key
    window by_group as (partition by grouped.fit_id, grouped.input_id, grouped.level_key)
)

select
    *,
    case
        when official_share not between 0 and 1 or survey_share in (0, 1) then null
        when answer = 'positive' then official_share / survey_share
        else (1 - official_share) / (1 - survey_share)
    end as weight_factor
from shares
