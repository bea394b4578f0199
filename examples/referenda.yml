# Opinion among 2016's two-party voters, with their vote in the frame, against real ballot measures.
# The survey is the 2016 CCES (Ansolabehere and Schaffner, doi:10.7910/DVN/GDF6Z0).
name: referenda

surveys:
  - name: ces
    path: ces2016.csv.gz
    preset: ces2016
    variables:
      county: countyfips
      age:
        column: birthyr
        levels:
          18-29: {min: 1987}
          30-39: {min: 1977, max: 1986}
          40-49: {min: 1967, max: 1976}
          50-59: {min: 1957, max: 1966}
          60-69: {min: 1947, max: 1956}
          70+: {max: 1946}
      # The voter file tells who voted, and they say for whom.
      vote:
        - {column: vv_turnout, levels: {did_not_vote: 0}}
        - column: voted_pres_16
          levels: {clinton: 2, trump: 1, other: [3, 4, 5, 8], did_not_vote: 6, undisclosed: [7, ""]}

modelled:
  vote:
    non_voters: did_not_vote
    undisclosed: undisclosed
    known:
      - {path: state_results_2016.csv, by: state, share: turnout}
      - {path: state_results_2016.csv, by: state, votes: &votes {clinton: dem, trump: rep}}
      - {path: county_results_2016.csv, geographies: county, votes: *votes}
      - {path: sldu_results_2016.csv, geographies: sldu, votes: *votes}
      - {path: sldl_results_2016.csv, geographies: sldl, votes: *votes}

questions:
  - name: same_sex_marriage
    label: Allow same-sex marriage
    column: CC16_335
    <<: &among_voters {positive: 1, negative: 2, only: {vote: [clinton, trump]}}
  - {name: background_checks, label: Background checks for all gun sales, column: CC16_330a, <<: *among_voters}
  - {name: assault_rifle_ban, label: Ban assault rifles, column: CC16_330d, <<: *among_voters}
  - {name: abortion_choice, label: Always allow abortion as a choice, column: CC16_332a, <<: *among_voters}

geographies:
  - name: county
    frame: {path: county_frame.parquet}
    areas: {path: county_areas.csv, name: area_name}
  - name: sldu
    frame: {path: sldu_frame.parquet}
    areas: {path: sldu_areas.csv, name: area_name}
    crosswalk: {path: sldu_zcta_crosswalk.csv}
    shapes: {path: sldu_shapes.parquet}
    subgroups: [vote]
  - name: sldl
    frame: {path: sldl_frame.parquet}
    areas: {path: sldl_areas.csv, name: area_name}
    crosswalk: {path: sldl_zcta_crosswalk.csv}

parents:
  - {name: state, path: states.csv}

validation:
  outside:
    - name: mn_2012_amendment_1 by county
      question: same_sex_marriage
      geography: county
      results: {path: referenda.csv, only: {measure: mn_2012_amendment_1, geography: county}, votes: {positive: "no", negative: "yes"}}
      proxies: {presidential_vote: {path: county_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: wa_2014_initiative_594 by county
      question: background_checks
      geography: county
      results: {path: referenda.csv, only: {measure: wa_2014_initiative_594, geography: county}, votes: {positive: "yes", negative: "no"}}
      proxies: {presidential_vote: {path: county_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: wa_2018_initiative_1639 by county
      question: assault_rifle_ban
      geography: county
      results: {path: referenda.csv, only: {measure: wa_2018_initiative_1639, geography: county}, votes: {positive: "yes", negative: "no"}}
      proxies: {presidential_vote: {path: county_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: wa_2018_initiative_1639 by sldu
      question: assault_rifle_ban
      geography: sldu
      results: {path: referenda.csv, only: {measure: wa_2018_initiative_1639, geography: sldu}, votes: {positive: "yes", negative: "no"}}
      proxies: {presidential_vote: {path: sldu_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: al_2018_amendment_2 by county
      question: abortion_choice
      geography: county
      results: {path: referenda.csv, only: {measure: al_2018_amendment_2, geography: county}, votes: {positive: "no", negative: "yes"}}
      proxies: {presidential_vote: {path: county_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: wv_2018_amendment_1 by county
      question: abortion_choice
      geography: county
      results: {path: referenda.csv, only: {measure: wv_2018_amendment_1, geography: county}, votes: {positive: "no", negative: "yes"}}
      proxies: {presidential_vote: {path: county_results_2016.csv, votes: {positive: dem, negative: rep}}}
    - name: wv_2018_amendment_1 by sldl
      question: abortion_choice
      geography: sldl
      results: {path: referenda.csv, only: {measure: wv_2018_amendment_1, geography: sldl}, votes: {positive: "no", negative: "yes"}}
      proxies: {presidential_vote: {path: sldl_results_2016.csv, votes: {positive: dem, negative: rep}}}
