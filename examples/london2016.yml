# The 2016 London mayoral vote by borough, from the British Election Study.
name: london2016
surveys:
  - name: bes
    path: survey.csv
questions:
  - name: labour
    column: vi
    positive: [Lab]
    negative: [Con]
    other_answers: left_out
geographies:
  - name: borough
    area: ONSCode
    frame: {path: frame.csv, count: count}
    areas: {path: boroughs.csv, name: borough}
model:
  formula: lab_2012 + gender + (1 | ageGroup) + (1 | education) + (1 | ethnicity) + (1 | area)
