models:
  - name: int_acs_lines
    description: >
      Census estimates by area key. One row per geography, own_key, table_id, line_number.
    config: {tags: census}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: table_id, data_type: varchar, description: The census table.}
      - {name: line_number, data_type: integer, description: The line of the census table.}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}
      - {name: distinct_amounts, data_type: bigint, description: How many different values the files give. More than one is a fault.}
      - {name: race_letter, data_type: varchar, description: The letter that ends a race's census table.}
      - {name: table_pattern, data_type: varchar, description: "The census table, with `x` for a race's letter."}

  - name: int_acs_covariates
    description: >
      Area covariates from census tables. One row per input_id, own_key, variable_name.
    config: {tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}

  - name: int_acs_races
    description: >
      Census counts in races that don't overlap and that add up to the published total. One row per geography,
      own_key, family, sex, stratum, race5.
    config: {tags: census}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: family, data_type: varchar, description: Which family of census tables the count is from.}
      - {name: sex, data_type: varchar, description: The sex.}
      - {name: stratum, data_type: varchar, description: The level of education or age within the family.}
      - {name: race5, data_type: varchar, description: "The race, with Asian on its own."}
      - {name: is_suppressed, data_type: boolean, description: Whether the Census Bureau withheld the group's table.}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}

  - name: int_acs_cells
    description: >
      The frames, seeds and margins that are derived from census tables.
    config: {tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: levels, data_type: "map(varchar, varchar)", description: The cell's level of each census variable.}

  - name: int_acs_counts
    description: >
      Where the census branch ends, with `int_acs_levels`: counts like those of any frame file.
    config: {tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}

  - name: int_acs_levels
    description: >
      The levels of the census counts, like those of any frame file. One row per input_id, pattern_row, field_name.
    config: {tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: field_role, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_role') }}"}
      - {name: field_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}

  - name: int_census_problems
    description: >
      Faults in census tables. Offending values, for `int_input_faults` to word.
    config: {tags: census}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: example, data_type: varchar, description: "{{ doc('mrp_warehouse', 'example') }}"}
