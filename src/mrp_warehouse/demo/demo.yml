# yaml-language-server: $schema=study.schema.json
# Warshaw and Rodden's (2012) study, with past vote added, on a SIMULATED country.
# truth_*.csv hold the true values.
name: demo
label: A simulated country
simulated: true

surveys:
  - name: phone2016
    path: simulated_phone_2016.tsv
    id: respondent
    weight: weight
    zip: zip
    variables: {year: {value: 2016}}
  - &ces
    name: ces2018
    path: simulated_ces_2018.csv
    preset: ces2018
    variables: {cd: &district {column: [inputstate, cdid116]}, cd_citizens: *district}
  - {<<: *ces, name: ces2020, path: simulated_ces_2020.csv, preset: ces2020}
  - {name: cps2020, path: simulated_cps_2020.parquet, preset: cps}

modelled:
  vote_2016:
    known:
      - {path: simulated_results_cd.csv, geographies: cd}
      - {path: simulated_results_sldu.csv, geographies: sldu}

questions:
  - name: same_sex_marriage_ban
    label: Ban same-sex marriage
    model: {modelled: []}   # the paper's own model, which `validation` repeats the paper's tests on
    <<: &issue {positive: 1, negative: 2, geographies: [cd, sldu]}
    surveys:
      phone2016: {column: same_sex_marriage_ban, <<: &words {positive: Favor, negative: Oppose}}
      ces2018: {column: CC18_330}
      ces2020: {column: CC20_330}
  - name: abortion_limits
    label: Limit abortion
    <<: *issue
    surveys:
      phone2016: {column: abortion_limits, <<: *words}
      ces2018: {column: CC18_331}
      ces2020: {column: CC20_331}
  - name: environment_first
    label: Put the environment before jobs
    <<: *issue
    surveys:
      phone2016: {column: environment_first, <<: *words}
      ces2018: {column: CC18_332}
      ces2020: {column: CC20_332}
  - name: minimum_wage
    label: Raise the minimum wage
    <<: *issue
    surveys:
      phone2016: {column: minimum_wage, <<: *words}
      ces2018: {column: CC18_333}
  - name: private_social_security
    label: Privatise Social Security
    <<: *issue
    surveys:
      phone2016: {column: private_social_security, <<: *words}
      ces2018: {column: CC18_334}
  - name: stem_cell_funding
    label: Fund stem cell research
    <<: *issue
    surveys:
      ces2018: {column: CC18_335}
      ces2020: {column: CC20_335}

geographies:
  - name: cd
    label: Congressional districts
    keys: us_congress
    frame: {acs: {path: simulated_acs_cd}}
    areas: {path: simulated_areas_cd.csv}
    crosswalk: {path: simulated_geocorr_cd.csv, area: [state, cd]}
    roll_ups: [region]
    subgroups: [race, vote_2016]
  - name: sldu
    label: State senate districts
    keys: us_legislature
    frame: {acs: {path: simulated_acs_sldu}}
    areas: {path: simulated_areas_sldu.csv}
    crosswalk: {path: simulated_geocorr_sldu.csv, area: [state, sldu]}
  # Elections count adult citizens, and score the senate plan with the congressional fits.
  - name: cd_citizens
    label: Congressional districts' citizens
    keys: us_congress
    frame: {acs: {path: simulated_acs_cd, cells: citizens}}
    areas: {path: simulated_areas_cd.csv}
    model: {modelled: []}
  - name: sldu_citizens
    label: State senate districts' citizens
    keys: us_legislature
    fit_on: cd_citizens
    frame: {acs: {path: simulated_acs_sldu, cells: citizens}}
    areas: {path: simulated_areas_sldu.csv}
    chambers: state

parents:
  - {name: state, path: simulated_states.csv, key: fips}

model:
  formula: >
    (1 | race) + (1 | sex) + (1 | education) + (1 | year)
    + median_income + share_urban + share_veteran + share_same_sex_couples + (1 | area)
    + share_union + share_evangelical + (1 | state) + (1 | region)

elections:
  - name: house2020
    label: The House vote of 2020
    preset: state_legislative
    geographies: [cd_citizens, sldu_citizens]
    turnout: {surveys: {ces2018: null, ces2020: null}}
    preference: {surveys: {ces2018: null}}
    official_turnout: {path: simulated_state_results.csv, by: state, share: turnout}

validation:
  split_samples:
    - {questions: same_sex_marriage_ban, geographies: cd, sizes: [2500, 5000, 15000], repeats: 3, paper_models: true}
  cross_validation: {questions: stem_cell_funding, geographies: cd, folds: 3}
  model_checks: {questions: same_sex_marriage_ban, geographies: cd}
  outside:
    - name: simulated_referendum
      question: same_sex_marriage_ban
      geography: sldu
      results: {path: truth_sldu.csv, share: same_sex_marriage_ban}
    - name: simulated_result
      election: house2020
      geography: sldu_citizens
      results: {path: truth_sldu.csv, share: vote_share}
