models:
  - name: expectation_results
    description: >
      What Great Expectations found. One row per check_name.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: table_name, data_type: varchar, description: The survey or geography that was checked.}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: severity, data_type: varchar, description: "{{ doc('mrp_warehouse', 'severity') }}"}
      - {name: description, data_type: varchar, description: What was expected.}
      - {name: place, data_type: varchar, description: "{{ doc('mrp_warehouse', 'place') }}"}
      - {name: detail, data_type: varchar, description: "{{ doc('mrp_warehouse', 'detail') }}"}
      - {name: has_passed, data_type: boolean, description: Whether the condition is met.}
      - {name: failing_rows, data_type: integer, description: "{{ doc('mrp_warehouse', 'failing_rows') }}"}
      - {name: observed, data_type: double, description: What was found.}

  - name: design_problems
    description: >
      What the design check finds when it lays out each fit and meets it with its frames, results and elections. It
      skips whatever rests on a file with an error.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: severity, data_type: varchar, description: "{{ doc('mrp_warehouse', 'severity') }}"}
      - {name: place, data_type: varchar, description: "{{ doc('mrp_warehouse', 'place') }}"}
      - {name: detail, data_type: varchar, description: "{{ doc('mrp_warehouse', 'detail') }}"}
      - {name: failing_rows, data_type: integer, description: "{{ doc('mrp_warehouse', 'failing_rows') }}"}
