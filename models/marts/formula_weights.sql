with weights as (
    select
        fit_id,
        formulas,
        unnest(weights, recursive := true)
    from {{ ref('mrp_warehouse', 'fit_posteriors') }}
)

select
    fits.question,
    fits.geography,
    weights.beyond,
    weights.formula_number,
    weights.formulas[weights.formula_number] as formula,
    round(weights.weight, 6) as weight,
    {{ is_simulated() }} as is_simulated
from weights
inner join {{ study_table('fits') }} as fits using (fit_id)
order by all
