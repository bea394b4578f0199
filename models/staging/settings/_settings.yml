models:
  - name: stg_settings
    description: >
      The dbt vars that configure the package, for the Python models, which can't read vars. One row.
    config: {tags: core}
    columns:
      - {name: study_path, data_type: varchar, description: The study file.}
      - {name: data_dir, data_type: varchar, description: The var `mrp_data_dir`.}
      - {name: project_dir, data_type: varchar, description: The folder of the dbt project.}
      - {name: is_package, data_type: boolean, description: Whether this is a package in a user's project.}
      - {name: input_names, data_type: "varchar[]", description: The var `mrp_inputs`.}
      - {name: input_relations, data_type: "varchar[]", description: Their relations in the database.}
