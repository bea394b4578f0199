with items as (
    select
        fit_id,
        unnest(items, recursive := true)
    from {{ ref('mrp_warehouse', 'fit_posteriors') }}
)

select
    fits.question as scale,
    fits.geography,
    items.name as question,
    items.discrimination,
    items.discrimination_sd,
    items.intercept,
    items.intercept_sd,
    -items.intercept / items.discrimination as difficulty,
    {{ is_simulated() }} as is_simulated
from items
inner join {{ study_table('fits') }} as fits using (fit_id)
order by all
