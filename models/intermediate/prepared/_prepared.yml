models:
  - name: int_audit_inputs
    description: >
      All that Great Expectations checks of a survey. Each row fills one of its parts.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: respondents, description: "Each respondent's poll and weight."}
      - {name: levels, description: The rows that have each level of each variable and question.}
      - {name: zips, description: Whether each respondent's ZIP code was matched.}

  - name: int_fit_inputs
    description: >
      All that the fits need of the study and the surveys. Each row fills one of its parts.
    config: {tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: settings, description: "The fit's own settings, as JSON."}
      - {name: cells, description: Its respondents by cell and answer.}
      - {name: profiles, description: "{{ doc('mrp_warehouse', 'profiles') }}"}
      - {name: variables, description: "The formula's variables, and which are numbers."}
      - {name: asked_levels, description: The levels of every variable among the fit's respondents.}
      - {name: kept_levels, description: The frame's levels that `only` keeps.}

  - name: int_geography_inputs
    description: >
      All that the Python models need of areas and frames. Each row fills one of its parts.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: areas, description: The geography's areas.}
      - {name: attributes, description: What is known of each area.}
      - {name: places, description: The areas of each place.}
      - {name: cells, description: The counts of people by cell.}
      - {name: profiles, description: "{{ doc('mrp_warehouse', 'profiles') }}"}
      - {name: unit_shares, description: Each small unit's share in each area.}
      - {name: unit_values, description: What is known of all small units.}
      - {name: group_results, description: "Known results by group, by the file's own key."}
      - {name: neighbours, description: The pairs of areas that touch.}
      - {name: plan_overlaps, description: The people that a new plan's areas share with the fitted plan's.}
      - {name: omissions, description: The parts of a chamber that the geography lacks.}
  - name: int_raking_inputs
    description: >
      All that `raked_cells` needs. Each row fills one of its parts.
    config: {tags: raking}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: counts, data_type: "struct(input_id varchar, area_key varchar, seed_key varchar, profile_id ubigint, population double)", description: The seed's and the margins' counts.}
      - {name: profiles, data_type: "struct(input_id varchar, profile_id ubigint, variable_name varchar, level_key varchar)", description: "{{ doc('mrp_warehouse', 'profiles') }}"}
      - {name: areas, data_type: "struct(area_number integer, area_key varchar, seed_key varchar)", description: The geography's areas.}

  - name: int_group_draws
    description: >
      The draws of roll-ups and subgroups, for questions, scales and elections.
    config: {tags: core}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: int_all_draws
    description: >
      Those, and the areas' own.
    config: {tags: core}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}
