# yaml-language-server: $schema=study.schema.json
# A small study on SIMULATED data. Build it with `mrpw build study.yml`, then put your own files
# in its place. `mrpw check study.yml` lists what is wrong without fitting anything.
name: starter                    # names the results: warehouse/starter.duckdb
label: Five simulated states     # the report's title
simulated: true                  # remove this line once the data is real

surveys:
  - name: poll
    path: survey.csv             # CSV, TSV, Parquet, Feather, Stata, SPSS, SAS, R or Excel
    id: respondent               # optional, like weight and zip
    weight: weight
    zip: zip
    # Recode a column whose name or codes differ from the frame's:
    # variables:
    #   sex: {column: gender, levels: {male: [1], female: [2]}}

# People's past vote says more of their opinions than any census variable. The frame is split by it,
# and each district is matched to its real result. Remove this part if your survey didn't ask.
modelled:
  vote_2016:                     # the survey's column
    levels: [democratic, republican, other, did_not_vote]
    non_voters: did_not_vote
    undisclosed: undisclosed     # voted, and won't say for whom
    known: results.csv           # a row for each district, and a column of votes for each party

questions:
  - name: minimum_wage
    label: Raise the minimum wage
    column: minimum_wage
    positive: [Favor]
    negative: [Oppose]           # other answers are left out and counted
  - name: environment_first
    label: Put the environment before jobs
    column: environment_first
    positive: [Favor]
    other_answers: negative      # here "Don't know" counts as no

geographies:
  - name: district
    label: Congressional districts
    area: district               # the column that identifies an area in each file
    frame: {path: frame.csv, count: count}    # people by area, sex, race and education
    areas: {path: areas.csv, name: name}      # names, covariates and the state of each area
    crosswalk: {path: crosswalk.csv}          # not needed if the survey has a `district` column
    subgroups: [race, vote_2016] # also estimate each of these groups within each district

model:
  # Remove the formula to have one written for you.
  # lme4's notation. Names are looked up in the survey and the frame, then in the areas file.
  # The terms for `vote_2016` are added for you; the table `fits` shows the whole formula.
  formula: >
    sex + log(median_income) + share_urban
    + (1 | race) + (1 | education) + (1 | area) + (1 | state)
