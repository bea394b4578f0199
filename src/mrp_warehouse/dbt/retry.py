"""Make `dbt retry` read the study and its files again.

`dbt retry` runs the nodes that `run_results.json` lists as failed or skipped. The study and its
files are not nodes, so after they are corrected a retry would test the tables that were made from
the old ones. When a node of this package fails or is skipped, the package's other nodes and their
descendants are therefore recorded as skipped.
"""

import json
from pathlib import Path
from typing import Any

from dbt_common.events.base_types import EventMsg
from dbt_common.events.event_manager_client import get_event_manager

from mrp_warehouse.utils.files import write_atomically

PACKAGE = "mrp_warehouse"
INVALIDATED = "Ran, but runs again on `dbt retry` because the study or its files may change."


def register_retry_callback() -> None:
    """Amend `run_results.json` when the current dbt invocation writes it."""
    callbacks = get_event_manager().callbacks
    if _amend_run_results not in callbacks:
        get_event_manager().add_callback(_amend_run_results)


def invalidate_results(results: list[dict[str, Any]], child_map: dict[str, list[str]]) -> None:
    """If a node of this package is to be retried, mark all that depend on the study as skipped."""
    package_results = [result for result in results if result["unique_id"].split(".")[1] == PACKAGE]
    if not any(result["status"] in ("error", "fail", "skipped") for result in package_results):
        return
    stale_ids: set[str] = set()
    pending_ids = [result["unique_id"] for result in package_results]
    while pending_ids:
        unique_id = pending_ids.pop()
        if unique_id not in stale_ids:
            stale_ids.add(unique_id)
            pending_ids += child_map.get(unique_id, [])
    for result in results:
        if result["unique_id"] in stale_ids and result["status"] in ("success", "pass", "warn"):
            result.update(status="skipped", message=INVALIDATED)


def _amend_run_results(event: EventMsg) -> None:
    data: Any = event.data
    if event.info.name != "ArtifactWritten" or data.artifact_type != "RunExecutionResult":
        return
    path = Path(data.artifact_path)
    artifact = json.loads(path.read_bytes())
    child_map = json.loads(path.with_name("manifest.json").read_bytes())["child_map"]
    invalidate_results(artifact["results"], child_map)
    with write_atomically(path) as temporary:
        temporary.write_text(json.dumps(artifact), encoding="utf-8")
