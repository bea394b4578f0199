{#-
A raw mean is withheld if it is of too few respondents, or if other published means could be taken
from it to leave too few: those of its own periods, of another geography's areas, or of another
question on the same column.
-#}
with means as (
    select distinct
        direct.fit_id,
        direct.period,
        direct.area_number,
        direct.respondents,
        thresholds.fewest_published,
        direct.respondents < thresholds.fewest_published as is_small,
        round(direct.respondents) < thresholds.fewest_for_own_effect as is_lone
    from {{ ref('mrp_warehouse', 'int_direct_estimates') }} as direct
    cross join {{ study_table('thresholds') }} as thresholds
),

over_small_periods as (
    select
        fit_id,
        'all' as period,
        area_number
    from means
    where is_small and means.period <> 'all'
    group by fit_id, area_number
    having sum(respondents) < any_value(fewest_published)
),

shared as (
    select
        fits.*,
        fields.input_id,
        fields.column_name,
        fields.field_role
    from {{ study_table('fits') }} as fits
    inner join {{ study_table('fields') }} as fields on fits.question = fields.field_name
    where fields.field_role in ('answer', 'successes')
    qualify count(*) over (partition by fields.input_id, fields.column_name) > 1
),

-- Fits of the very same respondents, as two cuts of one scale are, stand or fall together.
samples as (
    select
        used.fit_id,
        max(shared.geography) as geography,
        sum(hash(used.input_id, used.row_number, used.frequency, shared.column_name, shared.period_variable))
            as sample_hash
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as used
    left join shared using (fit_id, input_id)
    where used.outcome = 'used'
    group by used.fit_id
),

twins as (
    select
        fit_id as twin_id,
        min(fit_id) over (partition by geography, sample_hash) as fit_id
    from samples
),

fits as (
    select
        *,
        count(*) over (partition by input_id, column_name, geography) > 1 as has_neighbours
    from shared
    semi join twins using (fit_id)
),

place_areas as (
    select * from {{ ref('mrp_warehouse', 'int_place_areas') }}
    where is_in_area
),

small_places as (
    select
        fits.fit_id,
        fits.geography,
        means.period,
        place_areas.place_id,
        sum(place_areas.area_share) as small_share,
        sum(if(means.is_lone, place_areas.area_share, 0)) as lone_share
    from means
    inner join {{ study_table('fits') }} as fits using (fit_id)
    inner join place_areas using (geography, area_number)
    where means.is_small
    group by all
),

-- Only these respondents can be given away, which spares joining all the rest.
few as (
    select distinct
        addresses.input_id,
        addresses.row_number
    from {{ ref('mrp_warehouse', 'int_respondent_addresses') }} as addresses
    inner join {{ ref('mrp_warehouse', 'int_places') }} as places using (address_id)
    semi join small_places on places.geography = small_places.geography and places.place_id = small_places.place_id
),

respondents as (
    select
        used.fit_id,
        fits.column_name,
        fits.geography,
        fits.has_neighbours,
        used.input_id,
        used.row_number,
        used.place_id,
        used.frequency * used.inside_share as people,
        unnest(list_distinct(['all', periods.period])) as period,
        if(fits.field_role = 'successes', used.answer, '') as part_of_row
    from {{ ref('mrp_warehouse', 'int_fit_respondents') }} as used
    inner join fits using (fit_id, input_id)
    left join few using (input_id, row_number)
    inner join {{ ref('mrp_warehouse', 'int_fit_profiles') }} as periods using (fit_id, input_id, profile_id)
    where used.outcome = 'used' and (fits.has_neighbours or few.row_number is not null)
),

over_small_areas as (
    select
        elsewhere.fit_id,
        elsewhere.period,
        place_areas.area_number
    from small_places
    inner join respondents as hidden using (fit_id, period, place_id)
    inner join respondents as elsewhere using (column_name, input_id, row_number, part_of_row)
    inner join place_areas on elsewhere.geography = place_areas.geography and elsewhere.place_id = place_areas.place_id
    cross join {{ study_table('thresholds') }} as thresholds
    where hidden.fit_id <> elsewhere.fit_id
    group by elsewhere.fit_id, elsewhere.period, place_areas.area_number, hidden.fit_id, hidden.period = 'all'
    having
        round(sum(hidden.people * small_places.lone_share * place_areas.area_share), 6) >= 0.5
        and round(round(sum(hidden.people * small_places.small_share * place_areas.area_share), 6))
        < any_value(thresholds.fewest_for_own_effect)
),

published as (
    select
        respondents.* exclude (people),
        means.area_number,
        respondents.people * place_areas.area_share as people
    from respondents
    inner join place_areas using (geography, place_id)
    inner join means using (fit_id, period, area_number)
    where respondents.has_neighbours and not means.is_small
),

-- No sum or difference of an area's means can part respondents who are in just the same ones.
memberships as (
    select
        geography,
        area_number,
        input_id,
        column_name,
        row_number,
        part_of_row,
        sum(hash(fit_id, period)) as holders,
        max(people) as people
    from published
    group by all
),

in_small_groups as (
    select memberships.*
    from memberships
    cross join {{ study_table('thresholds') }} as thresholds
    qualify
        round(sum(people) over (partition by area_number, holders), 6)
        between 0.5 and thresholds.fewest_for_own_effect - 0.5
),

over_small_groups as (
    select
        fit_id,
        period,
        area_number
    from published
    semi join in_small_groups using (geography, area_number, input_id, column_name, row_number, part_of_row)
)

select
    fit_id,
    period,
    area_number
from means
where is_small
union
select * from over_small_periods
union
select
    twins.twin_id as fit_id,
    exposing.period,
    exposing.area_number
from (
    select * from over_small_areas
    union
    select * from over_small_groups
) as exposing
inner join twins using (fit_id)
