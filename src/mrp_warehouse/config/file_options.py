"""Apply the read options under a study's `files` key to every reference to each file."""

from collections.abc import Callable, Iterator
from os.path import normpath
from typing import Any

from pydantic import BaseModel

from mrp_warehouse.config.files import ReadOptions, Source, TableReference
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_suggestion, format_values


def apply_file_options(study: Study) -> Study:
    """Return `study` with the options under `files` merged into each reference to a file.

    A reference's keys override those under `files`, and `only` is merged column by column. An
    `encoding` on one reference is the default for all references to that file.
    """
    references = [
        node for node in _iterate_nodes(study) if isinstance(node, TableReference) and node.location
    ]
    paths = {_normalize_location(reference) for reference in references}
    options_by_path = {normpath(path): options for path, options in study.files.items()}
    if unused_paths := sorted(options_by_path.keys() - paths):
        raise InputError(
            f"`files` describes {format_values(unused_paths)}, which the study doesn't read."
            + format_suggestion(unused_paths[0], paths)
        )
    encodings = {
        _normalize_location(reference): reference.encoding
        for reference in references
        if isinstance(reference, Source) and reference.encoding
    }

    def merge_options(reference: TableReference) -> TableReference:
        path = _normalize_location(reference)
        defaults: dict[str, Any] = {"encoding": encodings.get(path)}
        defaults |= {key: value for key, value in options_by_path.get(path, ReadOptions()) if value}
        merged = {}
        for key, default in defaults.items():
            if default and key in type(reference).model_fields:
                value = getattr(reference, key)
                merged[key] = default | value if isinstance(value, dict) else value or default
        return reference.model_copy(update=merged)

    return _map_references(study, merge_options) if options_by_path or encodings else study


def _normalize_location(reference: TableReference) -> str:
    return normpath(reference.location or "")


def _iterate_nodes(node: Any) -> Iterator[Any]:
    """Yield `node` and all its descendants in models, lists and dicts."""
    yield node
    children = vars(node) if isinstance(node, BaseModel) else node
    if isinstance(children, list | dict):
        for child in children.values() if isinstance(children, dict) else children:
            yield from _iterate_nodes(child)


def _map_references(node: Any, transform: Callable[[TableReference], TableReference]) -> Any:
    """Return a copy of `node` with `transform` applied to every reference to a file or table."""
    if isinstance(node, list):
        return [_map_references(child, transform) for child in node]
    if isinstance(node, dict):
        return {key: _map_references(child, transform) for key, child in node.items()}
    if not isinstance(node, BaseModel):
        return node
    updates = {key: _map_references(getattr(node, key), transform) for key in node.model_fields_set}
    copy = node.model_copy(update=updates)
    return transform(copy) if isinstance(copy, TableReference) else copy
