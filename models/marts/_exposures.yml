exposures:
  - name: report
    label: The HTML report
    type: dashboard
    description: Written with each build, and by `mrpw report`.
    owner: {name: mrp-warehouse}
    depends_on:
      - ref('mrp_warehouse', 'estimates')
      - ref('mrp_warehouse', 'rollup_estimates')
      - ref('mrp_warehouse', 'scale_estimates')
      - ref('mrp_warehouse', 'election_estimates')
      - ref('mrp_warehouse', 'seat_distribution')
      - ref('mrp_warehouse', 'seat_swings')
      - ref('mrp_warehouse', 'chamber_outcomes')
      - ref('mrp_warehouse', 'validation_scores')
      - ref('mrp_warehouse', 'validation_points')
      - ref('mrp_warehouse', 'data_quality')
      - ref('mrp_warehouse', 'fits')
      - ref('mrp_warehouse', 'areas')
      - ref('mrp_warehouse', 'questions')
      - ref('mrp_warehouse', 'builds')

  - name: bi_dashboards
    label: Dashboards in a BI tool
    type: dashboard
    description: Read the published DuckDB file, its Parquet files, or the copy that `mrpw postgres` makes.
    owner: {name: mrp-warehouse}
    depends_on:
      - ref('mrp_warehouse', 'estimates')
      - ref('mrp_warehouse', 'estimates_wide')
      - ref('mrp_warehouse', 'subgroup_estimates')
      - ref('mrp_warehouse', 'election_estimates')
      - ref('mrp_warehouse', 'areas')
      - ref('mrp_warehouse', 'questions')
