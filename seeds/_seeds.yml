seeds:
  - name: us_states
    description: US states and territories, with their Census regions. One row per `fips`.
    config:
      column_types: {fips: varchar}
  - name: acs_lines
    config: {tags: census}
    description: >
      What each line of the American Community Survey's tables counts. One row per `table_pattern`
      and `line_number`; a final `x` stands for any race letter. `stratum` is the finest grouping
      that a family's all-races table and race tables share.
  - name: acs_covariates
    config: {tags: census}
    description: The lines that make each area covariate, for tables of a given number of lines.
  - name: input_checks
    description: Each check of the user's files, with its severity and wording. One row per `check_name`.
