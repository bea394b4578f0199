-- Few respondents answer alike, so each is a pattern of their own.
with patterns as (
    select
        input_id,
        row_number as pattern_row,
        is_kept::integer as pattern_rows,
        row_number,
        coded_values
    from {{ ref('mrp_warehouse', 'raw_surveys') }}
    {% for source in ['raw_counts', 'raw_attributes'] %}
        union all
        select
            input_id,
            pattern_row,
            pattern_rows,
            row_number,
            coded_values
        from {{ ref('mrp_warehouse', source) }}
        where coded_values is not null
    {% endfor %}
)

select
    input_id,
    pattern_row,
    pattern_rows,
    row_number as first_row,
    generate_subscripts(coded_values, 1) as field_number,
    unnest(list_transform(coded_values, lambda cell: coalesce(cell, ''))) as raw_value
from patterns
