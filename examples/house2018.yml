# The 2018 US House, forecast from 84 New York Times and Siena College polls of 55 districts.
name: house2018

surveys:
  - name: siena
    path: house2018/polls/elections-poll-{area_id}-*.csv.gz
    weight: final_weight               # to likely voters, so there is no turnout model
    variables:
      day: {column: timestamp, per: day}
      race:
        column: race_eth
        levels: {white: White, black: Black, hispanic: Hispanic, other: [Asian, Other]}
        otherwise: unknown

variables:
  race: {fit_only: unknown}

questions:
  - {name: vote, column: response, positive: Dem, negative: Rep, other_answers: left_out, geographies: []}

geographies:
  - name: cd
    keys: us_congress
    # Pennsylvania was redrawn in 2018, and the District of Columbia has no seat.
    frame: {path: us2016/cd_frame.parquet, only: {area_id: {not: [1198, {min: 4200, max: 4299}]}}}
    areas: {path: us2016/cd_areas.csv, name: area_name}
    covariates: [{path: house2018/districts.csv, area: district}]
    subgroups: [race]

model:
  formula: share_college + log(density) + (1 | race) + (1 | area) + (1 | state) + (1 | file_name) + rw(day)
  period: day
  draws: 4000                          # for steadier chances of winning

elections:
  - name: forecast
    preference: vote
    parties: [D, R]
    period: "2018-11-06"
    incumbent: incumbent
    unopposed: unopposed
    outside_seats: {cd: {D: 6, R: 12}} # Pennsylvania's, as they were before it was redrawn
    past:
      cd:
        - {path: house2018/districts.csv, area: district, share: president_2016}
        - path: formats/mit_house_results.csv
          area: [state_po, district]
          only: {year: 2016}
          party: party
          count: candidatevotes
          other_parties: [NA, NONE, GREEN, INDEPENDENT, LIBERTARIAN]
          votes: {D: [DEMOCRAT, DEMOCRATIC-FARMER-LABOR], R: REPUBLICAN}
    scenarios:
      hispanic vote up 5: {group: {race: hispanic}, vote: {D: 0.05}}
