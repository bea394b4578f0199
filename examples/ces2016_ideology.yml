# District ideology from eight issues of the 2016 CCES. Higher is more conservative. Two more
# abortion questions are left out, so that one topic doesn't define the scale.
name: ces2016_ideology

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
  - {name: background_checks, label: Background checks for all gun sales, column: CC16_330a, <<: &support {positive: 1, negative: 2, geographies: []}}
  - {name: gun_owner_privacy, label: Keep gun owners' names unpublished, column: CC16_330b, <<: *support}
  - {name: assault_rifle_ban, label: Ban assault rifles, column: CC16_330d, <<: *support}
  - {name: concealed_carry, label: Make concealed carry easier, column: CC16_330e, <<: *support}
  - {name: abortion_choice, label: Always allow abortion as a choice, column: CC16_332a, <<: *support}
  - {name: abortion_employer_opt_out, label: Let employers decline abortion coverage, column: CC16_332d, <<: *support}
  - {name: abortion_no_federal_funds, label: No federal funds for abortion, column: CC16_332e, <<: *support}
  - {name: same_sex_marriage, label: Allow same-sex marriage, column: CC16_335, <<: *support}

scales:
  - name: ideology
    label: Conservatism
    rises_with: abortion_no_federal_funds
    questions:
      - background_checks
      - gun_owner_privacy
      - assault_rifle_ban
      - concealed_carry
      - abortion_choice
      - abortion_employer_opt_out
      - abortion_no_federal_funds
      - same_sex_marriage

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
  weighted: false
  formula: >
    sex + log(median_income) + log(density) + share_urban + share_college + share_black
    + share_hispanic + share_evangelical_or_mormon + share_union
    + (1 | race) + (1 | age) + (1 | education) + (1 | race:education)
    + (1 | area) + (1 | state) + (1 | region)
