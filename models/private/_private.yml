models:
  - name: frame_cells
    description: >
      Each geography's population cells, after raking, with a column for each variable that the study uses. Never
      published.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}

  - name: respondent_areas
    description: >
      Where each respondent is placed. One who is in no known area has a null `area_id`. Never published. One row
      per survey, row_number, geography, area_id.
    config: {tags: core}
    columns:
      - {name: survey, data_type: varchar, description: The survey's name in the study.}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: respondent_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'respondent_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_share, data_type: double, description: "{{ doc('mrp_warehouse', 'area_share') }}"}
      - {name: placed_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'placed_by') }}"}

  - name: respondents
    description: >
      Every respondent, cleaned, with a column for each variable and each question. An answer that can't be used is
      null, as are those of rows that count successes. Never published. One row per survey, row_number.
    config: {tags: core}
    columns:
      - {name: survey, data_type: varchar, description: The survey's name in the study.}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: respondent_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'respondent_id') }}"}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: zip, data_type: varchar, description: "{{ doc('mrp_warehouse', 'zip') }}"}
      - {name: weight, data_type: double, description: "{{ doc('mrp_warehouse', 'weight') }}"}
      - {name: frequency, data_type: double, description: "{{ doc('mrp_warehouse', 'frequency') }}"}
