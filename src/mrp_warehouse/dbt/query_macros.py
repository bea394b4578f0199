"""Create the published database's query macros beside the marts that dbt builds."""

import re

import duckdb
import polars as pl

from mrp_warehouse.publishing.catalog import MACROS_PATH
from mrp_warehouse.utils.quoting import quote_identifier


def create_query_macros(
    session: duckdb.DuckDBPyConnection, database: str, schema: str
) -> pl.DataFrame:
    """Create the macros in `schema`, and return their names.

    A macro resolves names where it is called, so its tables and macros are qualified.
    """
    prefix = f"{quote_identifier(database)}.{quote_identifier(schema)}"
    script = MACROS_PATH.read_text()
    names = re.findall(r"^create macro (\w+)", script, re.MULTILINE)
    references = rf"\b(?:{'|'.join(names)})(?=\()|(?:(?<=from )|(?<=join ))\w*(?:estimates|draws)\b"
    script = re.sub(references, lambda match: f"{prefix}.{match[0]}", script)
    session.execute(script.replace("create macro", "create or replace macro"))
    return pl.DataFrame({"macro_name": names})
