from mrp_warehouse.dbt.history_log import extend_history_log
from mrp_warehouse.dbt.model_utils import load_plan, suppress_tracebacks
from mrp_warehouse.publishing.history import CurrentBuild


@suppress_tracebacks()
def model(dbt, session):
    plan = dbt.ref("mrp_warehouse", "stg_study__plan")
    build = dbt.ref("mrp_warehouse", "builds")
    rows = dbt.ref("mrp_warehouse", "int_history_rows")
    samples = dbt.ref("mrp_warehouse", "int_sample_counts")
    queries = (f"({relation.sql_query()})" for relation in (build, rows, samples))
    return extend_history_log(session, CurrentBuild(load_plan(plan), *queries), str(dbt.this))
