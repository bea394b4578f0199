extends: _ces
variables:
  year: {value: 2020}
  cd116: {column: [inputstate, cdid116]}
  age:
    column: birthyr
    levels:
      18-24: {min: 1996, max: 2020}
      25-34: {min: 1986, max: 1995}
      35-44: {min: 1976, max: 1985}
      45-64: {min: 1956, max: 1975}
      65+: {min: 1890, max: 1955}
  # Turnout is from the voter file or, without one, self-reported. Non-voters aren't asked for a choice.
  vote_2020:
    - &voter_file {column: CL_2020gvm, levels: {did_not_vote: [""]}}
    - &vote
      column: CC20_410
      levels:
        democratic: [1, Joe Biden (Democrat), Joe Biden]
        republican: [2, Donald J. Trump (Republican), Donald Trump]
        other: [4, Other]
        did_not_vote: [5, 6, I did not vote in this race, I did not vote]
        undisclosed: [7, Not sure]
      missing: [98, 99, skipped, not asked]
    - {<<: *voter_file, otherwise: undisclosed}
    - column: CC20_401
      levels:
        did_not_vote:
          - {min: 1, max: 4}
          - I did not vote in the election this November
          - I thought about voting this time - but didn't
          - I thought about voting this time – but didn't
          - I usually vote, but didn't this time
          - I attempted to vote but did not or could not
        undisclosed: [5, I definitely voted in the General Election, I definitely voted in the November 2020 General Election]
    - {column: votereg_post, levels: {did_not_vote: [2, No]}}
    - *vote
questions:
  turnout:
    column: CL_2020gvm
    negative: [""]
    other_answers: positive
    only: {cit1: [1, Yes, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: CC20_412
    lookup: HouseCand{}Party_post
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only:
      CL_2020gvm: [{min: 1, max: 6}, absentee, earlyVote, early, mail, polling, unknown]
