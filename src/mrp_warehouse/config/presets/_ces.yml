# What every wave of the Cooperative Election Study shares. Files hold either codes or labels.
id: [caseid, case_id, V101]
weight: [commonweight, teamweight]
zip: [lookupzip]
later_wave: {columns: 'CC\d\d_4\d\d.*|.*_post', weight: [commonpostweight]}
optional: [cit1, citizen, CC18_409]
declares:
  state: {type: us_state}
  sex: {fit_only: [other]}
modelled:
  vote_2016: &vote {non_voters: did_not_vote, undisclosed: undisclosed}
  vote_2020: *vote
  vote_2024: *vote
result_columns:
  democratic: [dem, democrat, dem_votes, votes_dem, clinton, biden, harris]
  republican: [rep, gop, rep_votes, votes_rep, votes_gop, trump]
variables:
  state: inputstate
  sex:
    column: gender
    levels: {male: [1, Male], female: [2, Female]}
    missing: [8, 9]
  race:
    - &hispanic {column: hispanic, levels: {hispanic: [1, Yes]}}
    - column: race
      levels: &races
        white: [1, White]
        black: [2, Black, Black or African-American]
        hispanic: [3, Hispanic, Hispanic or Latino]
      missing: &no_race [98, 99, skipped, not asked]
      otherwise: other
  race5:
    - *hispanic
    - column: race
      levels: {<<: *races, asian: [4, Asian, Asian or Asian-American]}
      missing: *no_race
      otherwise: other
  education:
    column: educ
    levels:
      no_diploma: [1, No HS, Did not graduate from high school]
      high_school: [2, High school graduate]
      some_college: [3, 4, Some college, "Some college, but no degree", 2-year, 2-year college degree]
      bachelor: [5, 4-year, 4-year college degree]
      graduate: [6, Post-grad, Postgraduate degree]
    missing: [8, 9]
  degree:
    column: educ
    levels:
      no_college:
        [{min: 1, max: 4}, No HS, Did not graduate from high school, High school graduate, Some college,
         "Some college, but no degree", 2-year, 2-year college degree]
      college: [5, 6, 4-year, 4-year college degree, Post-grad, Postgraduate degree]
    missing: [8, 9]
  # As later waves recall them.
  vote_2016:
    column: presvote16post
    levels:
      democratic: [1, Hillary Clinton]
      republican: [2, Donald Trump]
      other: [3, 4, 5, 6, Gary Johnson, Jill Stein, Evan McMullin, Other]
      did_not_vote: [7, Did not vote for President]
    missing: &unasked [8, 9, 98, 99, skipped, not asked]
  vote_2020:
    column: presvote20post
    levels:
      democratic: [1, Joe Biden]
      republican: [2, Donald Trump]
      other: [3, 4, 5, Jo Jorgensen, Howie Hawkins, Other]
      did_not_vote: [6, Did not vote for President]
    missing: *unasked
  vote_2024:
    column: presvote24post
    levels:
      democratic: [1, Kamala Harris]
      republican: [2, Donald Trump]
      other: [{min: 3, max: 8}, "Robert F. Kennedy, Jr.", Robert F. Kennedy Jr., Jill Stein, Cornel West, Chase Oliver, Other]
      did_not_vote: [9, Did not vote for President]
    missing: [98, 99, skipped, not asked]
