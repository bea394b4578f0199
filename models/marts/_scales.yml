models:
  - name: scale_estimates
    description: Each area's mean score. Respondents' scores have mean 0 and sd 1. One row per scale,
      period, geography, area_id.
    config:
      tags: scales
      contract:
        enforced: true
    columns:
      - name: scale
        data_type: varchar
        description: The scale's name in the study.
      - name: period
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''period'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: area_name
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_name'') }}'
      - name: estimate
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''estimate'') }}'
      - name: sd
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''sd'') }}'
      - name: lower_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''lower_90'') }}'
      - name: upper_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''upper_90'') }}'
      - name: population
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''population'') }}'
      - name: fit_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''fit_id'') }}'
      - name: describes
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''describes'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: scale_draws
    description: The draws behind `scale_estimates`. One row per scale, period, geography, area_id.
    config:
      tags: scales
    columns:
      - name: scale
        data_type: varchar
        description: The scale's name in the study.
      - name: period
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''period'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: draws
        data_type: float[]
        description: '{{ doc(''mrp_warehouse'', ''draws'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: scale_items
    description: 'Each item''s parameters: yes has the chance invlogit(intercept + discrimination * score).
      One row per scale, geography, question.'
    config:
      tags: scales
      contract:
        enforced: true
    columns:
      - name: scale
        data_type: varchar
        description: The scale's name in the study.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: discrimination
        data_type: double
        description: The item's slope on the score.
      - name: discrimination_sd
        data_type: double
        description: Its standard error.
      - name: intercept
        data_type: double
        description: The item's logit at a score of 0.
      - name: intercept_sd
        data_type: double
        description: Its standard error.
      - name: difficulty
        data_type: double
        description: The score at which yes is as likely as no.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'
