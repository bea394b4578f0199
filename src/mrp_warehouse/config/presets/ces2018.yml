extends: _ces
lookup_indices:
  CC18_412: {1: 1, 2: 2, 3: 3, 4: 4, 10: 5, 11: 6, 12: 7}
variables:
  year: {value: 2018}
  cd115: {column: [inputstate, cdid115]}
  cd116: {column: [inputstate, cdid116]}
  age:
    column: birthyr
    levels:
      18-24: {min: 1994, max: 2018}
      25-34: {min: 1984, max: 1993}
      35-44: {min: 1974, max: 1983}
      45-64: {min: 1954, max: 1973}
      65+: {min: 1890, max: 1953}
  vote_2016:
    - &vote
      column: CC18_317
      levels:
        democratic: [2, Hillary Clinton]
        republican: [1, Donald Trump]
        other: [3, Someone else]
        did_not_vote: [4, I did not cast a vote for president]
        undisclosed: [5, I don't recall]
      missing: [8, 9, skipped, not asked]
    - {column: CC18_316, levels: {did_not_vote: [2, No], undisclosed: [1, Yes]}}
    - *vote
questions:
  turnout:
    column: CL_2018gvm
    negative: [""]
    other_answers: positive
    only: {cit1: [1, Yes, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: CC18_412
    lookup: HouseCand{}Party_post
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
    # Those who voted a straight ticket weren't asked about the House.
    stand_in:
      column: CC18_409
      levels:
        Democratic: [1, Democratic, Democratic Party, The Democratic Party Ticket]
        Republican: [2, Republican, Republican Party, The Republican Party Ticket]
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only:
      CL_2018gvm: [{min: 1, max: 6}, absentee, earlyVote, early, mail, polling, unknown]
