models:
  - name: election_estimates
    description: How each area votes. Intervals include error beyond the posterior. One row per election,
      party, geography, area_id.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: area_name
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_name'') }}'
      - name: turnout
        data_type: double
        description: Expected voters over the eligible; null, like `expected_voters`, if turnout isn't modelled.
      - name: vote_share
        data_type: double
        description: The party's mean share of the votes for the election's parties.
      - name: sd
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''sd'') }}'
      - name: lower_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''lower_90'') }}'
      - name: upper_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''upper_90'') }}'
      - name: win_probability
        data_type: double
        description: The chance that the party has the most votes.
      - name: eligible
        data_type: double
        description: The people who could vote.
      - name: expected_voters
        data_type: double
        description: The mean number who do.
      - name: electorate
        data_type: varchar
        description: 'JSON: each group''s share of the voters, as in `electorates`.'
      - name: period
        data_type: varchar
        description: The period that the election is estimated for, or `all` if its preference has none.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: election_draws
    description: The draws of vote share behind `election_estimates`. One row per election, party, geography,
      area_id.
    config:
      tags: elections
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: draws
        data_type: float[]
        description: '{{ doc(''mrp_warehouse'', ''draws'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: electorates
    description: Who votes in each area. One row per election, geography, area_id, variable, level.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: area_id
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''area_id'') }}'
      - name: variable
        data_type: varchar
        description: A demographic variable of the election's formulas.
      - name: level
        data_type: varchar
        description: Its level.
      - name: voter_share
        data_type: double
        description: The level's share of the area's voters.
      - name: expected_voters
        data_type: double
        description: Its expected number of voters.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: election_errors
    description: The errors that were added to the posterior, as standard deviations in logits, before
      recalibration. One row per election, geography.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: national_sd
        data_type: double
        description: Shared by all areas.
      - name: group_sd
        data_type: double
        description: Shared within a state, or the geography's `within` group.
      - name: spread_sd
        data_type: double
        description: A shared stretch of each area's distance from its group's mean, as a fraction.
      - name: area_sd
        data_type: double
        description: Of a typical single area; in a forecast, of an unpolled one for the largest party.
      - name: stretch
        data_type: double
        description: How far areas' differences within a group were widened, as a fraction, because the groups' results show that the survey is too flat.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: seat_distribution
    description: The chance of each seat total. A chamber whose seats are unknown has no rows. One row
      per election, party, geography, chamber, seats.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: chamber
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''chamber'') }}'
      - name: seats
        data_type: integer
        description: Seats held after the election, those not up included.
      - name: probability
        data_type: double
        description: The chance of exactly that many.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: chamber_outcomes
    description: Each chamber's expected seats and chance of a majority. One row per election, party,
      geography, chamber.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: chamber
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''chamber'') }}'
      - name: vote_share
        data_type: double
        description: The party's expected share of the chamber's votes.
      - name: total_seats
        data_type: integer
        description: The seats that are counted, including those not up and `outside_seats`; null if any area's are unknown.
      - name: expected_seats
        data_type: double
        description: The mean number of seats held after the election.
      - name: lower_90
        data_type: integer
        description: The lower end of the central 90% interval for seats.
      - name: upper_90
        data_type: integer
        description: Its upper end.
      - name: majority_probability
        data_type: double
        description: The chance of at least `majority_seats`; null unless the chamber is whole.
      - name: tie_probability
        data_type: double
        description: The chance of exactly half.
      - name: majority_seats
        data_type: integer
        description: The seats that make a majority; null unless the chamber is whole.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: seat_swings
    description: The same under uniform swings, for two-party elections. One row per election, party,
      geography, chamber, swing.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: chamber
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''chamber'') }}'
      - name: swing
        data_type: double
        description: Added to the party's share in every area, from -0.1 to 0.1.
      - name: vote_share
        data_type: double
        description: The party's expected share of the chamber's votes.
      - name: total_seats
        data_type: integer
        description: The seats that are counted, including those not up and `outside_seats`; null if any area's are unknown.
      - name: expected_seats
        data_type: double
        description: The mean number of seats held after the election.
      - name: lower_90
        data_type: integer
        description: The lower end of the central 90% interval for seats.
      - name: upper_90
        data_type: integer
        description: Its upper end.
      - name: majority_probability
        data_type: double
        description: The chance of at least `majority_seats`; null unless the chamber is whole.
      - name: tie_probability
        data_type: double
        description: The chance of exactly half.
      - name: majority_seats
        data_type: integer
        description: The seats that make a majority; null unless the chamber is whole.
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: plan_scores
    description: How each two-party plan leans. Positive scores favour the party. One row per election,
      party, geography, chamber, score.
    config:
      tags: elections
      contract:
        enforced: true
    columns:
      - name: election
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''election'') }}'
      - name: party
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''party'') }}'
      - name: geography
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''geography'') }}'
      - name: chamber
        data_type: varchar
        description: '{{ doc(''mrp_warehouse'', ''chamber'') }}'
      - name: score
        data_type: varchar
        description: '`efficiency_gap`, or `mean_median`: the median area''s share less the mean.'
      - name: estimate
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''estimate'') }}'
      - name: lower_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''lower_90'') }}'
      - name: upper_90
        data_type: double
        description: '{{ doc(''mrp_warehouse'', ''upper_90'') }}'
      - name: is_simulated
        data_type: boolean
        description: '{{ doc(''mrp_warehouse'', ''is_simulated'') }}'

  - name: seat_margins
    description: >
      Where to spend: how close each area is, how it has moved, and whether it decides the majority.
      One row per election, party, geography, area_id.
    config:
      tags: elections
      contract: {enforced: true}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: vote_share, data_type: double, description: "The party's mean share of the votes for the election's parties."}
      - {name: win_probability, data_type: double, description: "The chance that the party has the most votes."}
      - {name: margin, data_type: double, description: "The party's mean lead over its strongest rival; below 0, how far it trails."}
      - {name: past_share, data_type: double, description: "Its share in the first of the `past` results, if that was contested."}
      - {name: change, data_type: double, description: "`vote_share` less `past_share`."}
      - {name: tipping_probability, data_type: double, description: "The chance that this area gives the party its majority, with its areas in order from the best. They add up to 1 in a chamber that it can win, less the share of any districts that a partial plan leaves. Null unless the chamber is whole."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: election_subgroups
    description: >
      Turnout and vote share in each of the geography's `subgroups`, which add up to the area's result.
      One row per election, party, geography, area_id, variable, level.
    config:
      tags: elections
      contract: {enforced: true}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: variable, data_type: varchar, description: "A variable of the frame."}
      - {name: level, data_type: varchar, description: "Its level."}
      - {name: eligible, data_type: double, description: "The group's people."}
      - {name: expected_voters, data_type: double, description: "Its mean number of voters; null, like turnout, if turnout isn't modelled."}
      - {name: turnout, data_type: double, description: "Its voters over its people."}
      - {name: turnout_lower_90, data_type: double, description: "The lower end of the 90% interval for `turnout`."}
      - {name: turnout_upper_90, data_type: double, description: "The upper end."}
      - {name: vote_share, data_type: double, description: "The party's mean share of the votes for the election's parties."}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: scenario_estimates
    description: >
      How each area votes under each scenario, from the same draws as `election_estimates`.
      One row per election, scenario, party, geography, area_id.
    config:
      tags: scenarios
      contract: {enforced: true}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: scenario, data_type: varchar, description: "The scenario's name in the study."}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: vote_share, data_type: double, description: "The party's mean share of the votes for the election's parties."}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: win_probability, data_type: double, description: "The chance that the party has the most votes."}
      - {name: share_change, data_type: double, description: "`vote_share` less the forecast's."}
      - {name: win_change, data_type: double, description: "`win_probability` less the forecast's."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: scenario_outcomes
    description: >
      Each chamber's seats under each scenario.
      One row per election, scenario, party, geography, chamber.
    config:
      tags: scenarios
      contract: {enforced: true}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: scenario, data_type: varchar, description: "The scenario's name in the study."}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: chamber, data_type: varchar, description: "{{ doc('mrp_warehouse', 'chamber') }}"}
      - {name: vote_share, data_type: double, description: "The party's share of the chamber's vote."}
      - {name: total_seats, data_type: integer, description: "The seats in the chamber."}
      - {name: expected_seats, data_type: double, description: "The mean number that the party has."}
      - {name: lower_90, data_type: integer, description: "The lower end of the 90% interval for its seats."}
      - {name: upper_90, data_type: integer, description: "The upper end."}
      - {name: majority_probability, data_type: double, description: "The chance of at least `majority_seats`; null unless the chamber is whole."}
      - {name: tie_probability, data_type: double, description: "The chance that it has exactly half."}
      - {name: majority_seats, data_type: integer, description: "The seats that make a majority; null unless the chamber is whole."}
      - {name: seat_change, data_type: double, description: "`expected_seats` less the forecast's."}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}

  - name: election_crosstabs
    description: >
      Turnout and vote share in the whole and in each roll-up, for everyone and for each subgroup.
      One row per election, party, geography, group_by, group_id, variable, level.
    config:
      tags: elections
      contract: {enforced: true}
    columns:
      - {name: election, data_type: varchar, description: "{{ doc('mrp_warehouse', 'election') }}"}
      - {name: party, data_type: varchar, description: "{{ doc('mrp_warehouse', 'party') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: group_by, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_by') }}"}
      - {name: group_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'group_id') }}"}
      - {name: variable, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup') }}"}
      - {name: level, data_type: varchar, description: "{{ doc('mrp_warehouse', 'subgroup_level') }}"}
      - {name: eligible, data_type: double, description: "The group's people."}
      - {name: expected_voters, data_type: double, description: "Its mean number of voters; null, like turnout, if turnout isn't modelled."}
      - {name: turnout, data_type: double, description: "Its voters over its people."}
      - {name: turnout_lower_90, data_type: double, description: "For a subgroup, the lower end of the 90% interval for `turnout`."}
      - {name: turnout_upper_90, data_type: double, description: "The upper end."}
      - {name: vote_share, data_type: double, description: "The party's mean share of the votes for the election's parties."}
      - {name: sd, data_type: double, description: "{{ doc('mrp_warehouse', 'sd') }}"}
      - {name: lower_90, data_type: double, description: "{{ doc('mrp_warehouse', 'lower_90') }}"}
      - {name: upper_90, data_type: double, description: "{{ doc('mrp_warehouse', 'upper_90') }}"}
      - {name: is_simulated, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_simulated') }}"}
