"""The dbt-duckdb plugin, at the import path that users' dbt profiles name."""
