# The 2019 general election in Great Britain, from the British Election Study and the 2017 results.
name: uk2019
label: Britain in 2019

surveys:
  - name: bes
    path: survey.csv
    weight: weight
    allow_missing: 0.15
    variables:
      age:
        levels:
          18-19: {max: 19}
          20-24: {min: 20, max: 24}
          25-29: {min: 25, max: 29}
          30-44: {min: 30, max: 44}
          45-59: {min: 45, max: 59}
          60-64: {min: 60, max: 64}
          65-74: {min: 65, max: 74}
          75+: {min: 75}
      vote_2017:
        levels: {Con: Con, Lab: Lab, LD: LD, SNP: SNP, Other: [PC, Green, UKIP, Other], none: [Did not vote, Too young]}
        missing: [Don't know, Refused]

modelled:
  vote_2017:
    non_voters: none
    known:
      path: results_2017.csv
      blank_is_zero: true
      votes: {Con: Con, Lab: Lab, LD: LD, SNP: SNP, Other: [PC, Green, UKIP, Other]}

questions:
  - {name: turnout, column: vote_2019, negative: Did not vote, missing: [Don't know, Refused], other_answers: positive, geographies: []}
  - name: vote
    column: vote_2019
    answers: &parties {Con: Con, Lab: Lab, LD: LD, SNP: SNP, PC: PC, Green: Green, Brexit: Brexit, Other: Other}
    other_answers: left_out
    geographies: []

geographies:
  - name: constituency
    label: Constituencies
    area: constituency
    within: region
    frame: {path: frame.csv}
    areas: {path: constituencies.csv, name: name}
    subgroups: [age]

elections:
  - name: forecast
    label: The general election
    turnout: turnout
    preference: vote
    outside_seats: {constituency: {other: 18}}   # Northern Ireland
    candidates:
      constituency: {path: candidates_2019.csv, votes: *parties}
    past:
      constituency: {path: results_2017.csv, blank_is_zero: true, votes: {<<: *parties, Brexit: UKIP}}
