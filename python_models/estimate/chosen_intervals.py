import polars as pl

from mrp_warehouse.dbt.model_utils import ROWS_PER_BATCH, suppress_tracebacks
from mrp_warehouse.utils.summaries import compute_intervals


@suppress_tracebacks()
def model(dbt, session):
    levels = dbt.ref("mrp_warehouse", "stg_study__intervals")
    draws = dbt.ref("mrp_warehouse", "int_all_draws")
    coverages = levels.pl()["coverage"].to_list()
    rows = draws.select("* exclude (estimate, sd, lower_90, upper_90)")
    if not coverages:
        null_columns = "null::double as coverage, null::double as lower, null::double as upper"
        return rows.select(f"* exclude (draws), {null_columns}").limit(0).pl()
    batches = rows.to_arrow_reader(ROWS_PER_BATCH)
    return pl.concat(compute_intervals(pl.DataFrame(batch), coverages) for batch in batches)
