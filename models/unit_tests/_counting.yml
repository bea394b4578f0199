unit_tests:
  - name: profiles_that_differ_only_in_unused_variables_share_a_cell
    model: int_fit_profiles
    given:
      - input: ref('mrp_warehouse', 'int_fit_respondents')
        rows:
          - {fit_id: f, input_id: s, profile_id: 1, outcome: used, frequency: 2, inside_share: 0.5}
          - {fit_id: f, input_id: s, profile_id: 2, outcome: used, frequency: 3, inside_share: 1}
          - {fit_id: f, input_id: s, profile_id: 2, outcome: no_answer, frequency: 9, inside_share: 1}
      - input: ref('mrp_warehouse', 'int_profiles')
        rows:
          - {input_id: s, profile_id: 1, variable_name: sex, level_key: f}
          - {input_id: s, profile_id: 2, variable_name: sex, level_key: m}
      - input: ref('mrp_warehouse', 'raw_study')
        rows:
          - fits: "[{fit_id: f}]"
            cell_variables: "[{fit_id: other, variable_name: sex}]"
    expect:
      rows:
        - {profile_id: 1, cell_profile_id: 0, respondents: 1}
        - {profile_id: 2, cell_profile_id: 0, respondents: 3}

  - name: each_poll_s_weights_add_up_to_its_effective_size
    description: Weights of 1 and 3 are worth 16 / 10 respondents. Equal ones, in another poll, lose nothing.
    model: int_fit_cells
    given:
      - input: ref('mrp_warehouse', 'int_fit_respondents')
        format: csv
        rows: |
          fit_id,input_id,profile_id,outcome,inside_share,poll,answer,frequency,fit_weight
          f,s,1,used,1,a,positive,1,1
          f,s,1,used,1,a,negative,1,3
          f,s,1,used,1,b,positive,4,500
          f,s,1,no_answer,1,b,negative,1,1
      - {input: "ref('mrp_warehouse', 'int_fit_profiles')", rows: [{fit_id: f, input_id: s, profile_id: 1, cell_profile_id: 1}]}
      - {input: "ref('mrp_warehouse', 'int_reweightings')", rows: []}
    expect:
      rows:
        - {poll: a, answer: positive, respondents: 1, trials: 0.4, squared_weights: 0.16}
        - {poll: a, answer: negative, respondents: 1, trials: 1.2, squared_weights: 1.44}
        - {poll: b, answer: positive, respondents: 4, trials: 4, squared_weights: 4}

  - name: reweighting_brings_a_group_to_its_official_share
    description: Three in four say that they voted, and three in eight did.
    model: int_reweightings
    given:
      - input: ref('mrp_warehouse', 'int_fit_respondents')
        format: csv
        rows: |
          fit_id,input_id,profile_id,outcome,inside_share,answer,frequency,fit_weight
          f,s,1,used,1,positive,3,1
          f,s,1,used,1,negative,1,1
      - {input: "ref('mrp_warehouse', 'int_profiles')", rows: [{input_id: s, profile_id: 1, variable_name: state, level_key: oh}]}
      - {input: "ref('mrp_warehouse', 'int_file_attributes')", rows: [{input_id: r, own_key: oh, level_name: "37.5%"}]}
      - input: ref('mrp_warehouse', 'raw_study')
        rows:
          - fits: "[{fit_id: f, reweighting_input: r}]"
            inputs: "[{input_id: r, owner_name: state}]"
    expect:
      rows:
        - {answer: positive, weight_factor: 0.5}
        - {answer: negative, weight_factor: 2.5}

  - name: a_mean_is_withheld_if_it_is_small_or_its_periods_would_leave_few
    model: int_withheld_means
    given:
      - input: ref('mrp_warehouse', 'int_direct_estimates')
        format: csv
        rows: |
          fit_id,area_number,period,respondents
          f,0,all,9
          f,1,all,41
          f,1,2020,40
          f,1,2022,1
          f,2,all,52
          f,2,2020,40
          f,2,2022,6
          f,2,2024,6
      - {input: "ref('mrp_warehouse', 'int_place_areas')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_places')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_respondent_addresses')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_fit_respondents')", rows: []}
      - {input: "ref('mrp_warehouse', 'int_fit_profiles')", rows: []}
      - input: ref('mrp_warehouse', 'raw_study')
        rows:
          - thresholds: "[{fewest_published: 10, fewest_for_own_effect: 3}]"
            fits: "[]"
            fields: "[]"
    expect:
      rows:
        - {area_number: 0, period: all}
        - {area_number: 1, period: all}
        - {area_number: 1, period: "2022"}
        - {area_number: 2, period: "2022"}
        - {area_number: 2, period: "2024"}
