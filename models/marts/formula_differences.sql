with methods as (
    select * from {{ ref('mrp_warehouse', 'resampled_estimates') }}
    where loss_deviations is not null
)

select
    check_name,
    question,
    geography,
    methods.method,
    others.method as other_method,
    round(methods.log_loss - others.log_loss, 10) as log_loss_difference,
    round(list_distance(methods.loss_deviations::double[], others.loss_deviations::double[]), 10) as standard_error,
    {{ is_simulated() }} as is_simulated
from methods
inner join methods as others using (check_name, question, geography)
where methods.method <> others.method
order by all
