# Thirty Virginia House districts that a court redrew in 2019, from their shapes alone. The model
# is fitted on the 2016 House districts of every state. Precincts give the new plan its people, and
# the covariates that mean the same there: their density is not that of the districts' file.
name: virginia_new_map

surveys:
  - {name: ces, path: us2016/ces2016.csv.gz, preset: ces2016}

questions:
  - {name: assault_rifle_ban, column: CC16_330d, positive: 1, negative: 2}
  - {name: same_sex_marriage, column: CC16_335, positive: 1, negative: 2}

units:
  - name: precincts
    path: virginia/precincts.csv
    key: GEOID20
    population: pop
    shapes: {path: virginia/precinct_shapes.parquet}

variables:
  share_black: {ratio: [black_adults, adults]}
  share_hispanic: {ratio: [hispanic_adults, adults]}
  adults: {type: count}
  black_adults: {type: count}
  hispanic_adults: {type: count}
geographies:
  - name: sldl
    frame: {path: us2016/sldl_frame.parquet}
    areas: {path: us2016/sldl_areas.csv, name: area_name}
    crosswalk: {path: us2016/sldl_zcta_crosswalk.csv}
  - name: house2019
    fit_on: sldl
    shapes: {path: virginia/house_2019_redrawn_part.zip, area: District_N}
    covariates:
      - path: virginia/precincts.csv
        units: precincts
        variables: {adults: vap, black_adults: vap_black, hispanic_adults: vap_hisp}
    frame:
      seed: {path: us2016/state_joint.csv, by: state, add: 0.5}
      margins:
        - path: virginia/precincts.csv
          units: precincts
          by: race
          columns:
            white: vap_white
            black: vap_black
            hispanic: vap_hisp
            other: [vap_aian, vap_asian, vap_nhpi, vap_other, vap_two]

model:
  formula: sex + share_black + share_hispanic + (1 | race) + (1 | education) + (1 | area) + (1 | state)
