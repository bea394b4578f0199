{# A count of one party's voters among a few respondents would tell how they voted. #}
{% macro published_count(respondents, fits) -%}
    if(
        {{ fits }}.hides_small_counts and coalesce({{ respondents }}, 0)
        < (select thresholds.fewest_published from {{ mrp_warehouse.study_table('thresholds') }} as thresholds),
        null,
        round(coalesce({{ respondents }}, 0))::integer
    )
{%- endmacro %}
