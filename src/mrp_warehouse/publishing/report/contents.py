"""Build the report's data as JSON. An earlier release's database lacks some tables and columns."""

import json
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from mrp_warehouse.publishing.report.outlines import build_outlines
from mrp_warehouse.publishing.shapes import get_shape_path

TABLE_COLUMNS_QUERY = """
select table_name, list(column_name) from duckdb_columns()
where database_name = current_database() and schema_name = 'main'
group by all
"""
TABLE_QUERIES = {
    "builds": "select study_name, build_id, started_at::date::varchar as day, is_simulated from {}",
    "labels": "from {}",
    "seat_distribution": "select election, party, geography, chamber, list(seats order by seats) "
    "as seats, list(probability::float order by seats) as chances from {} "
    "group by all order by all",
    "chamber_outcomes": "from {}",
    "seat_swings": "select election, party, geography, chamber, list(vote_share::float order by "
    "swing) as shares, list(expected_seats::float order by swing) as seats from {} "
    "group by all order by all",
    "scenario_outcomes": "from {}",
    "validation_scores": "from {}",
    "validation_points": "select check_name, method, list(area_id order by area_id) as ids, "
    "list(round(estimate, 3) order by area_id) as estimates, "
    "list(round(actual, 3) order by area_id) as results from {} group by all order by all",
    "data_quality": "from {} order by status = 'pass', tool = 'dbt', check_name",
    "fits": "from {}",
    "respondent_counts": "from {}",
    "methods": "from {}",
}
# Shares are rounded to 0.1 points, and other values to two significant digits of the median width
# of a 90% interval (3.3 standard deviations).
QUESTIONS_QUERY = """
select question as name, any_value(label) as label, any_value(kind) as kind,
    list(answer order by answer_number) as answers,
    if(any_value(kind) in ('numeric', 'scale'), coalesce(any_value(digits), 2), 3) as digits
from questions
left join (
    select question, greatest(1 - floor(log10(median(sd) * 3.3 + 1e-9)), 0)::integer as digits
    from (select question, sd from estimates union all select scale, sd from scale_estimates)
    group by all
) using (question)
group by question
order by question
"""
AREA_COLUMNS = "'area' as group_by, area_id as group_id"
QUESTION_COLUMNS = "'question' as kind, question as subject"
PARTY_COLUMNS = "'election' as kind, election as subject, party as answer, vote_share as estimate"
# The aliases that map each table's columns to SERIES_COLUMNS. A column that a table lacks is null.
SERIES_SOURCES = {
    "estimates": f"{QUESTION_COLUMNS}, {AREA_COLUMNS}, direct_estimate as direct",
    "scale_estimates": f"'question' as kind, scale as subject, {AREA_COLUMNS}, "
    "(select min(answer) from questions where question = scale) as answer",
    "subgroup_estimates": f"{QUESTION_COLUMNS}, {AREA_COLUMNS}",
    "rollup_estimates": QUESTION_COLUMNS,
    "crosstabs": QUESTION_COLUMNS,
    "changes": f"{QUESTION_COLUMNS}, from_period as since, to_period as period, "
    "change as estimate, rise_probability as chance",
    "election_estimates": f"{PARTY_COLUMNS}, {AREA_COLUMNS}, win_probability as chance",
    "election_subgroups": f"{PARTY_COLUMNS}, {AREA_COLUMNS}",
    "election_crosstabs": PARTY_COLUMNS,
    "scenario_estimates": f"{PARTY_COLUMNS}, {AREA_COLUMNS}, win_probability as chance",
    "seat_margins": "'margin' as kind, election as subject, party as answer, margin as estimate, "
    f"{AREA_COLUMNS}, tipping_probability as tipping",
}
SERIES_KEYS = "kind, subject, answer, geography, period, since, scenario, group_by, variable, level"
ESTIMATE_COLUMNS = ["estimate", "lower_90", "upper_90", "direct", "turnout", "past_share"]
ESTIMATE_COLUMNS += ["share_change", "tipping"]
SERIES_COLUMNS = [
    *SERIES_KEYS.split(", "),
    *ESTIMATE_COLUMNS,
    "chance",
    "group_id",
    "respondents",
    "describes",
]
# Each value is rounded once, to the displayed precision. Subgroups of areas are numerous, so their
# periods and changes are omitted.
SERIES_QUERY = """
with subjects as ({questions}),
statistics as ({statistics}),
sizes as (select geography, count(*) as area_count from areas group by all)
select {keys}, any_value(describes) as describes,
    if(group_by = 'area' and count(*) = any_value(area_count), null,
        list(group_id order by group_id)) as ids,
    {lists}
from (
    select statistics.*, coalesce(digits, 3) as digits, area_count
    from statistics
    join sizes using (geography)
    left join subjects on statistics.kind = 'question' and subject = subjects.name
    where group_by <> 'area' or variable is null or statistics.kind = 'election'
        or (since is null and period = 'all')
)
group by {keys}
order by {keys}
"""


