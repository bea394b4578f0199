{# Each table's key. A column that may be null ends in `?`. #}
{% set keys = {
    'chamber_outcomes': 'election, party, geography, chamber',
    'changes': 'question, answer, geography, group_by, group_id, variable?, level?, from_period, to_period',
    'coefficients': 'fit_id, term, level',
    'crosstabs': 'question, answer, period, geography, group_by, group_id, variable, level',
    'direct_estimates': 'question, geography, area_id',
    'election_crosstabs': 'election, party, geography, group_by, group_id, variable?, level?',
    'election_estimates': 'election, party, geography, area_id',
    'election_subgroups': 'election, party, geography, area_id, variable, level',
    'electorates': 'election, geography, area_id, variable, level',
    'estimates': 'question, answer, period, geography, area_id',
    'fits': 'fit_id',
    'formula_differences': 'check_name, question, geography, method, other_method',
    'formula_weights': 'question, geography, beyond?, formula_number',
    'int_area_attributes': 'geography, area_number, variable_name',
    'int_areas': 'geography, area_key',
    'int_respondent_addresses': 'geography, input_id, row_number',
    'intervals': 'kind, question, answer, period, geography, group_by, group_id, variable?, level?, coverage',
    'methods': 'kind, question, geography',
    'model_checks': 'question, geography, variable, level',
    'plan_scores': 'election, party, geography, chamber, score',
    'questions': 'question, answer',
    'recall_gaps': 'variable, level, geography',
    'respondent_counts': 'fit_id, survey, outcome',
    'rollup_estimates': 'question, answer, period, geography, group_by, group_id',
    'scale_estimates': 'scale, period, geography, area_id',
    'scale_items': 'scale, geography, question',
    'scenario_estimates': 'election, scenario, party, geography, area_id',
    'scenario_outcomes': 'election, scenario, party, geography, chamber',
    'seat_margins': 'election, party, geography, area_id',
    'seat_swings': 'election, party, geography, chamber, swing',
    'subgroup_estimates': 'question, answer, period, geography, area_id, variable, level',
    'validation_points': 'check_name, method, area_id',
} %}
{% set has_interval = 'isfinite(estimate) and isfinite(sd) and lower_90 <= upper_90' %}
{% set row_rules = {
    'acs_counts_are_not_negative': ('int_acs_cells', 'coalesce(amount, 0) >= 0'),
    'area_shares_are_shares': ('int_place_areas', 'area_share between 0 and 1'),
    'areas_are_populated': ('areas', 'population > 0'),
    'coefficients_have_intervals': ('coefficients', has_interval),
    'estimates_have_intervals': ('estimates', has_interval),
    'modelled_shares_are_shares': ('modelled_shares', 'estimate between 0 and 1 and lower_90 <= upper_90'),
    'rollup_estimates_have_intervals': ('rollup_estimates', has_interval),
    'scale_estimates_have_intervals': ('scale_estimates', has_interval),
    'subgroup_estimates_have_intervals': ('subgroup_estimates', has_interval),
    'vote_shares_are_shares': ('election_estimates', 'vote_share between 0 and 1 and coalesce(turnout, 0) between 0 and 1'),
} %}

{% for table, key in keys.items() %}
    {% set columns = key | replace('?', '') %}
    {% set query %}
        select {{ columns }} from {{ ref('mrp_warehouse', table) }}
        group by all
        having count(*) > 1 {% for column in key.split(', ') if '?' not in column %} or {{ column }} is null {% endfor %}
    {% endset %}
    {{ summarize_check(table ~ '_key_is_unique', table, table ~ ' has one row for each ' ~ columns ~ '.', query) }}
    union all
{% endfor %}
{% for name, (table, condition) in row_rules.items() %}
    {% set query %}select * from {{ ref('mrp_warehouse', table) }} where ({{ condition }}) is not true{% endset %}
    {{ summarize_check(name, table, 'Every row of ' ~ table ~ ' has ' ~ condition ~ '.', query) }}
    {{ 'union all' if not loop.last }}
{% endfor %}
