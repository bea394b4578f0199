# Support for same-sex marriage by state, from the Stata files of Kastellec, Lax and Phillips's
# MRP primer. Two of its five polls have no weights, and get equal ones.
name: primer

surveys:
  - name: megapoll
    path: gay_marriage_megapoll.dta
    poll: poll
    weight: weight
    variables:
      race: {column: race_wbh, levels: &races {white: 1, black: 2, hispanic: 3}}
      age: age_cat
      education: edu_cat

questions:
  - {name: same_sex_marriage, column: yes_of_all, positive: 1, negative: 0}

geographies:
  - name: state
    area: state
    keys: us_state
    frame:
      path: poststratification 2000.dta
      area: cstate
      count: _freq
      variables:
        race: {column: crace_WBH, levels: *races}
        female: cfemale
        age: cage_cat
        education: cedu_cat
        region: cregion
    areas: {path: state_level_update.dta, area: sstate, name: sstatename}

model:
  formula: >
    p_evang + p_mormon + kerry_04 + (1 | race:female) + (1 | age) + (1 | education)
    + (1 | age:education) + (1 | area) + (1 | region) + (1 | poll)
