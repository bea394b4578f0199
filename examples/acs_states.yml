# A preset reads a sample of the 2018 CES, and raw American Community Survey tables give the frame
# and the covariates. `mrpw fetch-acs` downloads such tables.
name: acs_states

surveys:
  - {name: ces, path: ces2018_common_sample.csv.gz, preset: ces2018}

questions:
  - {name: assault_rifle_ban, column: CC18_320c, positive: 1, negative: 2}
  - {name: turnout}
  - {name: house_vote}

geographies:
  - name: state
    frame:
      acs: {path: acs2018_states}

model:
  formula: >
    sex + log(median_income) + share_veteran + share_same_sex_couples
    + (1 | race) + (1 | education) + (1 | area)
