# The 2016 London mayoral vote by party: as a question with several answers, and as an election.
name: london2016_parties

surveys:
  - {name: bes, path: survey.csv}

questions:
  - name: party
    column: vi
    answers: {Lab: Lab, Con: Con, Green: Green, LDem: LDem, UKIP: UKIP, Other: Other}
    missing: DNV
  - {name: turnout, column: vi, negative: DNV, other_answers: positive}

geographies:
  - name: borough
    area: ONSCode
    frame: {path: frame.csv}
    areas: {path: boroughs.csv, name: borough}

model:
  formula: >
    lab_2012 + con_2012 + gender
    + (1 | ageGroup) + (1 | education) + (1 | ethnicity) + (1 | area)

elections:
  - {name: mayor, turnout: turnout, preference: party}
