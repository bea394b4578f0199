# Warshaw and Rodden's (2012) evidence, repeated on the 2016 CCES with their model. It has no
# shares of veterans or same-sex couples, which these files lack for state senates.
name: ces2016_validation

surveys:
  - {name: ces, path: ces2016.csv.gz, preset: ces2016}

questions:
  - {name: background_checks, label: Background checks for all gun sales, column: CC16_330a, <<: &support {positive: 1, negative: 2}}
  - {name: gun_owner_privacy, label: Keep gun owners' names unpublished, column: CC16_330b, <<: *support}
  - {name: assault_rifle_ban, label: Ban assault rifles, column: CC16_330d, <<: *support}
  - {name: concealed_carry, label: Make concealed carry easier, column: CC16_330e, <<: *support}
  - {name: abortion_choice, label: Always allow abortion as a choice, column: CC16_332a, <<: *support}
  - {name: abortion_exceptions_only, label: "Allow abortion only for rape, incest or life", column: CC16_332b, <<: *support}
  - {name: abortion_20_weeks, label: Ban abortion after 20 weeks, column: CC16_332c, <<: *support}
  - {name: abortion_employer_opt_out, label: Let employers decline abortion coverage, column: CC16_332d, <<: *support}
  - {name: abortion_no_federal_funds, label: No federal funds for abortion, column: CC16_332e, <<: *support}
  - {name: same_sex_marriage, label: Allow same-sex marriage, column: CC16_335, <<: *support}

geographies:
  - name: cd
    frame: {path: cd_frame.parquet}
    areas: {path: cd_areas.csv, name: area_name}
    crosswalk: {path: cd_zcta_crosswalk.csv}
  - name: sldu
    frame: {path: sldu_frame.parquet}
    areas: {path: sldu_areas.csv, name: area_name}
    crosswalk: {path: sldu_zcta_crosswalk.csv}

parents:
  - {name: state, path: states.csv}

model:
  formula: >
    (1 | race) + (1 | sex) + (1 | education) + median_income + share_urban + (1 | area)
    + share_union + share_evangelical_or_mormon + (1 | state) + (1 | region)

validation:
  split_samples:
    - {name: congress, questions: same_sex_marriage, geographies: cd, sizes: [2500, 5000, 10000, 15000]}
    - {name: senates, questions: same_sex_marriage, geographies: sldu, sizes: [5000, 15000], repeats: 50}
    - {name: issues, geographies: cd, sizes: [5000], repeats: 20, paper_models: true}
  cross_validation:
    questions: same_sex_marriage
    geographies: cd
    paper_models: true
    formulas:
      richer: >
        sex + (1 | race) + (1 | education) + (1 | race:education) + log(density) + share_college
        + share_black + share_evangelical_or_mormon + (1 | area) + (1 | state)
  outside:
    - name: initiative_1639
      question: assault_rifle_ban
      geography: sldu
      results: {path: wa_initiative_1639.csv, votes: {positive: yes, negative: no}}
      proxies:
        presidential_vote: {path: sldu_results_2016.csv, share: dem_share}
  model_checks: {questions: same_sex_marriage, geographies: cd, variables: [age, pid3]}
