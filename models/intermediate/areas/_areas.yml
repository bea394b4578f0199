models:
  - name: int_area_keys
    description: >
      The key that each spelling of an area or small unit stands for. One row per input_id, raw_area.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: row_count, data_type: bigint, description: "{{ doc('mrp_warehouse', 'row_count') }}"}
      - {name: first_row, data_type: integer, description: "{{ doc('mrp_warehouse', 'first_row') }}"}
      - {name: key_style, data_type: varchar, description: "{{ doc('mrp_warehouse', 'key_style') }}"}
      - {name: status, data_type: varchar, description: "{{ doc('mrp_warehouse', 'status') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: state_postal, data_type: varchar, description: "{{ doc('mrp_warehouse', 'state_postal') }}"}
      - {name: name_keys, data_type: "varchar[]", description: "The keys that the district's names would have, where they aren't its number."}

  - name: int_unit_populations
    description: >
      The people of each small unit. One row per units, unit_key.
    config: {tags: small_units}
    columns:
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: unit_key, data_type: varchar, description: "The small unit, as a key."}
      - {name: population, data_type: double, description: "As the units' own file counts them."}

  - name: int_finer_units
    description: >
      The finer units that each small unit's people live in. One row per geography, units, unit_key, finer_key.
    config: {tags: small_units}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: unit_key, data_type: varchar, description: "The small unit, as a key."}
      - {name: finer_units, data_type: varchar, description: "The units that `split_by` names."}
      - {name: finer_key, data_type: varchar, description: "The finer unit, as a key."}
      - {name: people_share, data_type: double, description: "The part of the small unit's people that lives there."}

  - name: int_unit_shares
    description: >
      The share of each small unit in each area, from shapes or an assignment file. One row per geography, units,
      unit_key, area_key.
    config: {tags: small_units}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: unit_key, data_type: varchar, description: "The small unit, as a key."}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: unit_share, data_type: double, description: The part of the small unit that lies in the area.}

  - name: int_area_shares
    description: >
      The areas that each key of each input lies in. One row per input_id, own_key, geography, area_key.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: area_share, data_type: double, description: "{{ doc('mrp_warehouse', 'area_share') }}"}

  - name: int_areas
    description: >
      Each geography's areas, with their published ids and names. One row per geography, area_key.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: has_fractions, data_type: boolean, description: Whether any of the area's counts is not whole.}
      - {name: state_postal, data_type: varchar, description: "{{ doc('mrp_warehouse', 'state_postal') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}

  - name: int_file_attributes
    description: >
      What each file says of its areas, parent groups or small units. One row per input_id, own_key, variable_name.
    config: {tags: core}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: distinct_levels, data_type: bigint, description: "{{ doc('mrp_warehouse', 'distinct_levels') }}"}
      - {name: unit_population, data_type: double, description: The small unit's people.}

  - name: int_vote_rows
    description: >
      Results with a column for each party, where an area has several rows to add up. One row per input_id,
      row_number, variable_name.
    config: {tags: results}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: contest, data_type: varchar, description: "What the row says of its election, such as the year."}
      - {name: is_repeat, data_type: boolean, description: "Whether an earlier row is the same in every column."}
      - {name: is_total, data_type: boolean, description: "Whether the row calls itself a total."}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "The votes, as text."}
      - {name: votes, data_type: double, description: "The votes."}

  - name: int_unit_values
    description: >
      The numbers that describe each small unit. One row per input_id, own_key, variable_name.
    config: {tags: small_units}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: is_units_own, data_type: boolean, description: Whether it is from the units' own file or shapes.}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: numeric_value, data_type: double, description: "The value, if it is a number."}

  - name: int_area_shapes
    description: >
      Each area's polygons, which are published as files. One row per geography, row_number.
    config: {tags: shapes}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_name') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: geometry, data_type: blob, description: "The polygons, as WKB in an equal-area projection."}

  - name: int_attributes_gathered
    description: >
      Each area's attributes, carried from small units and inherited from parent groups. One row per geography,
      area_key, variable_name.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: distinct_levels, data_type: bigint, description: "{{ doc('mrp_warehouse', 'distinct_levels') }}"}
      - {name: units_without_value, data_type: bigint, description: How many of the area's small units lack it.}

  - name: int_area_attributes
    description: >
      Each area's attributes, typed and filled as the study says. One row per geography, area_number, variable_name.
    config: {tags: core}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}
      - {name: column_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'column_name') }}"}
      - {name: origin, data_type: varchar, description: "{{ doc('mrp_warehouse', 'origin') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: is_required, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_required') }}"}
      - {name: is_count, data_type: boolean, description: "Whether it is added up over small units, and not averaged."}
      - {name: is_published, data_type: boolean, description: Whether it is a column of `areas`.}
      - {name: is_candidate, data_type: boolean, description: Whether only the automatic formula asked for it.}
      - {name: distinct_levels, data_type: bigint, description: "{{ doc('mrp_warehouse', 'distinct_levels') }}"}
      - {name: units_without_value, data_type: bigint, description: How many of the area's small units lack it.}
      - {name: raw_value, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_value') }}"}
      - {name: is_numeric, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_numeric') }}"}
      - {name: was_filled, data_type: boolean, description: Whether the study's `fill` gave the value.}
      - {name: numeric_value, data_type: double, description: "The value, if it is a number."}
      - {name: level_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_name') }}"}
      - {name: level_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'level_key') }}"}
      - {name: is_unreadable, data_type: boolean, description: Whether text stands where a number is needed.}

  - name: int_candidate_votes
    description: >
      The rows of results that have one for each candidate, with the party that each counts for. One row per
      input_id, row_number.
    config: {tags: results}
    columns:
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: row_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'row_number') }}"}
      - {name: party_label, data_type: varchar, description: "The party, as the file or the study spells it."}
      - {name: contest, data_type: varchar, description: "What tells a file's contests apart, such as the year and office."}
      - {name: is_repeat, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_repeat') }}"}
      - {name: is_total, data_type: boolean, description: "{{ doc('mrp_warehouse', 'is_total') }}"}
      - {name: votes, data_type: double, description: The votes.}
      - {name: own_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'own_key') }}"}
      - {name: label_key, data_type: varchar, description: "The party's label, as a key."}
      - {name: candidate, data_type: varchar, description: "The candidate's name, as a key."}
      - {name: is_blank_ballot, data_type: boolean, description: Whether the row counts blank or void ballots.}
      - {name: is_listed, data_type: boolean, description: Whether the study lists one of the candidate's labels.}
      - {name: variable_name, data_type: varchar, description: "{{ doc('mrp_warehouse', 'variable_name') }}"}

  - name: int_neighbours
    description: >
      The areas that touch, each pair both ways round. One row per geography, area_number, neighbour_number.
    config: {tags: neighbours}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: neighbour_number, data_type: integer, description: "The `area_number` of its neighbour."}

  - name: int_plan_overlaps
    description: >
      The people that a new plan's areas share with those of the plan that it is fitted on. One row per geography,
      area_number, fitted_area_number.
    config: {tags: new_plans}
    columns:
      - {name: geography, data_type: varchar, description: The new plan.}
      - {name: fitted_geography, data_type: varchar, description: The plan that it is fitted on.}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: fitted_area_number, data_type: integer, description: "The `area_number` of an area of the fitted plan."}
      - {name: share_of_new, data_type: double, description: The share of the new area's people who live in both.}
      - {name: share_of_fitted, data_type: double, description: The share of the fitted area's people who live in both.}

  - name: int_omitted_areas
    description: >
      The areas of a chamber that a geography's files list and its frame lacks, and the small units that its plan
      leaves out.
    config: {tags: elections}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: chamber, data_type: varchar, description: The chamber that is incomplete; null for any of the geography's.}
      - {name: omitted_id, data_type: varchar, description: "The area as a file spells it, or a phrase that names the units."}

  - name: int_best_candidates
    description: >
      The votes of each party's best candidate, in areas whose `seats` is above 1 or blank. One row per geography,
      area_key, variable_name.
    config: {tags: results}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_key, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_key') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: variable_name, data_type: varchar, description: The attribute that holds the party's votes.}
      - {name: votes, data_type: double, description: The best candidate's votes.}
      - {name: is_ambiguous, data_type: boolean, description: "Whether the party has more rows than another, and no names to tell its candidates apart."}
