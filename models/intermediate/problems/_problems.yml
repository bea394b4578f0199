models:
  - name: int_file_problems
    description: >
      Faults in single files. Offending values, for `int_input_faults` to word.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}

  - name: int_area_problems
    description: >
      Faults in area keys, covariates, margins and crosswalks. Offending values, for `int_input_faults` to word.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}

  - name: int_fit_problems
    description: >
      Faults in how surveys meet frames. Offending values, for `int_input_faults` to word.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
      - {name: row_count, data_type: double, description: "{{ doc('mrp_warehouse', 'row_count') }}"}
      - {name: geography, data_type: varchar, description: "Set where the same respondents are checked again for each geography."}

  - name: input_problems
    description: >
      The quality gate: every problem in the user's files, worded for the console. It quotes values, so it is never
      published.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: category, data_type: varchar, description: "`keys`, `levels`, `totals` or `distributions`."}
      - {name: severity, data_type: varchar, description: "{{ doc('mrp_warehouse', 'severity') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: failing_rows, data_type: bigint, description: "{{ doc('mrp_warehouse', 'failing_rows') }}"}
      - {name: place, data_type: varchar, description: "{{ doc('mrp_warehouse', 'place') }}"}
      - {name: detail, data_type: varchar, description: "{{ doc('mrp_warehouse', 'detail') }}"}
      - {name: kind, data_type: varchar, description: Problems of one kind are printed together.}
      - {name: message, data_type: varchar, description: The whole line for the console.}

  - name: int_answer_problems
    description: >
      Faults in answers and in `only`. Offending values, for `int_input_faults` to word.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}

  - name: int_plan_problems
    description: >
      Faults in a plan's shapes and crosswalk, and files of different plans. Offending values, for
      `int_input_faults` to word.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}

  - name: int_unmatched_keys
    description: >
      For a file that both lacks some of the study's keys and has unknown ones, a few of each. One row per input_id.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: stray_keys, data_type: "varchar[]", description: "Keys that only the file has."}
      - {name: absent_keys, data_type: "varchar[]", description: "Keys that it lacks."}

  - name: int_result_problems
    description: >
      Faults in known results. Offending values, for `int_input_faults` to word.
    config: {tags: results}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}

  - name: int_input_faults
    description: >
      What SQL finds wrong, worded by `input_checks`. One row per check_name, input_id, place.
    config: {tags: core}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: category, data_type: varchar, description: "`keys`, `levels`, `totals` or `distributions`."}
      - {name: severity, data_type: varchar, description: "{{ doc('mrp_warehouse', 'severity') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: failing_rows, data_type: bigint, description: "{{ doc('mrp_warehouse', 'failing_rows') }}"}
      - {name: place, data_type: varchar, description: "{{ doc('mrp_warehouse', 'place') }}"}
      - {name: detail, data_type: varchar, description: "{{ doc('mrp_warehouse', 'detail') }}"}
