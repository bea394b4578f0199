models:
  - name: history_log
    description: >
      The rows of `history` from every build in this schema, and the latest `int_sample_counts` of each fit in the
      rows that have a `fit_id`. It reads its own previous rows, so dropping it clears the history.
    config: {materialized: cached_table, tags: core, meta: {accumulates: true}}
    columns:
      - {name: build_id, data_type: varchar, description: "The build."}
      - {name: started_at, data_type: timestamp, description: "When it started, in UTC."}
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
      - {name: study_hash, data_type: varchar, description: The study file's hash.}
      - {name: input_hashes, data_type: varchar, description: "Each input's hash, as JSON."}
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: cell_bucket, data_type: integer, description: A hash of the respondents' areas and answer.}
      - {name: profile_bucket, data_type: integer, description: A hash of their levels.}
      - {name: respondents, data_type: double, description: How many there are.}

  - name: query_macros
    description: The query macros, which this model creates in the marts' schema. One row per macro_name.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: macro_name, data_type: varchar, description: "The macro, such as `difference`."}
