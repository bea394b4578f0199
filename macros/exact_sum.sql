{# A sum of doubles depends on the order that threads finish in. One of integers doesn't, so the
   same study gives the same cells, and so the same draws, on every build. #}
{% macro exact_sum(value) -%}
    (sum(cast(({{ value }}) * 1e12 as hugeint)) / 1e12)
{%- endmacro %}
