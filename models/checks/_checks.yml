models:
  - name: table_checks
    description: The keys and ranges of the tables that the build made. One row per check_name.
    config: {tags: core}
    columns: &check_columns
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: table_name, data_type: varchar, description: The table that is checked.}
      - {name: description, data_type: varchar, description: What must be true.}
      - {name: failing_rows, data_type: bigint, description: The number of rows for which it is false.}
      - {name: example, data_type: varchar, description: One such row. It is not published.}

  - name: consistency_checks
    description: Whether tables that are derived from each other agree. One row per check_name.
    config: {tags: core}
    columns: *check_columns
