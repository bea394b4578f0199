"""Merge a build's rows of `history` with those of earlier builds.

An entry is one build's rows for one question or election on one geography. Two entries whose
respondents differ by a few could be subtracted, so the later one replaces the earlier. Respondents
are compared by their counts in hashed cells (`int_sample_counts`), which are never published.

Relations are passed as SQL: a name, or a query in parentheses.
"""

from dataclasses import dataclass
from math import inf

import duckdb

from mrp_warehouse.planning.plan import Plan, format_fit_id
from mrp_warehouse.utils.quoting import quote_literal

Subject = tuple[str, str, str]
"""The kind, question and geography of an entry."""
Distances = dict[tuple[str, str], float]
"""By earlier build id and fit id: the larger of the numbers of respondents added and removed."""

# Another study file may have other variables, so its `profile_bucket` is not compared.
SAMPLE_DISTANCES_QUERY = """
with earlier as (select distinct build_id, fit_id, study_hash from {previous}),
changes as (
    select earlier.build_id, fit_id, cell_bucket,
        if(earlier.study_hash = (select study_hash from {build}), profile_bucket, 0),
        sum(respondents) as change
    from (
        select fit_id, cell_bucket, profile_bucket, respondents from {current}
        union all
        select fit_id, cell_bucket, profile_bucket, -respondents from {previous}
    )
    inner join earlier using (fit_id)
    group by all
)
select build_id, fit_id, round(greatest(sum(greatest(change, 0)), sum(greatest(-change, 0))), 6)
from changes
group by all
"""
LATEST_ENTRIES_QUERY = """
with entries as (
    select build_id, started_at, kind, question, geography, sum(hash(
        answer, period, group_by, group_id, variable, level, estimate, lower_90, upper_90
    )) as content_hash
    from (from {previous} union all by name from {current})
    group by all
)
select earlier.build_id, kind, question, geography, earlier.content_hash = later.content_hash,
    exists (
        from {previous_builds} as before, {build} as now
        where before.build_id = earlier.build_id
            and before.input_hashes = now.input_hashes and before.study_hash <> now.study_hash
    )
from entries as earlier
inner join entries as later using (kind, question, geography)
where later.build_id is null and earlier.build_id <> (select build_id from {build})
qualify row_number() over (partition by kind, question, geography order by earlier.started_at desc)
    = 1
"""


@dataclass(frozen=True)
class CurrentBuild:
    """The plan of a build, and its `builds`, `int_history_rows` and `int_sample_counts`."""

    plan: Plan
    build: str
    rows: str
    samples: str


def compute_sample_distances(
    connection: duckdb.DuckDBPyConnection, current: CurrentBuild, previous_samples: str
) -> Distances:
    """Compare the respondents of each fit with `previous_samples`, from `build_samples_query`."""
    query = SAMPLE_DISTANCES_QUERY.format(
        previous=previous_samples, current=current.samples, build=current.build
    )
    rows = connection.execute(query).fetchall()
    return {(build_id, fit_id): distance for build_id, fit_id, distance in rows}


def build_samples_query(current: CurrentBuild, previous_samples: str | None) -> str:
    """Return a query for each fit's latest sample counts, which the next build compares with."""
    query = f"""
        select build.build_id, build.study_hash, build.input_hashes, samples.*
        from {current.samples} as samples, {current.build} as build"""
    if previous_samples:
        query += f"""
            union all by name
            from {previous_samples} where fit_id not in (select fit_id from {current.samples})"""
    return query


def build_history_query(current: CurrentBuild, retained_rows: str | None) -> str:
    """Return a query for the current rows and `retained_rows`, up to the study's `history`."""
    rows = f"""
        select build.build_id, build.started_at, estimates.*
        from {current.rows} as estimates, {current.build} as build"""
    if retained_rows:
        rows += f" union all by name from {retained_rows}"
    return f"""
        from ({rows})
        qualify dense_rank() over (order by started_at desc, build_id)
            <= (select history_builds from {current.build})
        order by all"""


def filter_previous_rows(
    connection: duckdb.DuckDBPyConnection,
    current: CurrentBuild,
    previous_rows: str,
    previous_builds: str,
    distances: Distances,
) -> str:
    """Return `previous_rows` without the entries that the current build replaces.

    Args:
        previous_builds: The `build_id`, `study_hash` and `input_hashes` of earlier builds.
        distances: An entry with a fit that is missing here is kept.
    """
    query = LATEST_ENTRIES_QUERY.format(
        previous=previous_rows,
        previous_builds=previous_builds,
        current=current.rows,
        build=current.build,
    )
    fit_ids = _get_fit_ids(current.plan)
    min_distance = current.plan.study.model.settings.thresholds.min_published
    replaced_entries = []
    rows = connection.execute(query).fetchall()
    for build_id, kind, question, geography, is_identical, is_remodelled in rows:
        subject = (kind, question, geography)
        keys = [(build_id, fit_id) for fit_id in fit_ids.get(subject, [])]
        distance = max((distances.get(key, inf) for key in keys), default=0)
        is_duplicate = distance == 0 and is_identical and not is_remodelled
        if is_duplicate or 0 < distance < min_distance:
            replaced_entries.append(f"[{', '.join(map(quote_literal, [build_id, *subject]))}]")
    return f"""(
        from {previous_rows}
        where build_id <> (select build_id from {current.build})
            and [build_id, kind, question, geography]
                not in (select unnest([{", ".join(replaced_entries)}]::varchar[][])))"""


def _get_fit_ids(plan: Plan) -> dict[Subject, list[str]]:
    """Return the fits whose respondents each subject's estimates depend on."""
    fit_ids = {
        ("question", target.question, target.geography): [target.fit_id] for target in plan.targets
    }
    for election in plan.study.elections:
        questions = [name for name in (election.preference, election.turnout) if name]
        for geography in plan.study.get_geographies(election):
            subject = ("election", election.name, geography.name)
            fit_ids[subject] = [format_fit_id(question, geography) for question in questions]
    return fit_ids
