"""What users read: the database, Parquet, shapes, the report and PostgreSQL."""
