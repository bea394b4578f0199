# The Current Population Survey's voting supplement, in the Census Bureau's coding.
weight: [PWSSWGT]
older_names: {PRTAGE: PEAGE, PTDTRACE: PRDTRACE}
declares:
  state: {type: us_state}
variables:
  state: GESTFIPS
  year: HRYEAR4
  sex: {column: PESEX, levels: {male: 1, female: 2}, missing: -1}
  race:
    - &hispanic {column: PEHSPNON, levels: {hispanic: 1}}
    - {column: PTDTRACE, levels: {white: 1, black: 2}, missing: -1, otherwise: other}
  race5:
    - *hispanic
    - {column: PTDTRACE, levels: {white: 1, black: 2, asian: 4}, missing: -1, otherwise: other}
  education:
    column: PEEDUCA
    levels:
      no_diploma: {min: 31, max: 38}
      high_school: 39
      some_college: {min: 40, max: 42}
      bachelor: 43
      graduate: {min: 44, max: 46}
    missing: -1
  degree:
    column: PEEDUCA
    levels: {no_college: {min: 31, max: 42}, college: {min: 43, max: 46}}
    missing: -1
  age:
    column: PRTAGE
    levels:
      18-24: {min: 18, max: 24}
      25-34: {min: 25, max: 34}
      35-44: {min: 35, max: 44}
      45-64: {min: 45, max: 64}
      65+: {min: 65, max: 120}
    missing: {max: 17}
questions:
  turnout: {column: PES1, positive: 1, negative: 2, missing: [-1, -2, -3, -9]}
