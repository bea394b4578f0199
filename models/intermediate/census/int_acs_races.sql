{#-
The race tables overlap: only the white one leaves out Hispanics. White and Hispanic are taken as
published; Black and Asian too, as far as the published total has room; and the rest is `other`.
What the total has beyond every published table is shared among the suppressed ones, by their size
in the area's other tables, or else equally.
-#}
with strata as (
    select
        table_lines.geography,
        table_lines.own_key,
        meanings.family,
        meanings.sex,
        meanings.stratum,
        table_lines.race_letter,
        if(count(table_lines.amount) = count(*), sum(table_lines.amount), null) as amount
    from {{ ref('mrp_warehouse', 'int_acs_lines') }} as table_lines
    inner join {{ ref('mrp_warehouse', 'acs_lines') }} as meanings using (table_pattern, line_number)
    where meanings.stratum is not null
    group by all
),

asian_frames as (
    select distinct inputs.owner_name as geography
    from {{ study_table('fields') }} as fields
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.census_table is not null and fields.field_name = 'race5'
),

divided_families as (
    select distinct
        geography,
        family
    from strata
    where race_letter <> '' or family = 'education'
),

totals as (
    select
        * exclude (race_letter, amount),
        amount as total,
        unnest(['H', 'I', 'B', 'D', 'C', 'E', 'G']) as race_letter,
        unnest(['white', 'hispanic', 'black', if(geography in (from asian_frames), 'asian', null)]) as race5
    from strata
    -- B01001 may be read only for the total population, without its race tables.
    semi join divided_families using (geography, family)
    where strata.race_letter = '' and amount is not null
),

sized as (
    select
        totals.*,
        strata.amount,
        totals.race_letter in ('H', 'I') as is_exclusive,
        coalesce(sum(strata.amount) over by_race / nullif(sum(totals.total + 0 * strata.amount) over by_race, 0), 0.005)
        + 1e-6 as usual_share
    from totals
    left join strata using (geography, own_key, family, sex, stratum, race_letter)
    window by_race as (partition by totals.geography, totals.own_key, totals.race_letter)
),

measured as (
    select
        *,
        sum(if(is_exclusive and amount is not null, amount, 0)) over by_stratum as exclusive,
        sum(if(race5 in ('black', 'asian') and amount is not null, amount, 0)) over by_stratum as overlapping,
        sum(if(race5 is null and amount is not null, amount, 0)) over by_stratum as minor,
        usual_share / sum(if(amount is null, usual_share, 0)) over by_stratum as suppressed_share
    from sized
    window by_stratum as (partition by geography, own_key, family, sex, stratum)
),

named as (
    select
        *,
        greatest(total - exclusive, 0) as room,
        greatest(room - overlapping, 0) as remainder,
        case
            when amount is null then greatest(remainder - minor, 0.05 * remainder) * suppressed_share
            when is_exclusive then amount * least(total / nullif(exclusive, 0), 1)
            else amount * least(room / nullif(overlapping, 0), 1)
        end as people
    from measured
    where race5 is not null
)

select
    geography,
    own_key,
    family,
    sex,
    stratum,
    race5,
    named.amount is null as is_suppressed,
    people as amount
from named
union all
select
    geography,
    own_key,
    family,
    sex,
    stratum,
    'other' as race5,
    false as is_suppressed,
    greatest(any_value(total) - {{ exact_sum('people') }}, 0) as amount
from named
group by geography, own_key, family, sex, stratum
