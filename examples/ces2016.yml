# Ten issues from the 2016 Cooperative Congressional Election Study (Ansolabehere and Schaffner,
# doi:10.7910/DVN/GDF6Z0), for Congress and both chambers of every state legislature.
name: ces2016
label: Guns, abortion and marriage in 2016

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
    label: Congressional districts
    frame: {path: cd_frame.parquet}
    areas: {path: cd_areas.csv, name: area_name}
    crosswalk: {path: cd_zcta_crosswalk.csv}
    shapes: {path: cd_shapes.parquet}
    roll_ups: [region]
    subgroups: [race, age, "race:degree"]
  - name: sldu
    label: State senate districts
    frame: {path: sldu_frame.parquet}
    areas: {path: sldu_areas.csv, name: area_name}
    crosswalk: {path: sldu_zcta_crosswalk.csv}
    shapes: {path: sldu_shapes.parquet}
  - name: sldl
    label: State house districts
    frame: {path: sldl_frame.parquet}
    areas: {path: sldl_areas.csv, name: area_name}
    crosswalk: {path: sldl_zcta_crosswalk.csv}
variables:
  degree: {of: education, levels: {college: [bachelor, graduate], no_college: [no_diploma, high_school, some_college]}}

parents:
  - {name: state, path: states.csv}

model:
  formula: >
    sex + log(median_income) + log(density) + share_urban + share_college + share_black
    + share_hispanic + share_evangelical_or_mormon + share_union
    + (1 | race) + (1 | age) + (1 | education) + (1 | race:education)
    + (1 | area) + (1 | state) + (1 | region)
