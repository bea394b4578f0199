unit_tests:
  - name: zip_codes_and_numbers_are_read_however_they_were_saved
    model: stg_inputs__respondents
    given:
      - input: ref('mrp_warehouse', 'raw_surveys')
        rows:
          - {row_number: 1, is_kept: true, raw_zip: "2134", raw_weight: "1,250"}
          - {row_number: 2, is_kept: true, raw_zip: "02134-1234", raw_weight: "50%"}
          - {row_number: 3, is_kept: true, raw_zip: "21341234.0", raw_weight: "-666666666"}
          - {row_number: 4, is_kept: true, raw_zip: "sw1a 1aa", raw_weight: "(X)"}
          - {row_number: 5, is_kept: false, raw_zip: "02134", raw_weight: "1"}
    expect:
      rows:
        - {row_number: 1, zip: "02134", weight: 1250}
        - {row_number: 2, zip: "02134", weight: 0.5}
        - {row_number: 3, zip: "02134", weight: null}
        - {row_number: 4, zip: SW1A1AA, weight: null}

  - name: a_code_beats_a_range_and_a_list_has_each_of_its_codes
    model: int_values_recoded
    given:
      - input: ref('mrp_warehouse', 'stg_inputs__values')
        rows:
          - {input_id: s, field_number: 1, raw_value: "01"}
          - {input_id: s, field_number: 1, raw_value: "7"}
          - {input_id: s, field_number: 1, raw_value: "8"}
          - {input_id: s, field_number: 1, raw_value: "20"}
          - {input_id: s, field_number: 1, raw_value: "20 1"}
          - {input_id: s, field_number: 1, raw_value: "1;7"}
          - {input_id: s, field_number: 1, raw_value: "30"}
          - {input_id: s, field_number: 1, raw_value: NA}
      - {input: "ref('mrp_warehouse', 'stg_inputs__counts')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_state_spellings')", rows: []}
      - input: ref('mrp_warehouse', 'raw_study')
        rows:
          - fields: "[{input_id: s, field_number: 1, field_role: answer, field_name: q, unlisted: left_out, is_us_state: false}]"
            rules: >-
              [{input_id: s, field_number: 1, rule_number: 1, code: 1, rule_level: positive, keeps_value: false},
              {input_id: s, field_number: 1, rule_number: 2, lowest: 5, highest: 9, rule_level: negative, keeps_value: false},
              {input_id: s, field_number: 1, rule_number: 3, code: 8, keeps_value: false},
              {input_id: s, field_number: 1, rule_number: 4, code: Agree, rule_level: positive, keeps_value: false}]
            value_labels: "[{input_id: s, field_number: 1, code: 30, value_label: agree}]"
            inputs: "[{input_id: s, kind: survey}]"
    expect:
      rows:
        - {raw_value: "01", level_name: positive, status: matched}
        - {raw_value: "7", level_name: negative, status: matched}
        - {raw_value: "8", level_name: null, status: missing}
        - {raw_value: "20", level_name: null, status: left_out}
        - {raw_value: "20 1", level_name: positive, status: matched}
        - {raw_value: "1;7", level_name: null, status: mixed_list}
        - {raw_value: "30", level_name: positive, status: matched}
        - {raw_value: NA, level_name: null, status: missing}

  - name: a_candidate_s_other_lines_count_for_their_listed_party
    model: int_candidate_votes
    given:
      - input: ref('mrp_warehouse', 'stg_inputs__attribute_rows')
        rows:
          - {input_id: r, row_number: 1, raw_area: A, raw_candidate: Ann, raw_party: Dem, amount: 40}
          - {input_id: r, row_number: 2, raw_area: A, raw_candidate: ANN, raw_party: Working Families, amount: 30}
          - {input_id: r, row_number: 3, raw_area: A, raw_candidate: Other, raw_party: Dem, amount: 1}
          - {input_id: r, row_number: 4, raw_area: A, raw_candidate: Other, raw_party: Green, amount: 2}
      - {input: "ref('mrp_warehouse', 'int_area_keys')", rows: [{input_id: r, raw_area: A, area_key: a}]}
      - {input: "ref('mrp_warehouse', 'int_pattern_profiles')", rows: []}
      - input: ref('mrp_warehouse', 'raw_study')
        rows:
          - parties: "[{input_id: r, party_label: dem, variable_name: d}]"
    expect:
      rows:
        - {row_number: 1, variable_name: d}
        - {row_number: 2, variable_name: d}
        - {row_number: 3, variable_name: d}
        - {row_number: 4, variable_name: null}
