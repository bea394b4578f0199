models:
  - name: int_respondents
    description: >
      Survey rows with their profile and relative weight. One row per input_id, row_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: frequency, data_type: double, description: "{{ doc('mrp_warehouse', 'frequency') }}"}
      - {name: has_weights, data_type: boolean, description: Whether the respondent's poll has any weights.}
      - {name: weight, data_type: double, description: "The survey weight, relative to its poll's largest."}

  - name: int_answers
    description: >
      Each respondent's answer to each question, or why it is left out. One row per input_id, row_number, question,
      answer.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "`positive`, `negative`, a number, or the name of one of several answers."}
      - {name: frequency, data_type: double, description: "{{ doc('mrp_warehouse', 'frequency') }}"}
      - {name: left_out_for, data_type: varchar, description: Why the answer can't be used; null if it can.}

  - name: int_reported_areas
    description: >
      The area that each spelling in a survey stands for. One row per input_id, geography, raw_area.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: key_style, data_type: varchar, description: "{{ doc('mrp_warehouse', 'key_style') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}
      - {name: status, data_type: varchar, description: "{{ doc('mrp_warehouse', 'status') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: state_postal, data_type: varchar, description: "{{ doc('mrp_warehouse', 'state_postal') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}

  - name: int_zip_areas
    description: >
      Each ZIP code's weight in each area; a null area lies outside the frame. One row per geography, zip,
      area_number, parent_key.
    config: {tags: crosswalks}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: parent_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'parent_key') }}"}
      - {name: weight, data_type: double, description: "{{ doc('mrp_warehouse', 'weight') }}"}

  - name: int_respondent_addresses
    description: >
      What is known of where each respondent lives. One row per geography, input_id, row_number.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: is_reported, data_type: boolean, description: Whether the survey gives the area itself.}
      - {name: reported_area, data_type: integer, description: The `area_number` of the area that the survey gives.}
      - {name: parent_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'parent_key') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: refining_level, data_type: varchar, description: The respondent's level of the crosswalk's `by`.}
      - {name: address_id, data_type: integer, description: "{{ doc('mrp_warehouse', 'address_id') }}"}

  - name: int_address_areas
    description: >
      The chance that each address lies in each area. One row per address_id, area_number.
    config: {tags: core}
    columns:
      - {name: address_id, data_type: integer, description: "{{ doc('mrp_warehouse', 'address_id') }}"}
      - {name: placed_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'placed_by') }}"}
      - {name: inside_share, data_type: double, description: "{{ doc('mrp_warehouse', 'inside_share') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: area_share, data_type: double, description: "{{ doc('mrp_warehouse', 'area_share') }}"}
      - {name: is_in_area, data_type: boolean, description: "False where only the parent group is known, and the area merely lends its covariates."}

  - name: int_places
    description: >
      How each address was placed, and its place: a set of areas with their shares. One row per address_id.
    config: {tags: core}
    columns:
      - {name: address_id, data_type: integer, description: "{{ doc('mrp_warehouse', 'address_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: place_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'place_id') }}"}
      - {name: inside_share, data_type: double, description: "{{ doc('mrp_warehouse', 'inside_share') }}"}
      - {name: placed_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'placed_by') }}"}
      - {name: has_zip, data_type: boolean, description: Whether the address has a ZIP code.}

  - name: int_place_areas
    description: >
      The areas of each place. One row per geography, place_id, area_number.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: place_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'place_id') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: area_share, data_type: double, description: "{{ doc('mrp_warehouse', 'area_share') }}"}
      - {name: is_in_area, data_type: boolean, description: "False where only the parent group is known, and the area merely lends its covariates."}

  - name: int_conditions_met
    description: >
      Whether each respondent meets each condition of a question's `only`. One row per input_id, row_number, question,
      filter_name.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: filter_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'filter_name') }}"}
      - {name: has_passed, data_type: boolean, description: Whether the condition is met.}

  - name: int_question_weights
    description: >
      The weights that only some questions use, relative to their poll's largest. One row per input_id, row_number,
      weight_number.
    config: {tags: question_weights}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: weight_number, data_type: integer, description: The column's position in `raw_other_weights`.}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: raw_weight, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_weight') }}"}
      - {name: given_weight, data_type: double, description: The weight as the file gives it.}
      - {name: has_weights, data_type: boolean, description: Whether the respondent's poll has any weights.}
      - {name: weight, data_type: double, description: "The weight, relative to its poll's largest."}
