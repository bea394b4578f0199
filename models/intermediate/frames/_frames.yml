models:
  - name: int_counts
    description: >
      People by area and profile in every frame, seed and margin, with duplicate cells added up. One row per
      input_id, area_key, parent_key, profile_id.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: kind, data_type: varchar, description: "`frame`, `seed` or `margin`."}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: parent_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'parent_key') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}

  - name: int_area_seeds
    description: >
      The rows of the seed that each raked area starts from. One row per geography, area_number.
    config: {tags: raking}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: seed_key, data_type: varchar, description: Which of the seed's rows start the area off.}

  - name: int_added_cells
    description: >
      Cells that a margin counts and its seed lacks, for the seed's `add` to fill. One row per input_id, profile_id,
      variable_name.
    config: {tags: raking}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}

  - name: int_frame_cells
    description: >
      The population of each cell of each geography. One row per geography, area_number, profile_id.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}

  - name: int_frame_profiles
    description: >
      The levels of each geography's cells. One row per geography, profile_id, variable_name.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}

  - name: int_area_populations
    description: >
      Each area with its population and parent group. One row per geography, area_number.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: has_fractions, data_type: boolean, description: Whether any of the area's counts is not whole.}
      - {name: state_postal, data_type: varchar, description: "{{ doc('mrp_warehouse', 'state_postal') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: parent_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'parent_key') }}"}
