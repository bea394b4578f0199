"""Tabulate outside results and their proxies by area, for SQL to score the estimates against."""

import numpy as np
import polars as pl

from mrp_warehouse.config.files import Results
from mrp_warehouse.estimation.known_results import compute_known_shares, get_known_votes
from mrp_warehouse.estimation.tables.areas import EVERYONE, AreaTables
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.utils.tables import add_constant_columns, build_schema, concat_with_schema

SCHEMA = build_schema(
    text="check_name question election party geography period proxy model_name",
    integer="area_number",
    number="known_share weight",
)


def build_outside_results(plan: Plan, areas: AreaTables) -> pl.DataFrame:
    """Return each area's known share and weight, for each outside result and each of its proxies.

    `proxy` is null for the result itself. With `votes`, the share is that of the first entry.
    """
    parts = []
    precinct_elections = [election.name for election in plan.study.elections if election.precincts]
    for outside in plan.study.validation.outside:
        results_by_proxy: dict[str | None, Results] = {None: outside.results}
        for proxy, results in (results_by_proxy | outside.proxies).items():
            answers = sorted(results.votes, key=lambda answer: answer != "positive")
            shares = compute_known_shares(areas, outside.geography, results, answers)[0]
            labels = {
                "check_name": outside.name,
                "question": outside.question,
                "election": outside.election,
                "party": next(iter(outside.results.votes), None),
                "geography": outside.geography,
                "period": outside.results.period or EVERYONE,
                "proxy": proxy,
                "model_name": "precincts" if outside.election in precinct_elections else "mrp",
            }
            columns = [
                pl.Series("area_number", np.arange(len(shares))),
                pl.Series("known_share", shares),
                pl.Series("weight", _get_area_weights(areas, outside.geography, results, answers)),
            ]
            parts.append(add_constant_columns(labels, columns).drop_nans("known_share"))
    return concat_with_schema(SCHEMA, parts)


def _get_area_weights(
    areas: AreaTables, geography: str, results: Results, answers: list[str]
) -> np.ndarray:
    """Return each area's weight in the total: its votes if known, and otherwise its population."""
    if results.votes and not results.by:
        return get_known_votes(areas, geography, results, answers).sum(axis=0)
    return areas.get_populations(geography)
