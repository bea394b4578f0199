models:
  - name: stg_study__inputs
    description: >
      Each file that is read, or table derived from census files, with the columns that have fixed roles. One row
      per input_id.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: kind, data_type: varchar, description: "What the file is, such as `survey`, `frame` or `crosswalk`."}
      - {name: owner_name, data_type: varchar, description: "The survey, geography, parent group or units that the input belongs to."}
      - {name: file_name, data_type: varchar, description: The input's path or table.}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: assigns, data_type: varchar, description: The small units that an assignment file lists.}
      - {name: census_table, data_type: varchar, description: Which table SQL derives from census files for this input.}
      - {name: area_column, data_type: varchar, description: The file's column of areas.}
      - {name: amount_column, data_type: varchar, description: The file's column of counts or weights.}
      - {name: count_column, data_type: varchar, description: The survey's column of how many respondents a row stands for.}
      - {name: origin_column, data_type: varchar, description: The file's column of ZIP codes or small units.}
      - {name: id_column, data_type: varchar, description: The survey's column of respondents' ids.}
      - {name: party_column, data_type: varchar, description: The file's column of parties.}
      - {name: contest_column, data_type: varchar, description: The file's columns that tell contests apart.}
      - {name: allow_missing, data_type: double, description: The share of respondents who may lack something that a fit needs.}
      - {name: allow_outside, data_type: boolean, description: Whether respondents in areas that the frame lacks are expected.}
      - {name: expects_weights, data_type: boolean, description: Whether the survey's preset has weights.}
      - {name: has_polls, data_type: boolean, description: Whether the survey names a column of polls.}
      - {name: names_weights, data_type: boolean, description: "Whether the study names the survey's weights, or sets the crosswalk's `weight`."}
      - {name: holds_results, data_type: boolean, description: Whether the file is of known results.}
      - {name: adds_rows, data_type: boolean, description: "Whether an area's rows of votes are added up."}

  - name: stg_study__fields
    description: >
      Each coded column of an input: a variable, an area, a key, an answer or a filter. One row per input_id,
      field_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: field_role, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_role') }}"}
      - {name: field_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'field_name') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: otherwise_level, data_type: varchar, description: The level of codes that no rule lists.}
      - {name: unlisted, data_type: varchar, description: What becomes of a value that no rule lists.}
      - {name: filter_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'filter_name') }}"}
      - {name: counted_missing_codes, data_type: varchar, description: "Codes that the file declares missing, and that count as other answers."}
      - {name: field_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'field_number') }}"}
      - {name: is_us_state, data_type: boolean, description: Whether its values are matched as US states.}
      - {name: is_audited, data_type: boolean, description: Whether many unlisted answers are a fault.}
      - {name: is_category, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_category') }}"}

  - name: stg_study__rules
    description: >
      Each code or range that the study gives a level. One row per input_id, field_number, rule_number.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: code, data_type: varchar, description: "{{ doc('mrp_warehouse', 'code') }}"}
      - {name: rule_level, data_type: varchar, description: The level that the rule gives; null for a missing value.}
      - {name: field_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'field_number') }}"}
      - {name: rule_number, data_type: integer, description: The rule's position among the column's.}
      - {name: lowest, data_type: double, description: The bottom of a range of codes.}
      - {name: highest, data_type: double, description: The top of a range of codes.}
      - {name: keeps_value, data_type: boolean, description: Whether the number itself is the answer.}
      - {name: must_occur, data_type: boolean, description: Whether it is a fault if no row has the code.}

  - name: stg_study__value_labels
    description: >
      The value labels of Stata and SPSS columns. One row per input_id, field_number, code.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: code, data_type: varchar, description: "{{ doc('mrp_warehouse', 'code') }}"}
      - {name: value_label, data_type: varchar, description: The code's label in a Stata or SPSS file.}
      - {name: field_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'field_number') }}"}

  - name: stg_study__coarsenings
    description: >
      Which finer levels make each level of a derived variable. One row per input_id, variable_name, finer_level.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: finer_variable, data_type: varchar, description: The variable that is coarsened.}
      - {name: finer_level, data_type: varchar, description: A level of the finer variable.}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}

  - name: stg_study__modelled_levels
    description: >
      The levels of the modelled variables. One row per variable_name, level_name.
    config: {tags: core}
    columns:
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: is_non_voters, data_type: boolean, description: Whether it is the variable's `non_voters` level.}

  - name: stg_study__fit_only_levels
    description: >
      Survey levels that the frame is allowed to lack.
    config: {tags: core}
    columns:
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}

  - name: stg_study__geographies
    description: >
      How each geography keys its areas and places respondents. One row per geography.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: key_style, data_type: varchar, description: "{{ doc('mrp_warehouse', 'key_style') }}"}
      - {name: parent_variable, data_type: varchar, description: The variable that names the parent group.}
      - {name: chamber_variable, data_type: varchar, description: The grouping that has a legislature each.}
      - {name: fitted_geography, data_type: varchar, description: "For a new plan, the geography that it is fitted on."}
      - {name: crosswalk_rule, data_type: varchar, description: How a ZIP code that spans areas is placed.}
      - {name: crosswalk_variable, data_type: varchar, description: The variable that refines a ZIP code's shares.}
      - {name: seed_variable, data_type: varchar, description: The parent group that the seed goes by.}
      - {name: neighbours_from, data_type: varchar, description: "Where a formula needs neighbours: `pairs`, `shapes` or `zips`."}
      - {name: publishes_keys, data_type: boolean, description: "Whether areas are published by their keys, and not as the frame spells them."}
      - {name: is_fitted, data_type: boolean, description: Whether any model is fitted on the geography.}
      - {name: fills_seed, data_type: boolean, description: "Whether the seed has an `add`."}

  - name: stg_study__attributes
    description: >
      What must be known of each geography's areas, and where it is found. One row per geography, variable_name.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: origin, data_type: varchar, description: "{{ doc('mrp_warehouse', 'origin') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: via, data_type: varchar, description: "The parent group that leads to it, or a ratio's numerator."}
      - {name: divisor, data_type: varchar, description: "For a ratio, the variable that it is divided by."}
      - {name: fill, data_type: varchar, description: What a missing value is filled with.}
      - {name: is_required, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_required') }}"}
      - {name: is_category, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_category') }}"}
      - {name: is_number, data_type: boolean, description: Whether the study or the formula says that it is a number.}
      - {name: is_count, data_type: boolean, description: "Whether it is added up over small units, and not averaged."}
      - {name: is_published, data_type: boolean, description: Whether it is a column of `areas`.}
      - {name: is_candidate, data_type: boolean, description: Whether only the automatic formula asked for it.}

  - name: stg_study__questions
    description: >
      Each question's published answers. One row per question, answer.
    config: {tags: core}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: kind, data_type: varchar, description: "`binary`, `categorical`, `numeric` or `scale`."}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: answer_number, data_type: integer, description: The answer's position in the study.}

  - name: stg_study__fits
    description: >
      Each model to fit. One row per fit_id.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: period_variable, data_type: varchar, description: The variable whose levels are the fit's periods.}
      - {name: reweighting_input, data_type: varchar, description: The input of known shares that the fit is reweighted to.}
      - {name: is_weighted, data_type: boolean, description: Whether the fit uses the survey's weights.}
      - {name: is_checked, data_type: boolean, description: Whether the fit has model checks.}
      - {name: has_outside_results, data_type: boolean, description: Whether the fit is scored against real results.}
      - {name: sets_turnout_of_others, data_type: boolean, description: Whether an election applies the fit to people that its `only` leaves out.}
      - {name: hides_small_counts, data_type: boolean, description: Whether `only` picks respondents by a modelled variable.}
  - name: stg_study__fit_variables
    description: >
      Where each variable of each formula is found. One row per fit_id, variable_name.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: origin, data_type: varchar, description: "{{ doc('mrp_warehouse', 'origin') }}"}
      - {name: is_category, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_category') }}"}
      - {name: is_number, data_type: boolean, description: Whether the study or the formula says that it is a number.}

  - name: stg_study__scale_items
    description: >
      The questions of each scale. One row per scale_name, question.
    config: {tags: core}
    columns:
      - {name: scale_name, data_type: varchar, description: The scale.}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: item_number, data_type: integer, description: The question's position in its scale.}

  - name: stg_study__targets
    description: >
      Each question to estimate on each geography, and the fit that serves it. One row per question, geography.
    config: {tags: core}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: among_voters_of, data_type: varchar, description: The election whose voters the question describes.}

  - name: stg_study__level_filters
    description: >
      Each level or range that a question's `only` keeps, where it names a variable and not a column.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: code, data_type: varchar, description: "{{ doc('mrp_warehouse', 'code') }}"}
      - {name: lowest, data_type: double, description: The bottom of a range of codes.}
      - {name: highest, data_type: double, description: The top of a range of codes.}

  - name: stg_study__frame_cuts
    description: >
      Each condition of `only` that picks by something the frame has, with the frame's name for it.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: filter_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'filter_name') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}

  - name: stg_study__question_weights
    description: >
      The questions and scales that have weights of their own. One row per input_id, question.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: weight_number, data_type: integer, description: The column's position in `raw_other_weights`.}

  - name: stg_study__parties
    description: >
      The labels that the study lists for results with a row for each candidate. One with no variable is left out.
      One row per input_id, party_label.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: party_label, data_type: varchar, description: "The party, as the file or the study spells it."}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}

  - name: stg_study__same_plans
    description: >
      The plans that a geography accepts as one.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: plan_number, data_type: integer, description: "A Congress, or a legislature's year."}

  - name: stg_study__labels
    description: >
      The readable names that the study gives.
    config: {tags: core}
    columns:
      - {name: kind, data_type: varchar, description: "`study`, `question`, `geography`, `election`, `party`, `period`, `variable` or `level`."}
      - {name: scope, data_type: varchar, description: "A party's election, or a level's variable."}
      - {name: name, data_type: varchar, description: "As the other tables spell it."}
      - {name: label, data_type: varchar, description: "The study's label, or else the name."}

  - name: stg_study__unit_splits
    description: >
      Small units that are shared among districts by the people of finer ones. One row per geography, units.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: finer_units, data_type: varchar, description: "The units that `split_by` names."}
      - {name: nests_by_key, data_type: boolean, description: "Whether, for want of shapes, a finer unit's key must start with its unit's."}

  - name: stg_study__thresholds
    description: >
      The smallest groups whose figures are published. One row.
    config: {tags: core}
    columns:
      - {name: fewest_published, data_type: integer, description: A smaller group has no published raw mean or coefficient.}
      - {name: fewest_for_own_effect, data_type: integer, description: A smaller group has no effect of its own in any estimate.}

  - name: stg_study__cell_variables
    description: >
      The survey variables that tell a fit's cells apart: its formula's, and those that validation needs. One row
      per fit_id, variable_name.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: is_required, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_required') }}"}
      - {name: is_optional_by_poll, data_type: boolean, description: Whether a poll with no values of it is used.}

  - name: stg_study__fit_specs
    description: >
      Each fit's own settings. One row per fit_id.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: spec, data_type: varchar, description: "{{ doc('mrp_warehouse', 'spec') }}"}

  - name: stg_study__plan
    description: >
      The whole resolved study but its labels, for the Python models that estimate. One row.
    config: {tags: core}
    columns:
      - {name: spec, data_type: varchar, description: "{{ doc('mrp_warehouse', 'spec') }}"}

  - name: stg_study__sources
    description: >
      The inputs, for the Python models that read, rake and audit. One row.
    config: {tags: core}
    columns:
      - {name: spec, data_type: varchar, description: "{{ doc('mrp_warehouse', 'spec') }}"}

  - name: stg_study__undecided
    description: >
      How the undecided are shared out. One row per input_id, question, answer.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: answer_share, data_type: double, description: The part of an undecided respondent that counts for it.}

  - name: stg_study__intervals
    description: >
      The intervals that the study asks for. One row per coverage.
    config: {tags: core}
    columns:
      - {name: coverage, data_type: double, description: "From 0 to 1."}

  - name: stg_study__designs
    description: >
      What each fit and election does, in words.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: subject, data_type: varchar, description: "The question or the election."}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: design, data_type: varchar, description: "Its sentences."}
