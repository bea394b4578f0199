extends: _ces
variables:
  year: {value: 2022}
  cd117: {column: [inputstate, cdid117]}
  cd118: {column: [inputstate, cdid118]}
  sex:
    column: gender4
    levels: {male: [1, Man], female: [2, Woman], other: [3, 4, Non-binary, Other]}
    missing: [8, 9]
  age:
    column: birthyr
    levels:
      18-24: {min: 1998, max: 2022}
      25-34: {min: 1988, max: 1997}
      35-44: {min: 1978, max: 1987}
      45-64: {min: 1958, max: 1977}
      65+: {min: 1890, max: 1957}
questions:
  turnout:
    column: TS_g2022
    negative: ["", 7, did not vote]
    other_answers: positive
    only: {cit1: [1, Yes, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: CC22_412
    lookup: HouseCand{}Party_post
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only:
      TS_g2022: [{min: 1, max: 6}, absentee, early, mail, polling, polling place, provisional, voted by unknown method]
