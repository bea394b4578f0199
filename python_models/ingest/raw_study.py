from mrp_warehouse.dbt.model_utils import suppress_tracebacks
from mrp_warehouse.dbt.settings import ProjectVars, load_study_table


@suppress_tracebacks()
def model(dbt, session):
    settings = dbt.ref("mrp_warehouse", "stg_settings")
    project_vars = ProjectVars(**settings.pl().row(0, named=True))
    return load_study_table(session, project_vars, dbt.this.database, dbt.this.schema)
