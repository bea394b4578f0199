models:
  - name: int_history_rows
    description: >
      This build's rows of `history`, without its id.
    config: {tags: core}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: int_sample_counts
    description: >
      Each fit's respondents, counted so that two builds can be compared. One row per fit_id, cell_bucket,
      profile_bucket.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: cell_bucket, data_type: integer, description: A hash of the respondents' areas and answer.}
      - {name: profile_bucket, data_type: integer, description: A hash of their levels.}
      - {name: respondents, data_type: double, description: How many there are.}
