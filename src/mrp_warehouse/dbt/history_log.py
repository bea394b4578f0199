"""The model `history_log`, which accumulates history in the database that dbt builds in."""

import duckdb

from mrp_warehouse.publishing import history
from mrp_warehouse.publishing.history import CurrentBuild

SAMPLE_COLUMNS = "study_hash, input_hashes, fit_id, cell_bucket, profile_bucket, respondents"


def extend_history_log(
    session: duckdb.DuckDBPyConnection, current: CurrentBuild, log_relation: str
) -> duckdb.DuckDBPyRelation:
    """Return the rows and sample counts in `log_relation`, merged with those of `current`."""
    samples, retained_rows = None, None
    if _has_relation(session, log_relation):
        rows = f"(select * exclude ({SAMPLE_COLUMNS}) from {log_relation} where fit_id is null)"
        samples = f"(select build_id, {SAMPLE_COLUMNS} from {log_relation} where fit_id not null)"
        distances = history.compute_sample_distances(session, current, samples)
        retained_rows = history.filter_previous_rows(session, current, rows, samples, distances)
    return session.sql(
        f"from ({history.build_history_query(current, retained_rows)}) "
        f"union all by name from ({history.build_samples_query(current, samples)})"
    )


def _has_relation(session: duckdb.DuckDBPyConnection, relation: str) -> bool:
    try:
        session.sql(f"from {relation}")
    except duckdb.CatalogException:
        return False
    return True
