models:
  - name: validation_scores
    description: How well each method does. One row per check_name, question, geography, method, sample_size.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: check_name
        data_type: varchar
        description: The split sample's or outside result's name, or `cross_validation_respondents` or
          `cross_validation_areas`.
      - name: question
        data_type: varchar
        description: The question or election.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: method
        data_type: varchar
        description: '`mrp`, `direct`, or the name of a compared formula or proxy.'
      - name: sample_size
        data_type: integer
        description: Respondents in each sample; 0 for outside results, which use them all.
      - name: mean_absolute_error
        data_type: double
        description: As a share, averaged over areas and repeats.
      - name: correlation
        data_type: double
        description: With the truth across areas, averaged over repeats.
      - name: net_error
        data_type: double
        description: The mean absolute error net of the baseline's own sampling noise.
      - name: beats_direct_by_area
        data_type: double
        description: The share of area estimates that are closer than the raw mean.
      - name: beats_direct_by_repeat
        data_type: double
        description: The share of repeats with less mean error than raw means.
      - name: coverage_90
        data_type: double
        description: The share of outside results within the 90% interval.
      - name: log_loss
        data_type: double
        description: Per held-out respondent, in cross-validation.
      - name: brier_score
        data_type: double
        description: Per held-out respondent, or of an election's win probabilities.
      - name: area_count
        data_type: integer
        description: Areas scored in a repeat.
      - name: repeats
        data_type: bigint
        description: How many repeats.
      - name: shifted_error
        data_type: double
        description: For outside results, the mean absolute error after one logit shift to the known total.
      - name: shifted_coverage_90
        data_type: double
        description: How often the 90% intervals hold the result after that shift.
      - name: slope
        data_type: double
        description: For outside results, the slope of real on estimated logits. Above 1 the map is too flat, and below 1 too steep.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: validation_by_area
    description: Each area's error over all repeats, unless it is withheld for privacy. One
      row per check_name, question, geography, method, sample_size, area_id.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: check_name
        data_type: varchar
        description: The split sample's or outside result's name, or `cross_validation_respondents` or
          `cross_validation_areas`.
      - name: question
        data_type: varchar
        description: The question or election.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: method
        data_type: varchar
        description: '`mrp`, `direct`, or the name of a compared formula or proxy.'
      - name: sample_size
        data_type: integer
        description: Respondents in each sample; 0 for outside results, which use them all.
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: mean_absolute_error
        data_type: double
        description: As a share, averaged over areas and repeats.
      - name: beats_direct
        data_type: double
        description: How often the error is below the raw mean's.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: validation_by_size
    description: Split-sample error by how many respondents an area has in the small sample. One row per
      check_name, question, geography, method, sample_size, fewest_respondents.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: check_name
        data_type: varchar
        description: The split sample's or outside result's name, or `cross_validation_respondents` or
          `cross_validation_areas`.
      - name: question
        data_type: varchar
        description: The question or election.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: method
        data_type: varchar
        description: '`mrp`, `direct`, or the name of a compared formula or proxy.'
      - name: sample_size
        data_type: integer
        description: Respondents in each sample; 0 for outside results, which use them all.
      - name: fewest_respondents
        data_type: integer
        description: 'The band''s lower end: 0 for none, then 1, 5, 10, 25 and 100.'
      - name: estimate_count
        data_type: bigint
        description: Area estimates in the band.
      - name: mean_absolute_error
        data_type: double
        description: As a share, averaged over areas and repeats.
      - name: beats_direct
        data_type: double
        description: How often the error is below the raw mean's.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: validation_points
    description: Estimates beside outside results, for scatter plots. One row per check_name, method,
      area_id.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: check_name
        data_type: varchar
        description: The split sample's or outside result's name, or `cross_validation_respondents` or
          `cross_validation_areas`.
      - name: question
        data_type: varchar
        description: The question or election.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: method
        data_type: varchar
        description: '`mrp`, `direct`, or the name of a compared formula or proxy.'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: estimate
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''estimate'') }}'
      - name: actual
        data_type: double
        description: The real result.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: model_checks
    description: Observed against predicted shares among respondents. Small groups are withheld.
      One row per question, geography, variable, level.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: variable
        data_type: varchar
        description: A survey variable or an attribute of areas.
      - name: level
        data_type: varchar
        description: Its level; a numeric attribute goes by fifths of the areas.
      - name: is_in_model
        data_type: boolean
        description: Whether the formula has the variable.
      - name: respondents
        data_type: integer
        description: Respondents in the group.
      - name: observed
        data_type: double
        description: Their weighted share of yes.
      - name: predicted
        data_type: double
        description: The model's share for them.
      - name: lower_90
        data_type: double
        description: The lower end of the 90% predictive interval for `observed`.
      - name: upper_90
        data_type: double
        description: Its upper end.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: direct_estimates
    description: Raw weighted means with Wilson intervals, unless they are withheld for privacy. One
      row per question, geography, area_id.
    config:
      tags: validation
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: respondents
        data_type: integer
        description: Respondents in the area.
      - name: effective_respondents
        data_type: double
        description: Kish's effective size.
      - name: direct_estimate
        data_type: double
        description: The weighted mean.
      - name: lower_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''lower_90'') }}'
      - name: upper_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''upper_90'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'
  - name: formula_differences
    description: >
      How far each pair of formulas differs in cross-validation, and how surely.
      One row per check_name, question, geography, method, other_method.
    config:
      tags: validation
      contract: {enforced: true}
    columns:
      - {name: check_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'check_name') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: method, data_type: varchar, description: "`mrp`, or a compared formula's name."}
      - {name: other_method, data_type: varchar, description: "The one that it is set against."}
      - {name: log_loss_difference, data_type: double, description: "The method's log loss less the other's. Below 0, it predicts better."}
      - {name: standard_error, data_type: double, description: "Of that difference, clustered by area. Within two of these, the survey can't tell the formulas apart."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}