def build_report_json(connection: duckdb.DuckDBPyConnection, study_directory: Path) -> str:
    """Return the JSON that the page embeds. `study_directory` has the published shapes."""
    table_columns = dict(connection.execute(TABLE_COLUMNS_QUERY).fetchall())
    queries = {
        name: sql.format(name) for name, sql in TABLE_QUERIES.items() if name in table_columns
    }
    queries |= {"questions": QUESTIONS_QUERY, "series": _build_series_query(table_columns)}
    tables = {name: connection.sql(sql).pl() for name, sql in queries.items()}
    json_by_key = dict.fromkeys(TABLE_QUERIES, "[]") | {
        name: table.write_json() for name, table in tables.items()
    }
    areas = connection.sql("from areas order by geography, area_id").pl()
    json_by_key["geographies"] = json.dumps(
        [
            _describe_geography(str(name), rows, tables, study_directory)
            for (name,), rows in areas.group_by("geography", maintain_order=True)
        ],
        separators=(",", ":"),
    )
    return "{" + ",".join(f'"{name}":{text}' for name, text in json_by_key.items()) + "}"


def _build_series_query(table_columns: dict[str, list[str]]) -> str:
    """Return a query with a row for each menu selection, and a list column for each statistic."""
    selects = []
    for name, aliases in SERIES_SOURCES.items():
        if name in table_columns:
            columns = [column for column in SERIES_COLUMNS if column in table_columns[name]]
            selects.append(f"select {aliases}, {', '.join(columns)} from {name}")
    empty_select = f"select {', '.join(f'null as {name}' for name in SERIES_COLUMNS)} where false"
    expressions = {name: f"round({name}::double, digits)" for name in ESTIMATE_COLUMNS}
    expressions |= {"chance": "round(chance, 2)", "respondents": "respondents"}
    lists = (
        f"if(count({name}) > 0, list({value} order by group_id), null) as {name}"
        for name, value in expressions.items()
    )
    statistics = " union all by name ".join([*selects, empty_select])
    return SERIES_QUERY.format(
        questions=QUESTIONS_QUERY, statistics=statistics, keys=SERIES_KEYS, lists=", ".join(lists)
    )


def _describe_geography(
    name: str, areas: pl.DataFrame, tables: dict[str, pl.DataFrame], study_directory: Path
) -> dict[str, Any]:
    """Return a geography's areas, their group memberships and their map outlines, for the page."""
    chambers = {*tables["chamber_outcomes"].filter(geography=name)["chamber"]} - {"all"}
    columns = {
        column.name: column.cast(pl.String) for column in areas.drop("geography", "area_name")
    }
    roll_up_columns = sorted({*tables["series"]["group_by"]} & columns.keys())
    # The chambers' column is the coarsest one that has every chamber among its values.
    candidates = [key for key, column in columns.items() if chambers and chambers <= {*column}]
    chamber_column = min(candidates, key=lambda key: columns[key].n_unique(), default=None)
    return {
        "name": name,
        "ids": areas["area_id"].to_list(),
        "names": areas["area_name"].to_list(),
        "populations": areas["population"].round().cast(pl.Int64).to_list(),
        "seats": areas["seats"].to_list(),
        "groups": {
            key: columns[key].to_list()
            for key in filter(None, [*roll_up_columns, chamber_column])
            if columns[key].count()
        },
        "chambers_by": chamber_column,
        "outlines": build_outlines(get_shape_path(study_directory, name, ".parquet")),
    }
