with results as (
    select * from {{ ref('mrp_warehouse', 'outside_results') }}
    where proxy is null
),

estimates as (
    select
        results.check_name,
        results.area_number,
        results.model_name as method,
        draws.estimate,
        draws.lower_90,
        draws.upper_90
    from results
    inner join {{ ref('mrp_warehouse', 'area_draws') }} as draws using (question, geography, area_number)
    where {{ match_key('draws.period') }} = {{ match_key('results.period') }}
    union all by name
    select
        results.check_name,
        results.area_number,
        'direct' as method,
        direct.direct_estimate as estimate,
        direct.lower_90,
        direct.upper_90,
        direct.respondents as sampled
    from results
    inner join {{ ref('mrp_warehouse', 'int_direct_intervals') }} as direct using (question, geography, area_number)
    cross join {{ study_table('thresholds') }} as thresholds
    -- A score, less the published points, would tell a lone respondent's answer.
    where
        round(direct.respondents) >= thresholds.fewest_for_own_effect
        and {{ match_key('direct.period') }} = {{ match_key('results.period') }}
    union all by name
    select
        results.check_name,
        results.area_number,
        results.model_name as method,
        votes.estimate,
        votes.lower_90,
        votes.upper_90,
        if(votes.party_count = 2, votes.win_probability, null) as win_probability
    from results
    inner join {{ ref('mrp_warehouse', 'vote_draws') }} as votes using (election, geography, area_number)
    where votes.party = results.party or (results.party is null and votes.party_number = 0)
    union all by name
    select
        check_name,
        area_number,
        proxy as method,
        known_share as estimate
    from {{ ref('mrp_warehouse', 'outside_results') }}
    where proxy is not null
)

select
    estimates.*,
    results.geography,
    results.known_share as truth,
    results.weight,
    coalesce(results.question, results.election) as question
from estimates
inner join results using (check_name, area_number)
