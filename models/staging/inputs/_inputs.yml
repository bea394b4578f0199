models:
  - name: stg_inputs__values
    description: >
      Each coded value of each distinct pattern of values; a blank is ''. One row per input_id, pattern_row,
      field_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: pattern_rows, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_rows') }}"}
      - {name: first_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'first_row') }}"}
      - {name: field_number, data_type: bigint, description: "{{ doc('mrp_warehouse', 'field_number') }}"}
      - {name: raw_value, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_value') }}"}

  - name: stg_inputs__respondents
    description: >
      Survey rows with typed weights and counts, and normalised ZIP codes. One row per input_id, row_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: respondent_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'respondent_id') }}"}
      - {name: raw_weight, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_weight') }}"}
      - {name: raw_count, data_type: varchar, description: "How many respondents the row stands for, as text."}
      - {name: raw_other_weights, data_type: "varchar[]", description: "The weights that questions have of their own, as text."}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: weight, data_type: double, description: "{{ doc('mrp_warehouse', 'weight') }}"}
      - {name: frequency, data_type: double, description: "{{ doc('mrp_warehouse', 'frequency') }}"}

  - name: stg_inputs__counts
    description: >
      Rows of frames, seeds and margins, with typed counts.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: total_description, data_type: varchar, description: "{{ doc('mrp_warehouse', 'total_description') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}

  - name: stg_inputs__attribute_rows
    description: >
      Rows of areas, parent and units files. One row per input_id, row_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: raw_party, data_type: varchar, description: "The party, as text."}
      - {name: raw_candidate, data_type: varchar, description: "The candidate, as text."}
      - {name: raw_contest, data_type: varchar, description: "The columns that tell contests apart, joined."}
      - {name: is_repeat, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_repeat') }}"}
      - {name: is_total, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_total') }}"}
      - {name: total_description, data_type: varchar, description: "{{ doc('mrp_warehouse', 'total_description') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}

  - name: stg_inputs__links
    description: >
      Rows of crosswalks, assignments and neighbours, with normalised ZIP codes and typed weights.
      A pair of neighbours has a row for each side.
    config: {tags: crosswalks}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: raw_origin, data_type: varchar, description: "The ZIP code or small unit, as text."}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: is_repeat, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_repeat') }}"}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}
      - {name: second_amount, data_type: double, description: The weight for ZIP codes with no residents.}
      - {name: given_share, data_type: double, description: "The ZIP code's share in the area, where the file gives one."}

  - name: stg_inputs__census_lines
    description: >
      Census estimates as numbers; a suppressed one is null. One row per input_id, row_number, table_id,
      line_number.
    config: {tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: table_id, data_type: varchar, description: The census table.}
      - {name: line_number, data_type: integer, description: The line of the census table.}
      - {name: amount, data_type: double, description: "{{ doc('mrp_warehouse', 'amount') }}"}
