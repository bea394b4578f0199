"""The dbt integration: the runner, utilities for the Python models, and the on-run-end hook."""

import os

# By default polars and Arrow each keep the memory of their largest step, which adds up.
os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
