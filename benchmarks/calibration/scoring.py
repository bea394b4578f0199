"""Compare every published interval of a build with the simulated truth."""

from pathlib import Path

import duckdb
import polars as pl

from calibration.studies import SCENARIO_SWING, URBAN_SLOPE, Simulation

MIN_COVERAGE = 0.85
GROUPS = """
cross join lateral (values ('area', area), ('state', state), ('all', 'all')) as places (group_by, group_id)
cross join lateral (values ('', ''), ('educ', educ), ('vote', vote)) as subgroups (variable, level)
"""
TRUTH = f"""
create temp table opinions as
select question, answer, period, group_by, group_id, variable, level, weighted_avg(value, count) as truth,
    weighted_avg(value, count * response_rate) as respondent_truth
from cell_values {GROUPS} group by all;

create temp table votes as
select 'D' as party, group_by, group_id, variable, level, sum(count * turnout) as voters,
    weighted_avg((choice = 'D')::int, count * turnout) as truth, weighted_avg(turnout, count) as true_turnout
from cells {GROUPS} group by all;

create temp view area_opinions as
select * rename (group_id as area_id) from opinions where group_by = 'area';

create temp view area_votes as
select * exclude (variable, level) rename (group_id as area_id) from votes where group_by = 'area' and variable = '';
"""
ELECTION_GROUP_KEYS = "party, group_by, group_id, variable, level"
CHANGES = """
select *, later.truth - earlier.truth as change_truth
from (select * replace (coalesce(variable, '') as variable, coalesce(level, '') as level) from changes)
join opinions as later using (question, answer, group_by, group_id, variable, level)
join opinions as earlier using (question, answer, group_by, group_id, variable, level)
where later.period = to_period and earlier.period = from_period
"""
# Each query returns a `part` of its table to score separately, the interval, and the `truth`.
QUERIES = {
    "estimates": """select 'areas' as part, * from estimates
        join area_opinions using (question, answer, period, area_id) where variable = ''""",
    "rollup_estimates": """select group_by as part, * from rollup_estimates
        join opinions using (question, answer, period, group_by, group_id) where variable = '' and answer <> 'score'""",
    "subgroup_estimates": """select variable || if(question in ('varying_gap', 'rating'), ', varying gap', '') as part, *
        from subgroup_estimates join area_opinions using (question, answer, period, area_id, variable, level)
        where answer <> 'score'""",
    "crosstabs": """select variable as part, * from crosstabs
        join opinions using (question, answer, period, group_by, group_id, variable, level) where answer <> 'score'""",
    "changes": f"""select if(abs(change_truth) > 0.01, 'real', 'zero') || ', ' || group_by as part,
        lower_90, upper_90, change_truth as truth from ({CHANGES})""",
    "intervals": """select 'areas' as part, lower as lower_90, upper as upper_90, truth
        from intervals join opinions using (question, answer, period, group_by, group_id)
        where intervals.variable is null and opinions.variable = '' and answer <> 'score'""",
    "scale_estimates": """select 'areas' as part, lower_90, upper_90,
        (opinions.truth - regr_intercept(opinions.truth, estimate) over ()) / regr_slope(opinions.truth, estimate) over () as truth
        from scale_estimates join area_opinions as opinions using (period, area_id) where question = scale and variable = ''""",
    "direct_estimates": """select 'the responding population' as part, lower_90, upper_90, respondent_truth as truth
        from direct_estimates join area_opinions using (question, area_id) where variable = '' and period = 'all'""",
    "modelled_shares": """select 'no own result' as part, * from modelled_shares join (
        select area as area_id, vote as level, sum(count) / sum(sum(count)) over (partition by area) as truth
        from cells group by area, vote) using (area_id, level) where not has_own_result""",
    "coefficients": f"""select 'slope' as part, unit_lower_90 as lower_90, unit_upper_90 as upper_90, {URBAN_SLOPE} as truth
        from coefficients where fit_id like 'known_slope%' and term = 'urban'""",
    "model_checks": "select 'groups' as part, *, observed as truth from model_checks",
    "election_estimates": "select election as part, * from election_estimates join area_votes using (party, area_id)",
    "scenario_estimates": f"""select 'areas' as part, lower_90, upper_90, truth + {SCENARIO_SWING} as truth
        from scenario_estimates join area_votes using (party, area_id)""",
    **{
        table: f"""with published as (select {keys}, * from {table}),
        scored as (from published join votes using ({ELECTION_GROUP_KEYS}))
        select election || ', ' || variable as part, lower_90, upper_90, truth from scored
        union all select 'turnout', turnout_lower_90, turnout_upper_90, true_turnout from scored"""
        for table, keys in [
            ("election_subgroups", "'area' as group_by, area_id as group_id"),
            ("election_crosstabs", "null as unused"),
        ]
    },
    **{
        table: f"""select election as part, lower_90, upper_90,
        (select count_if(truth + {swing} > 0.5) from area_votes) as truth from {table} where party = 'D'"""
        for table, swing in [
            ("chamber_outcomes", 0),
            ("seat_swings", "swing"),
            ("scenario_outcomes", SCENARIO_SWING),
        ]
    },
    "plan_scores": """select score as part, lower_90, upper_90, (
        select if(score = 'mean_median', median(truth) - avg(truth), weighted_avg(0.5 + (truth > 0.5)::int - 2 * truth, voters))
        from area_votes) as truth from plan_scores where party = 'D'""",
}
# `history` repeats the other tables' intervals, rounded.
UNSCORED_TABLES = {"history"}


def score_build(database: Path, simulation: Simulation) -> pl.DataFrame:
    """Return the number of `rows` and of `covered` ones, by `table` and `part`."""
    scores = []
    with duckdb.connect(database, read_only=True) as connection:
        connection.register("cells", simulation.cells)
        connection.register("cell_values", simulation.values)
        connection.execute(TRUTH)
        for table, query in QUERIES.items():
            counts = f"""select '{table}' as "table", part, count(*) as rows,
                count_if(truth between lower_90 and upper_90)::bigint as covered from ({query}) group by all"""
            scores.append(connection.sql(counts).pl())
    return pl.concat(scores)


def summarize_coverage(scores: pl.DataFrame, *keys: str) -> pl.DataFrame:
    coverage = pl.sum("covered") / pl.sum("rows")
    return scores.group_by(keys).agg(pl.sum("rows"), coverage=coverage).sort(keys)
