"""Continue the `history` that was published, from the database or from its Parquet files."""

import glob
from pathlib import Path

import duckdb

from mrp_warehouse.publishing import history
from mrp_warehouse.publishing.history import CurrentBuild, Distances
from mrp_warehouse.publishing.locations import PRIVATE_DIRECTORY
from mrp_warehouse.publishing.ownership import has_build_id
from mrp_warehouse.utils.files import write_atomically
from mrp_warehouse.utils.quoting import quote_literal

Relations = dict[str, str]
"""The SQL of some published tables, by name."""

# Each measure's change is a lower bound on the respondents that were added or removed.
PUBLISHED_COUNTS_QUERY = """(
    select fit_id, 'total' as measure, '' as cell, respondents::double as respondents from {fits}
    union all
    select fit_id, unnest(['area', 'answer: ' || answer]), area_id, unnest([
        respondents::double,
        if(kind = 'numeric', null, round(respondents * direct_estimate))
    ])
    from {estimates} as estimates
    inner join {questions} as questions using (question, answer)
    semi join {fits} as fits using (fit_id, geography)
    where period = 'all'
)"""
PUBLISHED_DISTANCES_QUERY = """
with changes as (
    select fit_id, measure, later.respondents - earlier.respondents as change
    from {previous} as earlier
    inner join {current} as later using (fit_id, measure, cell)
),
bounds as (
    select fit_id, measure, greatest(sum(greatest(change, 0)), sum(greatest(-change, 0))) as bound
    from changes
    group by all
)
select build_id, fit_id, max(bound) from bounds, {builds} as builds group by all
"""
COMPARED_TABLES = {"builds", "fits", "estimates", "questions"}


def get_previous_relations(
    connection: duckdb.DuckDBPyConnection, database_relations: Relations, study_directory: Path
) -> Relations:
    """Return the tables of the last publication.

    They are both in `database_relations` and in the Parquet files under `study_directory`. Either
    copy may have been deleted or restored from a backup, so the one with the later history is used.
    """
    parquet_paths = {
        name: study_directory / "parquet" / f"{name}.parquet"
        for name in {"history", "areas", *COMPARED_TABLES}
    }
    parquet_relations = {
        name: _build_parquet_relation(path)
        for name, path in parquet_paths.items()
        if has_build_id(path)
    }

    def get_recency(relations: Relations) -> tuple[float, int]:
        if "history" not in relations:
            return 0, len(relations)
        query = f"select coalesce(epoch(max(started_at)), 0) from {relations['history']}"
        return connection.execute(query).fetchall()[0][0], len(relations)

    return max(database_relations, parquet_relations, key=get_recency)


def build_published_history_query(
    connection: duckdb.DuckDBPyConnection,
    current: CurrentBuild,
    current_relations: Relations,
    previous_relations: Relations,
    output_directory: Path,
) -> str:
    """Return a query for the rows of `history` to publish."""
    if "history" not in previous_relations:
        return history.build_history_query(current, None)
    distances: Distances = {}
    if previous_relations.keys() >= COMPARED_TABLES:
        # No samples are saved for an earlier release's output, or if `.private` was deleted.
        query = PUBLISHED_DISTANCES_QUERY.format(
            previous=PUBLISHED_COUNTS_QUERY.format(**previous_relations),
            current=PUBLISHED_COUNTS_QUERY.format(**current_relations),
            builds=previous_relations["builds"],
        )
        rows = connection.execute(query).fetchall()
        distances = {(build_id, fit_id): distance for build_id, fit_id, distance in rows}
    if samples := _get_saved_samples(current, output_directory):
        distances |= history.compute_sample_distances(connection, current, samples)
    previous_builds = previous_relations.get("builds", current.build)
    retained_rows = history.filter_previous_rows(
        connection, current, previous_relations["history"], previous_builds, distances
    )
    return history.build_history_query(current, retained_rows)


def save_samples(
    connection: duckdb.DuckDBPyConnection, current: CurrentBuild, output_directory: Path
) -> None:
    """Save the sample counts of a build that was published, for the next one to compare with."""
    query = history.build_samples_query(current, _get_saved_samples(current, output_directory))
    with write_atomically(_get_samples_path(current, output_directory)) as temporary_path:
        connection.sql(query).write_parquet(str(temporary_path))


def _get_samples_path(current: CurrentBuild, output_directory: Path) -> Path:
    return output_directory / PRIVATE_DIRECTORY / "samples" / f"{current.plan.study.name}.parquet"


def _get_saved_samples(current: CurrentBuild, output_directory: Path) -> str | None:
    path = _get_samples_path(current, output_directory)
    return _build_parquet_relation(path) if path.exists() else None


def _build_parquet_relation(path: Path) -> str:
    return f"read_parquet({quote_literal(glob.escape(str(path)))})"
