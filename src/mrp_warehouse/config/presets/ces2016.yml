extends: _ces
weight: [commonweight_vv, commonweight, teamweight]
later_wave: {columns: 'CC16_4\d\d.*|.*_post', weight: [commonweight_vv_post, commonweight_post]}
lookup_indices:
  CC16_412: {1: 1, 2: 2, 3: 3, 4: 4, 10: 5, 11: 6, 12: 7, 13: 8, 14: 9, 15: 10, 16: 11}
variables:
  year: {value: 2016}
  cd113: {column: [inputstate, cdid113]}
  cd115: {column: [inputstate, cdid115]}
  age:
    column: birthyr
    levels:
      18-24: {min: 1992, max: 2016}
      25-34: {min: 1982, max: 1991}
      35-44: {min: 1972, max: 1981}
      45-64: {min: 1952, max: 1971}
      65+: {min: 1890, max: 1951}
  # Turnout is from the voter file or, without one, self-reported. Non-voters aren't asked for a choice.
  vote_2016:
    - &voter_file {column: CL_E2016GVM, levels: {did_not_vote: [""]}}
    - &vote
      column: CC16_410a
      levels:
        democratic: [2, Hillary Clinton (Democrat)]
        republican: [1, Donald Trump (Republican)]
        other: [3, 4, 5, 8, Gary Johnson (Libertarian), Jill Stein (Green), Evan McMullin (Independent), Other]
        did_not_vote: [6, I didn't vote in this election]
        undisclosed: [7, I'm not sure]
      missing: [98, 99, skipped, not asked]
    - {<<: *voter_file, otherwise: undisclosed}
    - column: CC16_401
      levels:
        did_not_vote:
          - {min: 1, max: 4}
          - I did not vote in the election this November
          - I thought about voting this time - but didn't
          - I thought about voting this time – but didn't
          - I usually vote, but didn't this time
          - I attempted to vote but did not or could not
        undisclosed: [5, I definitely voted in the General Election, I definitely voted in the November 2016 General Election]
    - {column: votereg_post, levels: {did_not_vote: [2, No]}}
    - *vote
questions:
  turnout:
    column: CL_E2016GVM
    negative: [""]
    other_answers: positive
    only: {cit1: [1, Yes, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: CC16_412
    lookup: HouseCand{}Party_post
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only:
      CL_E2016GVM: [{min: 1, max: 6}, absentee, earlyVote, early, mail, polling, unknown]
