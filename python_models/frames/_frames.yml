models:
  - name: shape_overlaps
    description: >
      The share of each small unit that lies in each district. One row per geography, units, raw_unit, raw_area. Two
      districts that overlap have a row with `overlapped_area` and no unit. With no geography, a row is of a finer unit
      that lies in one of `units`.
    config: {materialized: cached_table, tags: small_units}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: units, data_type: varchar, description: "{{ doc('mrp_warehouse', 'units') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: raw_unit, data_type: varchar, description: "The small unit, as the file spells it."}
      - {name: raw_area, data_type: varchar, description: "{{ doc('mrp_warehouse', 'raw_area') }}"}
      - {name: overlapped_area, data_type: varchar, description: "Another district that this one overlaps, which is a fault."}
      - {name: unit_share, data_type: double, description: The part of the small unit that lies in the area.}

  - name: raked_cells
    description: >
      Cells raked from a seed to margins. An area that can't be raked has a `problem` and no cells. One row per
      geography, area_number, profile_id.
    config: {materialized: cached_table, tags: raking}
    columns:
      - {name: profile_id, data_type: ubigint, description: "{{ doc('mrp_warehouse', 'profile_id') }}"}
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: input_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'input_id') }}"}
      - {name: problem, data_type: varchar, description: Why the area can't be raked.}
      - {name: area_number, data_type: integer, description: "{{ doc('mrp_warehouse', 'area_number') }}"}
      - {name: population, data_type: double, description: "{{ doc('mrp_warehouse', 'population') }}"}

  - name: shape_neighbours
    description: >
      The areas whose shapes touch. One row per geography, area_id, neighbour_id.
    config: {materialized: cached_table, tags: neighbours}
    columns:
      - {name: geography, data_type: varchar, description: "{{ doc('mrp_warehouse', 'geography') }}"}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: neighbour_id, data_type: varchar, description: "The `area_id` of an area that it touches, or its own."}

  - name: shape_plan_overlaps
    description: >
      Where a new plan's shapes overlap those of the plan that it is fitted on. One row per geography, area_id,
      fitted_area_id.
    config: {materialized: cached_table, tags: new_plans}
    columns:
      - {name: geography, data_type: varchar, description: The new plan.}
      - {name: area_id, data_type: varchar, description: "{{ doc('mrp_warehouse', 'area_id') }}"}
      - {name: fitted_area_id, data_type: varchar, description: "The `area_id` of an area of the fitted plan."}
      - {name: land_share, data_type: double, description: The share of the fitted area's land that lies in the new area.}
