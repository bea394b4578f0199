models:
  - name: raw_study
    description: >
      The study resolved against its files' headers, with a list of records for each study table. One row.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: build_id, data_type: varchar, description: New for every build.}
      - {name: study_name, data_type: varchar, description: The study's name.}
      - {name: study_path, data_type: varchar, description: The study file.}
      - {name: study_hash, data_type: varchar, description: The study file's hash.}
      - {name: study_text, data_type: varchar, description: "The study file, without comments and identifiers."}
      - {name: history_builds, data_type: bigint, description: How many builds the history keeps.}
      - {name: input_hashes, data_type: varchar, description: "Each input's hash, as JSON."}
      - {name: versions, data_type: varchar, description: "Python's and the libraries' versions, as JSON."}
      - {name: seed, data_type: bigint, description: The study's seed.}
      - {name: started_at, data_type: timestamp, description: "When the build began, in UTC."}
      - {name: format_version, data_type: bigint, description: Of the published database.}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: raw_surveys
    description: >
      The named columns of every survey, as text. Coded columns are a list. One row per input_id, row_number.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_id, data_type: varchar, description: The respondent's id.}
      - {name: raw_weight, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_weight') }}"}
      - {name: raw_count, data_type: varchar, description: "How many respondents the row stands for, as text."}
      - {name: raw_zip, data_type: varchar, description: "The ZIP code, as text."}
      - {name: raw_poll, data_type: varchar, description: "The poll, as text."}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: coded_values, data_type: "varchar[]", description: "{{ doc('mrp_warehouse', 'coded_values') }}"}
      - {name: is_kept, data_type: boolean, description: Whether the survey's own `only` keeps the row.}
      - {name: raw_other_weights, data_type: "varchar[]", description: "The weights that questions have of their own, as text."}

  - name: raw_counts
    description: >
      The named columns of every frame, seed and margin, as text. A margin with a column per level has a row for
      each.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: pattern_rows, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_rows') }}"}
      - {name: coded_values, data_type: "varchar[]", description: "{{ doc('mrp_warehouse', 'coded_values') }}"}
      - {name: total_description, data_type: varchar, description: "{{ doc('mrp_warehouse', 'total_description') }}"}

  - name: raw_attributes
    description: >
      The named columns of every areas, parent and units file, as text. One row per input_id, row_number.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_label, data_type: varchar, description: The area's name.}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: raw_party, data_type: varchar, description: "The party, as text."}
      - {name: raw_candidate, data_type: varchar, description: "The candidate, as text."}
      - {name: raw_contest, data_type: varchar, description: "The columns that tell contests apart, joined."}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: pattern_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_row') }}"}
      - {name: pattern_rows, data_type: integer, description: "{{ doc('mrp_warehouse', 'pattern_rows') }}"}
      - {name: coded_values, data_type: "varchar[]", description: "{{ doc('mrp_warehouse', 'coded_values') }}"}
      - {name: is_repeat, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_repeat') }}"}
      - {name: is_total, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_total') }}"}
      - {name: total_description, data_type: varchar, description: "{{ doc('mrp_warehouse', 'total_description') }}"}

  - name: raw_links
    description: >
      The named columns of every crosswalk, assignment and file of neighbours, as text.
      A pair of neighbours has a row for each side.
    config: {materialized: cached_table, tags: crosswalks}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_origin, data_type: varchar, description: "The ZIP code or small unit, as text."}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: raw_second_amount, data_type: varchar, description: "The weight for ZIP codes with no residents, as text."}
      - {name: raw_share, data_type: varchar, description: "The ZIP code's share in the area, as text."}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: is_repeat, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_repeat') }}"}

  - name: raw_census
    description: >
      The estimates in every census table, as text. One row per input_id, row_number, raw_table, raw_line.
    config: {materialized: cached_table, tags: census}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: raw_label, data_type: varchar, description: The area's name.}
      - {name: raw_table, data_type: varchar, description: The census table.}
      - {name: raw_line, data_type: varchar, description: "The line of the census table, as text."}
      - {name: raw_amount, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_amount') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}

  - name: raw_shapes
    description: >
      Every feature of every file of shapes, made valid, as WKB in an equal-area projection. One row per input_id,
      row_number.
    config: {materialized: cached_table, tags: shapes}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: square_miles, data_type: double, description: The land area.}
      - {name: geometry, data_type: blob, description: "The polygons, as WKB in an equal-area projection."}
