models:
  - name: estimates
    description: What each area thinks. One row per question, answer, period, geography, area_id.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: answer
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''answer'') }}'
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
      - name: respondents
        data_type: integer
        description: Respondents in the area; null if under 10 were picked by a modelled variable. Someone whose ZIP code spans areas counts in each by its
          share.
      - name: direct_estimate
        data_type: double
        description: The weighted mean of those respondents; null where it is withheld for privacy.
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

  - name: estimate_draws
    description: The draws behind `estimates`. One row per question, answer, period, geography, area_id.
    config:
      tags: core
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: answer
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''answer'') }}'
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

  - name: subgroup_estimates
    description: What each group of people in each area thinks. A group with no population has no row.
      One row per question, answer, period, geography, area_id, variable, level.
    config:
      tags: subgroups
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: answer
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''answer'') }}'
      - name: period
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''period'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: variable
        data_type: varchar
        description: A variable named in the geography's `subgroups`.
      - name: level
        data_type: varchar
        description: The variable's level.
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
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: rollup_estimates
    description: What groups of areas think, combined within each draw. One row per question, answer,
      period, geography, group_by, group_id.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: answer
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''answer'') }}'
      - name: period
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''period'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: group_by
        data_type: varchar
        description: '`all`, the geography''s `within` group, or one of its `roll_ups`.'
      - name: group_id
        data_type: varchar
        description: The group, such as a state.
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
      - name: area_count
        data_type: integer
        description: Areas in the group.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: estimates_wide
    description: Posterior means with a column for each question, each answer of a question with several,
      and each scale. One row per geography, area_id, period.
    config:
      tags: core
    columns:
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: area_name
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_name'') }}'
      - name: period
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''period'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: labels
    description: Readable names for what the other tables spell as codes. One row per kind, scope, name.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - {name: kind, data_type: varchar, description: "`study`, `question`, `geography`, `election`, `party`, `period`, `variable` or `level`."}
      - {name: scope, data_type: varchar, description: "A party's election, or a level's variable."}
      - {name: name, data_type: varchar, description: "As the other tables spell it."}
      - {name: label, data_type: varchar, description: "The study's label, or else the name."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: questions
    description: Each question's readable label and answers. One row per question, answer.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: answer
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''answer'') }}'
      - name: label
        data_type: varchar
        description: The study's label, or else the name.
      - name: kind
        data_type: varchar
        description: '`binary`, `categorical`, `numeric` or `scale`.'
      - name: answer_number
        data_type: integer
        description: The answer's position in the study.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: areas
    description: Each area, with a column for each parent group and covariate that the study uses. One
      row per geography, area_id.
    config:
      tags: core
    columns:
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: area_name
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_name'') }}'
      - name: population
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''population'') }}'
      - name: seats
        data_type: integer
        description: Members that the area elects; null if unknown.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: modelled_shares
    description: How each modelled variable divides each area's people, once it is shifted to what is known.
      One row per variable, level, geography, area_id.
    config:
      tags: modelled
      contract:
        enforced: true
    columns:
      - name: variable
        data_type: varchar
        description: A variable listed under `modelled`.
      - name: level
        data_type: varchar
        description: The variable's level.
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: estimate
        data_type: double
        description: The level's share of the area's people.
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
        description: The people with this level.
      - name: has_own_result
        data_type: boolean
        description: Whether the area has a result of its own, and not only its group's.
      - name: draws
        data_type: float[]
        description: The share in each split of the frame. Split 1 serves draws 1 to 8 of every estimate, split 2 the next eight, and so on.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: recall_gaps
    description: >
      How far the survey's recalled vote, or any modelled variable, is from its known results. A gap is nonresponse,
      false recall or sampling error. One row per variable, level, geography.
    config:
      tags: modelled
      contract: {enforced: true}
    columns:
      - {name: variable, data_type: varchar, description: "A variable listed under `modelled`."}
      - {name: level, data_type: varchar, description: "A level that the known results settle."}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: among, data_type: varchar, description: "`everyone` who was old enough, or the levels that the shares are among."}
      - {name: recalled_share, data_type: double, description: "The level's share from the survey alone, poststratified to the frame."}
      - {name: known_share, data_type: double, description: "Its share after calibration to the known results."}
      - {name: gap, data_type: double, description: "The recalled share less the known one."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: crosstabs
    description: >
      What each subgroup thinks, in the whole geography and in each roll-up, for questions and scales.
      One row per question, answer, period, geography, group_by, group_id, variable, level.
    config:
      tags: subgroups
      contract: {enforced: true}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: changes
    description: >
      What moved between periods, and how surely, for areas, roll-ups and their subgroups.
      One row per question, answer, geography, group_by, group_id, variable, level, from_period, to_period.
    config:
      tags: core
      contract: {enforced: true}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: from_period, data_type: varchar, description: "The period before or, for the last, also the first."}
      - {name: to_period, data_type: varchar, description: "The later period."}
      - {name: change, data_type: double, description: "The mean of the later estimate less the earlier."}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: rise_probability, data_type: double, description: "The chance that it rose."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: group_draws
    description: >
      The draws of roll-ups and their subgroups and, with `subgroup_draws`, of the areas' subgroups.
      One row per kind, question, answer, period, geography, group_by, group_id, variable, level.
    config: {tags: core}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: draws, data_type: "float[]", description: "{{ doc('mrp_warehouse', 'draws') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: intervals
    description: >
      The study's own `intervals`, for everything that has draws.
      One row per kind, question, answer, period, geography, group_by, group_id, variable, level, coverage.
    config:
      tags: intervals
      contract: {enforced: true}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: coverage, data_type: double, description: "One of the study's `intervals`."}
      - {name: lower, data_type: double, description: "The central interval's lower end."}
      - {name: upper, data_type: double, description: "Its upper end."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}
