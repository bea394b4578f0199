# For a large study on a shared machine: `dbt build --profiles-dir profiles/server`,
# or `mrpw build --profiles-dir`. DuckDB spills to MRP_SPILL_DIR past MRP_MEMORY_LIMIT.
mrp_warehouse:
  target: server
  outputs:
    server:
      type: duckdb
      path: mrpw_build.duckdb
      threads: 8
      config_options:
        autoinstall_known_extensions: false
        memory_limit: "{{ env_var('MRP_MEMORY_LIMIT', '16GB') }}"
        temp_directory: "{{ env_var('MRP_SPILL_DIR') }}"
      plugins:
        - module: mrp_warehouse.warehouse.plugin
