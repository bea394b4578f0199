-- B11009 was laid out anew in 2019, and the number of lines tells which layout a file has. That of
-- 2005, with 17, isn't read.
with table_lines as (
    select
        *,
        max(line_number) over (partition by geography, table_id) as last_line
    from {{ ref('mrp_warehouse', 'int_acs_lines') }}
    where table_id in (select covariates.table_id from {{ ref('mrp_warehouse', 'acs_covariates') }} as covariates)
),

parts as (
    select
        fields.input_id,
        table_lines.own_key,
        covariates.variable_name,
        covariates.part,
        table_lines.amount
    from table_lines
    inner join {{ ref('mrp_warehouse', 'acs_covariates') }} as covariates using (table_id, line_number)
    inner join {{ study_table('inputs') }} as inputs
        on table_lines.geography = inputs.owner_name and inputs.census_table = 'covariates'
    inner join {{ study_table('fields') }} as fields
        on inputs.input_id = fields.input_id and covariates.variable_name = fields.field_name
    where table_lines.last_line between covariates.fewest_lines and covariates.most_lines
)

select
    input_id,
    own_key,
    variable_name,
    case
        when count(amount) = count(*)
            then
                sum(amount) filter (where part = 'numerator')
                / nullif(coalesce(sum(amount) filter (where part = 'denominator'), 1), 0)
    end::varchar as level_name
from parts
group by all
