with gathered as (
    select
        areas.geography,
        areas.area_key,
        areas.area_id,
        areas.area_number,
        wanted.* exclude (geography),
        found.distinct_levels,
        found.units_without_value,
        found.level_name as raw_value,
        coalesce(best_candidates.votes, {{ to_number('found.level_name') }}) as given_value,
        {{ is_missing_number('found.level_name') }} as lacks_number
    from {{ ref('mrp_warehouse', 'int_areas') }} as areas
    inner join {{ study_table('attributes') }} as wanted using (geography)
    left join {{ ref('mrp_warehouse', 'int_attributes_gathered') }} as found using (geography, area_key, variable_name)
    left join {{ ref('mrp_warehouse', 'int_best_candidates') }} as best_candidates
        using (geography, area_key, variable_name)
),

-- Mostly numbers means numeric, so that one stray word is an error and not a thousand levels.
typed as (
    select
        *,
        is_number or (
            not is_category and origin <> 'area_id'
            and 2 * count(given_value) over by_variable >= count(*) filter (where not lacks_number) over by_variable
        ) as is_numeric,
        case fill
            when 'mean' then round(avg(given_value) over by_variable, 9)
            when 'median' then median(given_value) over by_variable
            else try_cast(fill as double)
        end as fill_value
    from gathered
    window by_variable as (partition by geography, variable_name)
)

select
    typed.* exclude (given_value, lacks_number, fill, fill_value, via, divisor, is_category, is_number),
    typed.is_numeric and typed.lacks_number and typed.fill_value is not null as was_filled,
    case
        when was_filled then typed.fill_value
        when typed.is_numeric then typed.given_value
    end as numeric_value,
    if(typed.is_numeric, null, coalesce(spellings.level_name, typed.raw_value)) as level_name,
    {{ match_key('typed.raw_value') }} as level_key,
    typed.is_numeric and not typed.lacks_number and typed.given_value is null as is_unreadable
from typed
left join {{ ref('mrp_warehouse', 'int_levels') }} as spellings
    on typed.variable_name = spellings.variable_name and {{ match_key('typed.raw_value') }} = spellings.level_key
