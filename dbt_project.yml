name: mrp_warehouse
profile: mrp_warehouse
require-dbt-version: ">=1.11.0"

model-paths: [models, python_models]

flags:
  send_anonymous_usage_stats: false

# Each model's YAML tags it with its feature. A model whose feature the study doesn't use is left empty.
models:
  mrp_warehouse:
    +materialized: cached_table
    staging:
      study:
        +materialized: cached_view
    intermediate:
      prepared:
        +materialized: cached_view
      problems:
        input_problems:
          +post-hook:
            sql: "{{ mrp_warehouse.stop_run_on_input_errors() }}"
            transaction: false
    private:
      +materialized: cached_view
    marts:
      +access: public
      +persist_docs: {relation: true, columns: true}
      +pre-hook: &gate
        sql: "{{ mrp_warehouse.require_valid_inputs() }}"
        transaction: false
    estimate:
      +pre-hook: *gate
    validate:
      +pre-hook: *gate

unit_tests:
  mrp_warehouse:
    +enabled: "{{ (env_var('MRP_UNIT_TESTS', 'false') == 'true') | as_bool }}"

on-run-start:
  - "{{ mrp_warehouse.create_fingerprints_table() }}"

on-run-end:
  - "{{ mrp_warehouse.finish_build(results) }}"
