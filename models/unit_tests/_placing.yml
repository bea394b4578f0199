unit_tests:
  - name: a_respondent_is_placed_by_their_area_or_else_their_zip_code_or_else_their_state
    model: int_address_areas
    given:
      - input: ref('mrp_warehouse', 'int_respondent_addresses')
        rows:
          - {geography: g, address_id: 1, reported_area: 1}
          - {geography: g, address_id: 2, zip: "00001"}
          - {geography: g, address_id: 3, zip: "00001", parent_key: x}
          - {geography: g, address_id: 4, zip: "99999", parent_key: x}
          - {geography: g, address_id: 5, zip: "00002"}
      - input: ref('mrp_warehouse', 'int_zip_areas')
        rows:
          - {geography: g, zip: "00001", area_number: 0, parent_key: x, weight: 30}
          - {geography: g, zip: "00001", area_number: 2, parent_key: y, weight: 10}
          - {geography: g, zip: "00002", area_number: 0, parent_key: x, weight: 10}
          - {geography: g, zip: "00002", weight: 40}
      - input: ref('mrp_warehouse', 'int_area_populations')
        rows:
          - {geography: g, area_number: 0, parent_key: x, population: 100}
          - {geography: g, area_number: 1, parent_key: x, population: 400}
          - {geography: g, area_number: 2, parent_key: y, population: 100}
      - {input: "ref('mrp_warehouse', 'stg_study__geographies')", rows: [{geography: g, crosswalk_rule: probability}]}
      - {input: "ref('mrp_warehouse', 'int_frame_profiles')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_frame_cells')", rows: []}
    expect:
      rows:
        - {address_id: 1, placed_by: reported, area_number: 1, area_share: 1, inside_share: 1, is_in_area: true}
        - {address_id: 2, placed_by: zip, area_number: 0, area_share: 0.75, inside_share: 1, is_in_area: true}
        - {address_id: 2, placed_by: zip, area_number: 2, area_share: 0.25, inside_share: 1, is_in_area: true}
        - {address_id: 3, placed_by: zip, area_number: 0, area_share: 1, inside_share: 1, is_in_area: true}
        - {address_id: 4, placed_by: parent, area_number: 0, area_share: 0.2, inside_share: 1, is_in_area: false}
        - {address_id: 4, placed_by: parent, area_number: 1, area_share: 0.8, inside_share: 1, is_in_area: false}
        - {address_id: 5, placed_by: zip, area_number: 0, area_share: 1, inside_share: 0.2, is_in_area: true}
