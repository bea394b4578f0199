models:
  - name: resampled_estimates
    description: >
      Each area's estimate by each method in each split sample or cross-validation, beside its truth. One row per
      check_name, question, geography, method, sample_size, repeat, area_number.
    config: {materialized: cached_table, tags: validation}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: method, data_type: varchar, description: "{{ doc('mrp_warehouse', 'method') }}"}
      - {name: sample_size, data_type: integer, description: The respondents in the small sample.}
      - {name: repeat, data_type: integer, description: Which repeat of the experiment.}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: truth, data_type: double, description: "{{ doc('mrp_warehouse', 'truth') }}"}
      - {name: noise, data_type: double, description: The sampling noise in the truth itself.}
      - {name: behind_truth, data_type: double, description: The respondents that the truth is the mean of.}
      - {name: sampled, data_type: double, description: "{{ doc('mrp_warehouse', 'sampled') }}"}
      - {name: log_loss, data_type: double, description: The log loss on held-out respondents.}
      - {name: brier_score, data_type: double, description: The Brier score on held-out respondents.}
      - {name: loss_deviations, data_type: "float[]", description: "On a method's first row: how groups of areas differ in log loss."}
  - name: outside_results
    description: >
      Real results, and proxies for them. One row per check_name, proxy, area_number.
    config: {materialized: cached_table, tags: validation}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: proxy, data_type: varchar, description: A rival's name; null for the result itself.}
      - {name: model_name, data_type: varchar, description: "What made the estimates: `mrp` or `precincts`."}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: known_share, data_type: double, description: The real result.}
      - {name: weight, data_type: double, description: "What the area counts for in the total: its votes, or else its people."}
  - name: predictive_checks
    description: >
      Observed and predicted shares by level.
    config: {materialized: cached_table, tags: validation}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: is_in_model, data_type: boolean, description: Whether the variable is in the formula.}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}
      - {name: observed, data_type: double, description: What was found.}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
