models:
  - name: int_fit_respondents
    description: >
      Every survey row for every fit, used or left out for a reason. A row of cell counts appears once for each
      answer.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: place_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'place_id') }}"}
      - {name: inside_share, data_type: double, description: "{{ doc('mrp_warehouse', 'inside_share') }}"}
      - {name: answer, data_type: varchar, description: "`positive`, `negative`, a number, or the name of one of several answers."}
      - {name: missing_variable, data_type: varchar, description: A variable of the formula that the respondent lacks.}
      - {name: frequency, data_type: double, description: "{{ doc('mrp_warehouse', 'frequency') }}"}
      - {name: fit_weight, data_type: double, description: "The weight that this fit gives the respondent, before rescaling."}
      - {name: outcome, data_type: varchar, description: "`used`, or why the respondent is left out."}

  - name: int_fit_outcomes
    description: >
      How many respondents each fit uses, and leaves out for each reason. One row per fit_id, input_id, outcome,
      missing_variable.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: outcome, data_type: varchar, description: "`used`, or why the respondent is left out."}
      - {name: missing_variable, data_type: varchar, description: A variable of the formula that the respondent lacks.}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}

  - name: int_reweightings
    description: >
      The factor by which weights are adjusted to known shares. One row per fit_id, input_id, profile_id, answer.
    config: {tags: results}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: answer, data_type: varchar, description: "`positive`, `negative`, a number, or the name of one of several answers."}
      - {name: reweighting_input, data_type: varchar, description: The input of known shares that the fit is reweighted to.}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: weight, data_type: double, description: "{{ doc('mrp_warehouse', 'weight') }}"}
      - {name: official_share, data_type: double, description: The group's known share.}
      - {name: survey_share, data_type: double, description: The group's weighted share in the survey.}
      - {name: weight_factor, data_type: double, description: What the weights are multiplied by.}

  - name: int_fit_cells
    description: >
      Respondents and weighted trials by cell and answer. One row per fit_id, input_id, poll, place_id, profile_id,
      answer.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: poll, data_type: varchar, description: "{{ doc('mrp_warehouse', 'poll') }}"}
      - {name: place_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'place_id') }}"}
      - {name: profile_id, data_type: ubigint, description: The profile in the fit's own variables.}
      - {name: period, data_type: varchar, description: "The level of the fit's period variable, if it has one."}
      - {name: answer, data_type: varchar, description: "`positive`, `negative`, a number, or the name of one of several answers."}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}
      - {name: trials, data_type: double, description: The sum of the rescaled weights.}
      - {name: squared_weights, data_type: double, description: The sum of the squares of the rescaled weights.}

  - name: int_fit_variables
    description: >
      Each formula's variables, and whether those of the survey are numbers. One row per fit_id, variable_name.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: origin, data_type: varchar, description: "{{ doc('mrp_warehouse', 'origin') }}"}
      - {name: is_numeric, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_numeric') }}"}

  - name: int_fit_levels
    description: >
      The levels of every variable among a fit's respondents. One row per fit_id, input_id, variable_name,
      level_key.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: origin, data_type: varchar, description: "{{ doc('mrp_warehouse', 'origin') }}"}
      - {name: is_numeric, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_numeric') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}

  - name: int_direct_estimates
    description: >
      Raw weighted means, before small ones are withheld. One row per fit_id, period, area_number, answer.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}
      - {name: effective_respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'effective_respondents') }}"}
      - {name: direct_estimate, data_type: double, description: The raw weighted mean.}

  - name: int_kept_levels
    description: >
      The levels of the frame's variables that `only` keeps, and whether it keeps just part of one.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: filter_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'filter_name') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: is_split, data_type: boolean, description: "Whether `only` keeps just part of the level, which is a fault."}

  - name: int_withheld_means
    description: >
      The raw means that aren't published. One row per fit_id, period, area_number.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}

  - name: int_fit_profiles
    description: >
      The profiles of a fit's respondents, and the cells that they fall in. One row per fit_id, input_id,
      profile_id.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'respondents') }}"}
      - {name: cell_profile_id, data_type: ubigint, description: The profile in the fit's own variables.}
      - {name: period, data_type: varchar, description: "The level of the fit's period variable, if it has one."}
