extends: _ces
id: [case_id]
weight: [weight]
zip: [zipcode]
poll: [year]
later_wave: {columns: 'voted_(pres|sen|gov|rep)(_party|_chosen)?', weight: [weight_post]}
variables:
  state: st
  age:
    levels:
      18-24: {min: 17, max: 24}
      25-34: {min: 25, max: 34}
      35-44: {min: 35, max: 44}
      45-64: {min: 45, max: 64}
      65+: {min: 65, max: 120}
  # Choices are listed by label only, because their codes differ between releases of the file.
  # In the year of the election non-voters have no choice, and the turnout columns identify them.
  vote_2016:
    - {column: [year, vv_turnout_gvm], levels: {did_not_vote: [2016-2, 2016-No Record of Voting]}}
    - &vote_2016
      column: voted_pres_16
      levels:
        democratic: [Hillary Clinton, Hilary Clinton]
        republican: [Donald Trump]
        other: &others
          [Gary Johnson, Jill Stein, Evan McMullin, Jo Jorgensen, Howie Hawkins, "Robert F. Kennedy, Jr.",
           Robert F. Kennedy Jr., Cornel West, Chase Oliver, Other, Other / Someone Else]
        did_not_vote: &none [Undervote, Did Not Vote, Did not Vote for this Office, Did not Vote for President]
        undisclosed: &unsure [Not Sure, Not Sure / Don't Recall]
    - {column: [year, vv_turnout_gvm], levels: {undisclosed: [2016-1, 2016-Voted]}}
    - {column: [year, voted_turnout_self], levels: {did_not_vote: 2016-No, undisclosed: 2016-Yes}}
    - *vote_2016
  vote_2020:
    - {column: [year, vv_turnout_gvm], levels: {did_not_vote: [2020-2, 2020-No Record of Voting]}}
    - &vote_2020
      column: voted_pres_20
      levels:
        democratic: [Joe Biden]
        republican: [Donald Trump]
        other: *others
        did_not_vote: *none
        undisclosed: *unsure
    - {column: [year, vv_turnout_gvm], levels: {undisclosed: [2020-1, 2020-Voted]}}
    - {column: [year, voted_turnout_self], levels: {did_not_vote: 2020-No, undisclosed: 2020-Yes}}
    - *vote_2020
  vote_2024:
    - {column: [year, vv_turnout_gvm], levels: {did_not_vote: [2024-2, 2024-No Record of Voting]}}
    - &vote_2024
      column: voted_pres_24
      levels:
        democratic: [Kamala Harris]
        republican: [Donald Trump]
        other: *others
        did_not_vote: *none
        undisclosed: *unsure
    - {column: [year, vv_turnout_gvm], levels: {undisclosed: [2024-1, 2024-Voted]}}
    - {column: [year, voted_turnout_self], levels: {did_not_vote: 2024-No, undisclosed: 2024-Yes}}
    - *vote_2024
questions:
  # Votes are validated only in some years, and a blank marks the others.
  turnout:
    column: vv_turnout_gvm
    positive: [1, Voted]
    negative: [2, No Record of Voting]
    other_answers: left_out
    only: {citizen: [1, Yes, Citizen, ""]}
    stands_for_everyone: true
  house_vote: &house_vote
    column: voted_rep_party
    positive: [Democratic, Democrat]
    negative: [Republican]
    other_answers: left_out
  validated_house_vote:
    <<: *house_vote
    stands_for_everyone: true
    only: {vv_turnout_gvm: [1, Voted]}
