models:
  - name: int_direct_intervals
    description: >
      Raw means with Wilson intervals. One row per fit_id, period, area_number.
    config: {tags: validation}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}
      - {name: effective_respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'effective_respondents') }}"}
      - {name: direct_estimate, data_type: double, description: The raw weighted mean.}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: is_checked, data_type: boolean, description: Whether the fit has model checks.}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}

  - name: int_outside_points
    description: >
      Each method's estimate beside the real result. One row per check_name, method, area_number.
    config: {tags: validation}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: method, data_type: varchar, description: "{{ doc('mrp_warehouse', 'method') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: sampled, data_type: double, description: "{{ doc('mrp_warehouse', 'sampled') }}"}
      - {name: win_probability, data_type: double, description: "{{ doc('mrp_warehouse', 'win_probability') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: truth, data_type: double, description: "{{ doc('mrp_warehouse', 'truth') }}"}
      - {name: weight, data_type: double, description: "What the area counts for in the total: its votes, or else its people."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}

  - name: int_shifted_scores
    description: >
      How well each method maps an outside result, whatever its level. One row per check_name, method.
    config: {tags: validation}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: method, data_type: varchar, description: "{{ doc('mrp_warehouse', 'method') }}"}
      - {name: shifted_error, data_type: double, description: "For outside results, the mean absolute error after one logit shift to the known total."}
      - {name: shifted_coverage_90, data_type: double, description: "How often the 90% intervals hold the result after that shift."}
      - {name: slope, data_type: double, description: "For outside results, the slope of real on estimated logits. Above 1 the map is too flat, and below 1 too steep."}

  - name: int_validation_errors
    description: >
      Every estimate that is scored, with its error and the raw mean's.
    config: {tags: validation}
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
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: win_probability, data_type: double, description: "{{ doc('mrp_warehouse', 'win_probability') }}"}
      - {name: weight, data_type: double, description: "What the area counts for in the total: its votes, or else its people."}
      - {name: absolute_error, data_type: double, description: How far the estimate is from the truth.}
      - {name: direct_error, data_type: double, description: The raw mean's absolute error in the same sample.}
