# Clinton's share of the two-party vote in 2016, with more and more of the real result known.
name: election2016
label: The 2016 presidential vote

surveys:
  - name: ces
    path: ces2016.csv.gz
    preset: ces2016
    variables:
      age:
        column: birthyr
        levels:
          18-29: {min: 1987}
          30-39: {min: 1977, max: 1986}
          40-49: {min: 1967, max: 1976}
          50-59: {min: 1957, max: 1966}
          60-69: {min: 1947, max: 1956}
          70+: {max: 1946}

questions:
  - {name: turnout, column: vv_turnout, positive: 1, negative: 0, geographies: []}
  - &president {name: president, column: voted_pres_16, positive: 2, negative: 1, only: {vv_turnout: 1}, geographies: []}
  # Once known results set the level, weights add little but noise.
  - {<<: *president, name: president_unweighted, model: {weighted: false}}

geographies:
  - name: cd
    label: Congressional districts
    frame: {path: cd_frame.parquet}
    areas: {path: cd_areas.csv, name: area_name}
    crosswalk: {path: cd_zcta_crosswalk.csv}
    shapes: {path: cd_shapes.parquet}
  - name: sldu
    label: State senate districts
    frame: {path: sldu_frame.parquet}
    areas: {path: sldu_areas.csv, name: area_name}
    crosswalk: {path: sldu_zcta_crosswalk.csv}
    shapes: {path: sldu_shapes.parquet}
    chambers: state
  - name: sldl
    label: State house districts
    frame: {path: sldl_frame.parquet}
    areas: {path: sldl_areas.csv, name: area_name}
    crosswalk: {path: sldl_zcta_crosswalk.csv}
    chambers: state

parents:
  - {name: state, path: states.csv}

model:
  formula: >
    sex + log(median_income) + log(density) * share_college + sqrt(density) + share_urban
    + share_black + share_hispanic + share_evangelical_or_mormon + share_union
    + shrink(log(neighbours(density)) + log(neighbours(median_income)) + neighbours(share_urban)
      + neighbours(share_college) + neighbours(share_black) + neighbours(share_hispanic))
    + (1 | race) + (1 | age) + (1 | education) + (1 | race:education) + (1 | race:sex)
    + (1 | race:region) + (1 | race:state)
    + (1 | area) + (1 + log(density) + share_college + share_black | state) + (1 | region)

elections:
  - &survey_only
    name: survey_only
    label: From the survey alone
    turnout: turnout
    preference: president
    parties: [Clinton, Trump]
  - &calibrated
    <<: *survey_only
    name: calibrated
    label: Calibrated to the states
    preference: president_unweighted
    official_turnout: {path: state_results_2016.csv, by: state, share: turnout}
    calibrate: {path: state_results_2016.csv, by: state, votes: &votes {Clinton: dem, Trump: rep}}
  - <<: *calibrated
    name: corrected
    label: Corrected by known districts
    known:
      cd: {path: cd_results_2016.csv, votes: *votes}
      sldu: {path: sldu_results_2016.csv, votes: *votes}
      sldl: {path: sldl_results_2016.csv, votes: *votes}
    past:
      cd: {path: cd_results_2012.csv, share: dem_share_2012}
      sldu: {path: sldu_results_2012.csv, share: dem_share_2012}
      sldl: {path: sldl_results_2012.csv, share: dem_share_2012}
