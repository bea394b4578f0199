with links as (
    select
        links.*,
        inputs.owner_name as geography,
        inputs.amount_column is not null as has_weights,
        area_keys.area_key as own_key,
        if(geographies.parent_variable = 'state', lower(area_keys.state_postal), null) as own_state
    from {{ ref('mrp_warehouse', 'stg_inputs__links') }} as links
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    inner join {{ ref('mrp_warehouse', 'stg_study__geographies') }} as geographies
        on inputs.owner_name = geographies.geography
    left join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
    -- Geocorr gathers the blocks that lie in no ZIP code under 99999.
    where inputs.kind = 'crosswalk' and links.zip <> '99999'
),

-- A ZIP code where nobody is counted, such as one of businesses, still places those who give it.
weighted as (
    select
        *,
        case
            when not has_weights then 1 / count(*) over (partition by input_id, zip, own_key)
            when max(amount) over by_zip > 0 then greatest(amount, 0)
            when max(second_amount) over by_zip > 0 then greatest(second_amount, 0)
            else 1
        end as weight
    from links
    window by_zip as (partition by input_id, zip)
),

zip_totals as (
    select
        input_id,
        geography,
        zip,
        {{ exact_sum('weight') }} as weight,
        {{ exact_sum('if(has_weights, coalesce(given_share, amount), null)') }} as total
    from weighted
    group by all
),

area_totals as (
    select
        input_id,
        sum(coalesce(given_share, amount)) as total
    from weighted
    group by input_id, own_key
),

-- Shares of a ZIP code add up to 1, or 100, unless the file leaves out what lies beyond the plan.
-- Where each area's add up instead, they are shares of the area.
wholes as (
    select
        input_id,
        case when max(total) between 0.98 and 1.02 then 1 when max(total) between 98 and 102 then 100 end as whole,
        quantile_cont(total, 0.5) as usual_total
    from zip_totals
    group by input_id
),

areas_adding_up as (
    select area_totals.input_id
    from area_totals
    inner join wholes using (input_id)
    group by area_totals.input_id
    having bool_and(abs(area_totals.total / wholes.whole - 1) < 0.02 and wholes.usual_total < 0.98 * wholes.whole)
),

inside as (
    select
        weighted.input_id,
        weighted.row_number,
        areas.area_number,
        areas.parent_key,
        shares.area_share
    from weighted
    inner join {{ ref('mrp_warehouse', 'int_area_shares') }} as shares using (input_id, own_key, geography)
    inner join {{ ref('mrp_warehouse', 'int_area_populations') }} as areas using (geography, area_key)
),

pieces as (
    select
        weighted.geography,
        weighted.zip,
        inside.area_number,
        inside.parent_key,
        weighted.weight * inside.area_share as weight
    from weighted
    inner join inside using (input_id, row_number)
    union all
    -- Water and rows with no area are nowhere, not outside.
    select
        any_value(weighted.geography) as geography,
        any_value(weighted.zip) as zip,
        null as area_number,
        any_value(weighted.own_state) as parent_key,
        any_value(weighted.weight) * round(1 - coalesce(sum(inside.area_share), 0), 6) as weight
    from weighted
    left join inside using (input_id, row_number)
    where weighted.own_key is not null
    group by weighted.input_id, weighted.row_number
    union all
    select
        zip_totals.geography,
        zip_totals.zip,
        null as area_number,
        null as parent_key,
        zip_totals.weight * (wholes.whole / zip_totals.total - 1) as weight
    from zip_totals
    inner join wholes using (input_id)
    anti join areas_adding_up using (input_id)
    where zip_totals.total > 0 and zip_totals.total < 0.98 * wholes.whole
)

select
    geography,
    zip,
    area_number,
    parent_key,
    {{ exact_sum('pieces.weight') }} as weight
from pieces
where pieces.weight > 0
group by all
