models:
  - name: int_state_spellings
    description: >
      Every spelling of a US state, with its postal code. One row per spelling_key.
    config: {tags: core}
    columns:
      - {name: postal, data_type: varchar, description: The state's postal code.}
      - {name: is_territory, data_type: boolean, description: Whether it is a territory and not a state.}
      - {name: spelling_key, data_type: varchar, description: "A name or code of the state, as a key."}

  - name: int_values_recoded
    description: >
      The level, or the reason for none, of each distinct value in each coded column. One row per input_id,
      field_number, raw_value.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: field_number, data_type: bigint, description: "{{ doc('mrp_warehouse', 'field_number') }}"}
      - {name: field_role, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_role') }}"}
      - {name: field_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_name') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: raw_value, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_value') }}"}
      - {name: value_label, data_type: varchar, description: The code's label in a Stata or SPSS file.}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}
      - {name: first_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'first_row') }}"}
      - {name: rule_numbers, data_type: "integer[]", description: The rules that the value meets.}
      - {name: is_read_as_list, data_type: boolean, description: Whether the value was read as a list of codes.}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: status, data_type: varchar, description: "{{ doc('mrp_warehouse', 'status') }}"}

  - name: int_pattern_levels
    description: >
      Each pattern's level of each variable, area and key, derived variables included. One row per input_id,
      pattern_row, field_role, field_name.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: field_role, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_role') }}"}
      - {name: field_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: field_number, data_type: bigint, description: The field whose rule gave the level.}
      - {name: uncoarsened_level, data_type: varchar, description: "A finer level that belongs to no coarser one, which is a fault."}

  - name: int_levels
    description: >
      The published spelling of each level. One row per variable_name, level_key.
    config: {tags: core}
    columns:
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}

  - name: int_pattern_profiles
    description: >
      Each pattern's profile, a hash of its variables' levels. One row per input_id, pattern_row.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: parent_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'parent_key') }}"}
      - {name: has_every_level, data_type: boolean, description: "Whether no variable is blank or missing."}

  - name: int_profiles
    description: >
      The levels of each profile of a survey, frame, seed or margin. One row per input_id, profile_id,
      variable_name.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
