with reasons as (
    select
        fit_id,
        case outcome
            when 'no_answer' then 'gave no answer'
            when 'other_answer' then 'gave another answer'
            when 'not_asked' then 'were not asked'
            when 'outside_universe' then 'were filtered out'
            when 'outside_geography' then 'lived elsewhere'
            when 'missing_place' then 'could not be placed'
            when 'missing_variable' then 'lacked ' || missing_variable
            when 'missing_weight' then 'had no weight'
            when 'zero_weight' then 'had a weight of zero'
        end as reason,
        round(sum(respondents))::bigint as respondents
    from {{ ref('mrp_warehouse', 'int_fit_outcomes') }}
    where outcome <> 'used'
    group by all
),

left_out as (
    select
        fit_id,
        string_agg(format('{:,} who {}', respondents, reason), ', ' order by respondents desc, reason asc) as reasons
    from reasons
    where respondents > 0
    group by all
),

frames as (
    select
        geography,
        format('{:,} areas', count(*)) as areas
    from {{ ref('mrp_warehouse', 'int_areas') }}
    group by all
)

select
    'question' as kind,
    fits.question,
    fits.geography,
    concat_ws(
        ' ',
        format(
            'We estimated ''{}'' in {} (''{}'') by multilevel regression and poststratification, from {:,} respondents'
            || ' (effective size {:,}).',
            fits.question, frames.areas, fits.geography, fits.respondents, round(fits.effective_respondents)::bigint
        ),
        'We left out ' || left_out.reasons || '.',
        format('The answers of {:,} of them were not used, to protect them.', nullif(fits.withheld_respondents, 0)),
        'The formula was: ' || replace(regexp_replace(fits.formula, ' +', ' ', 'g'), chr(10), '; ') || '.',
        designs.design,
        format(
            'Each of {:,} posterior draws, from {}, was poststratified, and intervals are central.',
            fits.draw_count,
            case fits.method
                when 'approximation' then 'a Gaussian approximation with importance sampling of the scales'
                when 'refined' then 'MCMC started from a Gaussian approximation'
                else 'NUTS'
            end
        )
    ) as paragraph,
    {{ is_simulated() }} as is_simulated
from {{ ref('mrp_warehouse', 'fits') }} as fits
inner join {{ study_table('designs') }} as designs using (fit_id)
inner join frames on fits.geography = frames.geography
left join left_out using (fit_id)
union all
select
    'election' as kind,
    errors.election as question,
    errors.geography,
    format(
        'We estimated the election ''{}'' in {} (''{}''). {} The draws include errors with these standard deviations,'
        || ' in logits: {:.2f} for all areas together, {:.2f} for each group of areas, and {:.2f} for a typical area.',
        errors.election, frames.areas, errors.geography, designs.design,
        errors.national_sd, errors.group_sd, errors.area_sd
    ) as paragraph,
    errors.is_simulated
from {{ ref('mrp_warehouse', 'election_errors') }} as errors
inner join {{ study_table('designs') }} as designs
    on errors.election = designs.subject and errors.geography = designs.geography and designs.fit_id is null
inner join frames on errors.geography = frames.geography
order by all
