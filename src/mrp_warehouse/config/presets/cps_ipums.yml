# The Current Population Survey's voting supplement, in IPUMS's coding.
weight: [VOSUPPWT, WTFINL]
declares:
  state: {type: us_state}
variables:
  state: STATEFIP
  year: YEAR
  sex: {column: SEX, levels: {male: 1, female: 2}, missing: 9}
  race:
    - &hispanic {column: HISPAN, levels: {hispanic: {min: 100, max: 699}}}
    - {column: RACE, levels: {white: 100, black: 200}, missing: 999, otherwise: other}
  race5:
    - *hispanic
    - column: RACE
      levels: {white: 100, black: 200, asian: [650, 651]}
      missing: 999
      otherwise: other
  education:
    column: EDUC
    levels:
      no_diploma: {min: 2, max: 71}
      high_school: [72, 73]
      some_college: {min: 80, max: 100}
      bachelor: [110, 111]
      graduate: {min: 120, max: 125}
    missing: [0, 1, 999]
  degree:
    column: EDUC
    levels: {no_college: {min: 2, max: 100}, college: {min: 110, max: 125}}
    missing: [0, 1, 999]
  age:
    column: AGE
    levels:
      18-24: {min: 18, max: 24}
      25-34: {min: 25, max: 34}
      35-44: {min: 35, max: 44}
      45-64: {min: 45, max: 64}
      65+: {min: 65, max: 120}
    missing: {max: 17}
questions:
  # The other way round from the Census Bureau's PES1.
  turnout: {column: VOTED, positive: 2, negative: 1, missing: {min: 96, max: 99}}
