models:
  - name: fit_posteriors
    description: >
      Fits every model, or finds it saved. Holds diagnostics, coefficients and the key of the saved draws. One row
      per fit_id.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: fit_keys, data_type: "varchar[]", description: The names of its stages' saved fits.}
      - {name: answer_order, data_type: "varchar[]", description: "The answers, in the order of the fit's stages."}
      - {name: periods, data_type: "varchar[]", description: The periods that are published.}
      - {name: formulas, data_type: "varchar[]", description: The formulas that were fitted.}
      - {name: engine, data_type: varchar, description: The engine whose draws these are.}
      - {name: method, data_type: varchar, description: "{{ doc('mrp_warehouse', 'method') }}"}
      - {name: draw_count, data_type: bigint, description: Posterior draws.}
      - {name: seed, data_type: bigint, description: The study's seed.}
      - {name: fit_seconds, data_type: double, description: How long fitting took.}
      - {name: approximation_error, data_type: double, description: "How far the fast engine's draws may be off, in posterior sds."}
      - {name: scale_ess, data_type: double, description: The effective size of the fast engine's sample of group scales.}
      - {name: max_r_hat, data_type: double, description: "The worst R-hat, for a sampled fit."}
      - {name: min_ess, data_type: double, description: "The smallest effective number of draws, for a sampled fit."}
      - {name: divergences, data_type: integer, description: NUTS's divergent transitions.}
      - {name: note, data_type: varchar, description: Why the fit was handed to another engine.}
      - {name: effective_respondents, data_type: double, description: "{{ doc('mrp_warehouse', 'effective_respondents') }}"}
      - {name: withheld_respondents, data_type: integer, description: "Those whose answers aren't used, because the fit would reveal them."}
      - {name: coefficients, data_type: "struct(term varchar, level varchar, kind varchar, estimate double, sd double, lower_90 double, upper_90 double, unit_estimate double, unit_sd double, unit_lower_90 double, unit_upper_90 double)[]", description: The publishable coefficients.}
      - {name: weights, data_type: "struct(beyond varchar, formula_number integer, weight double)[]", description: Each formula's weight in each stage.}
      - {name: items, data_type: "struct(name varchar, discrimination double, discrimination_sd double, intercept double, intercept_sd double)[]", description: "For a scale, its items' parameters."}
      - {name: reused, data_type: boolean, description: Whether the fit was found saved.}

  - name: area_draws
    description: >
      Poststratified draws and their summaries. One row per question, answer, period, geography, area_id.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: fit_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'fit_id') }}"}
      - {name: kind, data_type: varchar, description: "`binary`, `categorical`, `numeric` or `scale`."}
      - {name: describes, data_type: varchar, description: "{{ doc('mrp_warehouse', 'describes') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: split_draws
    description: >
      Each modelled variable's share of each area. One row per variable_name, level_name, geography, area_id.
    config: {materialized: cached_table, tags: modelled}
    columns:
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: among, data_type: varchar, description: "The people whom the next three columns describe."}
      - {name: recalled_share, data_type: double, description: "The level's share of the whole geography, from the survey alone."}
      - {name: known_share, data_type: double, description: "That share after calibration. Null if no result settles it."}
      - {name: gap, data_type: double, description: "The recalled share less the known one."}
      - {name: has_own_result, data_type: boolean, description: "Whether the area has a known result of its own."}
      - {name: draws, data_type: "float[]", description: "The share in each split of the frame."}

  - name: subgroup_summaries
    description: >
      Each subgroup in the areas and the roll-ups, and its changes between periods.
    config: {materialized: cached_table, tags: subgroups}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: from_period, data_type: varchar, description: "If the row is of a change, the period that it is from."}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: rise_probability, data_type: double, description: "The chance that it rose."}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: area_count, data_type: integer, description: "The areas in the group."}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: rollup_summaries
    description: >
      Groups of areas, combined within each draw; and their changes and the areas'.
    config: {materialized: cached_table, tags: core}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: from_period, data_type: varchar, description: "If the row is of a change, the period that it is from."}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: rise_probability, data_type: double, description: "The chance that it rose."}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: area_count, data_type: integer, description: "The areas in the group."}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: vote_draws
    description: >
      Each party's draws of vote share in each area, with summaries.
    config: {materialized: cached_table, tags: elections}
    columns:
      - {name: make_up, data_type: "struct(variable_name varchar, level_name varchar, voter_share double)[]", description: The voters' shares by each variable and level.}
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: party_number, data_type: integer, description: "The party's position in the election, from 0."}
      - {name: party_count, data_type: integer, description: The parties in the election.}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: win_probability, data_type: double, description: "{{ doc('mrp_warehouse', 'win_probability') }}"}
      - {name: eligible, data_type: double, description: The people who could vote.}
      - {name: expected_voters, data_type: double, description: The people expected to vote.}
      - {name: margin, data_type: double, description: "The party's mean lead over its strongest rival; below 0, how far it trails."}
      - {name: past_share, data_type: double, description: "Its share in the first of the `past` results, if that was contested."}
      - {name: tipping_probability, data_type: double, description: "The chance that this area gives the party its majority, with its areas in order from the best. They add up to 1 in a chamber that it can win."}
      - {name: has_turnout, data_type: boolean, description: "Whether turnout is modelled. If not, `expected_voters` is the eligible."}
      - {name: stretch, data_type: double, description: "How far differences within groups were stretched."}
      - {name: national_error, data_type: double, description: The sd of the error that all areas share.}
      - {name: group_error, data_type: double, description: The sd of the error that a group of areas shares.}
      - {name: spread_error, data_type: double, description: The sd of the error in how far areas differ.}
      - {name: area_error, data_type: double, description: The sd of each area's own error.}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: chamber_draws
    description: >
      Each draw's seats in each chamber under each swing, and its plan scores.
    config: {materialized: cached_table, tags: elections}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: chamber, data_type: varchar, description: "{{ doc('mrp_warehouse', 'chamber') }}"}
      - {name: total_seats, data_type: integer, description: The seats in the chamber.}
      - {name: majority_seats, data_type: integer, description: The seats that make a majority; null unless the chamber is whole.}
      - {name: swing, data_type: double, description: The uniform swing in vote share.}
      - {name: vote_share, data_type: double, description: The party's share of the chamber's vote in each draw.}
      - {name: seats, data_type: "integer[]", description: The seats won in each draw.}
      - {name: efficiency_gap, data_type: "double[]", description: The efficiency gap in each draw.}
      - {name: mean_median, data_type: "double[]", description: The mean-median difference in each draw.}

  - name: group_votes
    description: >
      Turnout and vote share in roll-ups, and by the levels of frame variables.
    config: {materialized: cached_table, tags: elections}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: eligible, data_type: double, description: "The group's people."}
      - {name: expected_voters, data_type: double, description: "Its mean number of voters; null, like turnout, if turnout isn't modelled."}
      - {name: turnout, data_type: double, description: "Its voters over its people."}
      - {name: turnout_lower_90, data_type: double, description: "For a subgroup, the lower end of the 90% interval for `turnout`."}
      - {name: turnout_upper_90, data_type: double, description: "The upper end."}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}

  - name: scenario_draws
    description: >
      Each scenario's summaries by area and, in rows that name a chamber, each draw's seats.
    config: {materialized: cached_table, tags: scenarios}
    columns:
      - {name: scenario, data_type: varchar, description: "The scenario's name in the study."}
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: win_probability, data_type: double, description: "The chance that the party has the most votes."}
      - {name: chamber, data_type: varchar, description: "{{ doc('mrp_warehouse', 'chamber') }}"}
      - {name: total_seats, data_type: integer, description: "The seats in the chamber."}
      - {name: majority_seats, data_type: integer, description: The seats that make a majority; null unless the chamber is whole.}
      - {name: swing, data_type: double, description: "Always 0."}
      - {name: vote_share, data_type: double, description: "The party's share of the chamber's vote."}
      - {name: seats, data_type: "integer[]", description: "The seats won in each draw."}

  - name: chosen_intervals
    description: >
      The intervals that the study asks for.
    config: {materialized: cached_table, tags: intervals}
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
      - {name: coverage, data_type: double, description: "One of the study's `intervals`."}
      - {name: lower, data_type: double, description: "The central interval's lower end."}
      - {name: upper, data_type: double, description: "Its upper end."}
