models:
  - name: fits
    description: Each model that was fitted, with its diagnostics. One row per fit_id.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: fit_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''fit_id'') }}'
      - name: question
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''question'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: engine
        data_type: varchar
        description: '`fast` or `nuts`: the engine whose draws are published.'
      - name: method
        data_type: varchar
        description: '`approximation`, `refined` or `nuts`.'
      - name: formula
        data_type: varchar
        description: As the study gives it.
      - name: respondents
        data_type: bigint
        description: Respondents used.
      - name: effective_respondents
        data_type: double
        description: Kish's effective size of the stabilised weights, added up over polls.
      - name: draw_count
        data_type: bigint
        description: Posterior draws.
      - name: seed
        data_type: bigint
        description: The study's seed. The fit's own is made from it, the fit's name and its data.
      - name: fit_seconds
        data_type: double
        description: How long the fit took when it was made.
      - name: approximation_error
        data_type: double
        description: The fast approximation's error in posterior sds, before any refinement.
      - name: scale_ess
        data_type: double
        description: Effective sample size of the importance sample of group scales.
      - name: max_r_hat
        data_type: double
        description: The largest R-hat, for `refined` and `nuts`.
      - name: min_ess
        data_type: double
        description: The smallest bulk effective sample size, for `refined` and `nuts`.
      - name: divergences
        data_type: integer
        description: Divergent transitions, for `nuts`.
      - name: note
        data_type: varchar
        description: Why the fit was refined or handed to NUTS.
      - name: reused
        data_type: boolean
        description: Whether a saved fit was used.
      - name: withheld_respondents
        data_type: integer
        description: How many of `respondents` had their answers left out, because the estimates would have revealed them.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: coefficients
    description: Each fit's effects in logits. Numeric covariates are per standard deviation. One row
      per fit_id, term, level.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: fit_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''fit_id'') }}'
      - name: term
        data_type: varchar
        description: The formula's term.
      - name: level
        data_type: varchar
        description: 'Its level: empty for a number, and `(scale)` for a group term''s standard deviation.'
      - name: kind
        data_type: varchar
        description: '`fixed`, `group` or `scale`.'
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
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'
      - {name: unit_estimate, data_type: double, description: "For a slope, `estimate` per unit of its covariate, after any log."}
      - {name: unit_sd, data_type: double, description: "Likewise."}
      - {name: unit_lower_90, data_type: double, description: "Likewise."}
      - {name: unit_upper_90, data_type: double, description: "Likewise."}

  - name: respondent_counts
    description: Every respondent read, as used or under the reason for leaving them out. One row per
      fit_id, survey, outcome.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: fit_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''fit_id'') }}'
      - name: survey
        data_type: varchar
        description: The survey's name in the study.
      - name: outcome
        data_type: varchar
        description: '`used`, or the reason.'
      - name: respondents
        data_type: bigint
        description: How many.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: data_quality
    description: Every check of the inputs and the tables. Offending values are not published. One row
      per check_name.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: check_name
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''check_name'') }}'
      - name: tool
        data_type: varchar
        description: '`sql`, `great_expectations` or `dbt`.'
      - name: table_name
        data_type: varchar
        description: What was checked.
      - name: status
        data_type: varchar
        description: '`pass`, or `warn` if the check found something. A build with a failure is not published.'
      - name: failing_rows
        data_type: bigint
        description: How many rows, respondents or areas it found.
      - name: observed
        data_type: double
        description: The share or mean that was found, where there is one.
      - name: description
        data_type: varchar
        description: What the check looks for.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'
      - name: severity
        data_type: varchar
        description: What finding something means. An `error` stops the build, a `warning` asks for an action, and
          `info` needs none and is not printed.

  - name: builds
    description: The build that made these tables. One row per build_id.
    config:
      tags: core
      contract:
        enforced: true
    columns:
      - name: build_id
        data_type: varchar
        description: Also in the metadata of each Parquet file.
      - name: study_name
        data_type: varchar
        description: The study's name.
      - name: study_hash
        data_type: varchar
        description: SHA-256 of the study file.
      - name: input_hashes
        data_type: varchar
        description: 'JSON: the SHA-256 of each input file, or a digest of the rows of a table or view.'
      - name: versions
        data_type: varchar
        description: 'JSON: the versions of Python and the main packages.'
      - name: seed
        data_type: bigint
        description: The study's seed.
      - name: started_at
        data_type: timestamp
        description: In UTC.
      - name: format_version
        data_type: bigint
        description: The version of these tables' layout.
      - name: is_simulated
        data_type: boolean
        description: Whether the study's data is simulated.
      - {name: study_text, data_type: varchar, description: "The study file, without its comments, its scheduler and the codes that identify respondents."}
      - {name: history_builds, data_type: integer, description: "How many builds `history` keeps."}
  - name: formula_weights
    description: >
      What each of a question's formulas counts for in its stacked average.
      One row per question, geography, beyond, formula_number.
    config:
      tags: core
      contract: {enforced: true}
    columns:
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: beyond, data_type: varchar, description: "For a question with several answers, the step of its sequence, as `coefficients` names it."}
      - {name: formula_number, data_type: integer, description: "Its place in the study's list, from 1."}
      - {name: formula, data_type: varchar, description: "As it was fitted."}
      - {name: weight, data_type: double, description: "The share of the draws that come from it."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: history
    description: >
      What this build and earlier ones published, rounded, for the whole and for every share with an sd of
      2.5 points or less.
    config:
      tags: core
      contract: {enforced: true}
    columns:
      - {name: build_id, data_type: varchar, description: "The build."}
      - {name: started_at, data_type: timestamp, description: "When it started, in UTC."}
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: answer, data_type: varchar, description: "{{ doc('mrp_warehouse', 'answer') }}"}
      - {name: period, data_type: varchar, description: "{{ doc('mrp_warehouse', 'period') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: estimate, data_type: double, description: "{{ doc('mrp_warehouse', 'estimate') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: methods
    description: >
      A paragraph for a paper, written from what the build did.
      One row per kind, question, geography.
    config:
      tags: core
      contract: {enforced: true}
    columns:
      - {name: kind, data_type: varchar, description: "`question`, also for a scale, or `election`, whose parties are its answers."}
      - {name: question, data_type: varchar, description: "{{ doc('mrp_warehouse', 'question') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: paragraph, data_type: varchar, description: "The model, who was used and left out, and how it was fitted."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}
