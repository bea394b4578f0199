{# Of `seats`, a list with each draw's, in a chamber of `total_seats`. `majority_seats` is null unless it is whole. #}
{% macro seat_summary(table) -%}
    list_avg({{ table }}.seats) as expected_seats,
    list_aggregate({{ table }}.seats, 'quantile_disc', 0.05) as lower_90,
    list_aggregate({{ table }}.seats, 'quantile_disc', 0.95) as upper_90,
    list_avg(list_transform({{ table }}.seats, lambda won: (won >= {{ table }}.majority_seats)::integer))
        as majority_probability,
    if(
        {{ table }}.majority_seats is null,
        null,
        list_avg(list_transform({{ table }}.seats, lambda won: (2 * won = {{ table }}.total_seats)::integer))
    ) as tie_probability,
    {{ table }}.majority_seats
{%- endmacro %}
