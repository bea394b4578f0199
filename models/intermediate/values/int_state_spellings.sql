with spellings as (
    select
        postal,
        is_territory,
        unnest([fips, postal, state_name, '0400000US' || fips, '04000US' || fips]) as spelling
    from {{ ref('mrp_warehouse', 'us_states') }}
    union all
    select
        'DC' as postal,
        false as is_territory,
        unnest(['D.C.', 'Washington DC', 'Washington, DC', 'Washington, D.C.']) as spelling
)

select
    postal,
    is_territory,
    {{ match_key('spelling') }} as spelling_key
from spellings
