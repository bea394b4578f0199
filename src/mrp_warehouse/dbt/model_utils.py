"""Utilities for the Python models: loading inputs, streaming outputs and reporting errors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyRelation as Relation

from mrp_warehouse.errors import InputError, MrpError
from mrp_warehouse.planning.inputs import IngestionPlan
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.utils.quoting import quote_literal

ROWS_PER_BATCH = 10_000


class StudyProblem(Exception):  # noqa: N818
    """dbt-duckdb prints the traceback of whatever a model raises, so this one has none."""

    __traceback__ = property(lambda self: None, lambda self, value: None)


@contextmanager
def suppress_tracebacks() -> Iterator[None]:
    """Re-raise user, memory and file errors as `StudyProblem`, which has no traceback."""
    try:
        yield
    except MrpError as error:
        raise StudyProblem(str(error)) from None
    except MemoryError:
        raise StudyProblem(
            "Out of memory. Use fewer draws or workers, or a larger machine."
        ) from None
    except OSError as error:
        raise StudyProblem(f"{error.filename or 'A file'}: {error.strerror or error}.") from None


def load_plan(stg_study__plan: Relation) -> Plan:
    """Return the plan that `stg_study__plan` holds."""
    return Plan.model_validate_json(_fetch_spec(stg_study__plan))


def load_sources(stg_study__sources: Relation) -> IngestionPlan:
    """Return the inputs that `stg_study__sources` holds."""
    return IngestionPlan.model_validate_json(_fetch_spec(stg_study__sources))


def _fetch_spec(relation: Relation) -> str:
    rows = relation.fetchall()
    if not rows:
        raise InputError("`raw_study` is empty, as after `--empty`. Run `dbt build` on all models.")
    return str(rows[0][0])


def unpack_table(relation: Relation, part: str, *keys: str) -> pl.DataFrame:
    """Return the table `part` that the macro `parts` packed, with the columns `keys`."""
    rows = relation.filter(f"{part} is not null")
    return rows.select(", ".join([*keys, f"unnest({part})"])).pl()


def to_record_batch_reader(parts: Iterable[pl.DataFrame]) -> pa.RecordBatchReader:
    """Stream `parts`, which together may not fit in memory. The first defines the schema."""
    remaining = iter(parts)
    first = next(remaining)
    batches = chain.from_iterable(map(_iter_batches, chain([first], remaining)))
    return pa.RecordBatchReader.from_batches(first.clear().to_arrow().schema, batches)


def _iter_batches(part: pl.DataFrame) -> Iterator[pa.RecordBatch]:
    for rows in part.iter_slices(ROWS_PER_BATCH):
        # Copies, since DuckDB keeps its last batch, which would keep the whole part in memory.
        yield from (pa.concat_batches([batch]) for batch in rows.to_arrow().to_batches())


def filter_fit_rows(relation: Relation, fit_id: str) -> Relation:
    """Return one fit's rows, since those of all fits may not fit in memory."""
    return relation.filter(f"fit_id = {quote_literal(fit_id)}")
