# Virginia's House of Delegates districts in the 2016 presidential vote: the top-down model of
# "Modeling State Legislative Elections", with turnout from each of two surveys, beside the
# bottom-up model on precincts. These files have four races and the presidential vote, where the
# `state_legislative` preset has five and the House vote.
name: virginia2016
label: Virginia in 2016

surveys:
  - {name: ces, path: us2016/ces2016.csv.gz, preset: ces2016}
  - {name: cps, path: us2016/cps2016_sample.csv, preset: cps}

questions:
  - name: cps_turnout
    preset: turnout
    surveys: {ces: null}
    reweight: &official {path: us2016/state_results_2016.csv, by: state, share: turnout}
    geographies: []
  - {name: ces_turnout, surveys: {ces: {column: vv_turnout, positive: 1, negative: 0}}, geographies: []}
  - name: president
    surveys: {ces: {column: voted_pres_16, positive: 2, negative: 1, only: {vv_turnout: 1}}}
    geographies: []

variables:
  degree:
    of: education
    levels: {college: [bachelor, graduate], no_college: [no_diploma, high_school, some_college]}

units:
  - name: precincts
    path: virginia/precincts.csv
    key: GEOID20
    population: pop
    shapes: {path: virginia/precinct_shapes.parquet}

geographies:
  - name: cd
    frame: {path: us2016/cd_frame.parquet}
    areas: {path: us2016/cd_areas.csv, name: area_name}
    crosswalk: {path: us2016/cd_zcta_crosswalk.csv}
  - name: house
    label: House of Delegates districts
    fit_on: cd
    # Density and citizens are measured as in `cd`: the precincts' would be denser, and more.
    shapes: {path: virginia/house_2016.geojson, area: GEOID}
    areas: {path: us2016/sldl_areas.csv, name: area_name}
    covariates: [{path: virginia/precincts.csv, units: precincts}]
    frame:
      path: us2016/sldl_frame.parquet
      only: {area_id: {min: 51000, max: 51999}}

model:
  formula: log(density) + sex + degree + (1 | race) + (1 | state)

elections:
  - &top_down
    name: cps_turnout
    label: With CPS turnout
    turnout: cps_turnout
    preference: president
    parties: [Clinton, Trump]
    geographies: house
    official_turnout: *official
    calibrate: {path: us2016/state_results_2016.csv, by: state, votes: {Clinton: dem, Trump: rep}}
  - {<<: *top_down, name: ces_turnout, label: With CES turnout, turnout: ces_turnout}
  - name: precincts
    label: From precincts
    geographies: house
    precincts:
      units: precincts
      eligible: vap
      votes: {Clinton: pre_16_dem_cli, Trump: pre_16_rep_tru}
      groups: [vap_black, vap_hisp, vap_asian]

validation:
  outside:
    - &result
      name: cps_turnout
      election: cps_turnout
      geography: house
      results: {path: us2016/sldl_results_2016.csv, share: dem_share}
    - {<<: *result, name: ces_turnout, election: ces_turnout}
    - {<<: *result, name: precincts, election: precincts}
