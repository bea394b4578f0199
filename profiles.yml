# The build runs in a private file, because any reader of a DuckDB file blocks its writer.
# The plugin moves `path` into MRP_OUT/.private, and publishes the marts once all tests pass.
mrp_warehouse:
  target: local
  outputs:
    local:
      type: duckdb
      path: mrpw_build.duckdb
      threads: 2
      config_options:
        autoinstall_known_extensions: false
      plugins:
        - module: mrp_warehouse.warehouse.plugin
