extends: _ces
variables:
  year: {value: 2024}
  cd118: {column: [inputstate, cdid118]}
  cd119: {column: [inputstate, cdid119]}
  sex:
    column: gender4
    levels: {male: [1, Man], female: [2, Woman], other: [3, 4, Non-binary, Other]}
    missing: [8, 9]
  age:
    column: birthyr
    levels:
      18-24: {min: 2000, max: 2024}
      25-34: {min: 1990, max: 1999}
      35-44: {min: 1980, max: 1989}
      45-64: {min: 1960, max: 1979}
      65+: {min: 1890, max: 1959}
  # Turnout is from the voter file or, without one, self-reported. Non-voters aren't asked for a choice.
  vote_2024:
    - &voter_file {column: TS_g2024, levels: {did_not_vote: ["", 7, did not vote]}}
    - &vote
      column: CC24_410
      levels:
        democratic: [1, Kamala Harris (Democrat), Kamala Harris]
        republican: [2, Donald Trump (Republican), Donald Trump]
        other: [{min: 3, max: 8}, "Robert F. Kennedy, Jr.", Robert F. Kennedy Jr., Jill Stein, Cornel West, Chase Oliver, Other]
        did_not_vote: [9, I did not vote in this race, I did not vote, Did not vote for President]
      missing: [98, 99, skipped, not asked]
    - {<<: *voter_file, otherwise: undisclosed}
    - column: CC24_401
      levels:
        did_not_vote:
          - {min: 1, max: 4}
          - I did not vote in the election this November
          - I thought about voting this time - but didn't
          - I thought about voting this time – but didn't
          - I usually vote, but didn't this time
          - I attempted to vote but did not or could not
        undisclosed: [5, I definitely voted in the General Election, I definitely voted in the November 2024 General Election]
    - {column: votereg_post, levels: {did_not_vote: [2, No]}}
    - *vote
questions:
  turnout:
    column: TS_g2024
    negative: ["", 7, did not vote]
    other_answers: positive
    only: {cit1: [1, Yes, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: CC24_412
    lookup: HouseCand{}Party_post
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only:
      TS_g2024: [{min: 1, max: 6}, absentee, early, mail, polling, polling place, provisional, voted by unknown method]
