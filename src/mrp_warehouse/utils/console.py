"""Log progress and results to standard error, so that they never mix with a query's output."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from mrp_warehouse.errors import escape_control_characters

Item = TypeVar("Item")
PROGRESS_INTERVAL_SECONDS = 3


def log_info(message: str) -> None:
    """Print `message` to standard error, with control characters escaped."""
    print(escape_control_characters(message), file=sys.stderr, flush=True)


def log_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield `items`, and log `<label>: <count> of <total>` periodically and after the last one."""
    last_log_time = monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if count == total or monotonic() - last_log_time > PROGRESS_INTERVAL_SECONDS:
            log_info(f"  {label}: {count:,} of {total:,}")
            last_log_time = monotonic()


@contextmanager
def forward_logs(logger_name: str, prefix: str) -> Iterator[None]:
    """Print the INFO and higher records of `logger_name` during the block, after `prefix`."""
    logger = logging.getLogger(logger_name)
    handler = logging.StreamHandler()
    handler.setFormatter(
        logging.Formatter("  %(prefix)s: %(message)s", defaults={"prefix": prefix})
    )
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
