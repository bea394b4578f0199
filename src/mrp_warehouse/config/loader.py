"""Load a study file, and report validation errors by the file's own keys and names."""

import re
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from mrp_warehouse import limits
from mrp_warehouse.config.file_options import apply_file_options
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import (
    InputError,
    format_other_locations,
    format_suggestion,
    group_by_message,
)

Schema = TypeVar("Schema", bound=BaseModel)
MAX_INPUT_LENGTH = 60


class _TextLoader(yaml.SafeLoader):
    """Loads scalars as strings for pydantic to convert, which preserves `no`, `01` and `1.10`."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """Construct a mapping, and raise InputError for a duplicate key."""
        seen_keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen_keys:
                raise InputError(f"line {key.start_mark.line + 1}: '{key.value}' is given twice")
            seen_keys.add(str(key.value))
        return super().construct_mapping(node, deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Resolve `<<` merges, keeping only the last value of each key."""
        super().flatten_mapping(node)
        node.value = list({str(key.value): (key, value) for key, value in node.value}.values())


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), [*"~n", ""])
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


def load_study(path: Path) -> Study:
    """Return the validated study at `path`, with the options under `files` applied."""
    return apply_file_options(load_yaml(path, Study))


def load_yaml(path: Path, schema: type[Schema]) -> Schema:
    """Return the YAML file at `path` as a `schema`, or raise InputError with every problem."""
    try:
        limits.check_limit(limits.MAX_STUDY_BYTES, path.stat().st_size, "Bytes")
        content = path.read_bytes()
        _check_document_limits(content)
        document = yaml.load(content, _TextLoader)
    except OSError as error:
        raise InputError(f"The study file {path} can't be read: {error.strerror}.") from None
    except (yaml.YAMLError, InputError) as error:
        raise InputError(f"{path}: {error}".replace('in "<byte string>", ', "at ")) from None
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        issues = (_describe_error(details, document, schema) for details in error.errors())
        lines = (
            ": ".join(filter(None, [str(path), location, message]))
            + format_other_locations(other_locations)
            for message, (location, *other_locations) in group_by_message(issues).items()
        )
        raise InputError("\n".join(lines)) from None


def _check_document_limits(content: bytes) -> None:
    """Check the limits on depth and value count, with aliases counted but not expanded."""
    sizes_by_anchor: dict[str, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    value_count = 0
    for event in yaml.parse(content, _TextLoader):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in [anchor for anchor, _ in open_collections]:
                raise InputError(f"the alias '{event.anchor}' contains itself")
            value_count += sizes_by_anchor.get(str(event.anchor), 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_count = open_collections.pop()
            sizes_by_anchor[str(anchor)] = value_count - start_count
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event.anchor, value_count))
            value_count += 1
        limits.check_limit(limits.MAX_STUDY_DEPTH, len(open_collections), "Levels of nesting")
        limits.check_limit(limits.MAX_STUDY_VALUES, value_count, "Values, with aliases expanded")


def _describe_error(details: Any, document: Any, schema: type[BaseModel]) -> tuple[str, str]:
    """Return the location and the message for one pydantic error."""
    location = details["loc"]
    if details["type"] == "extra_forbidden":
        key = location[-1]
        valid_keys = _get_valid_keys(schema, location[:-1])
        hint = (
            format_suggestion(str(key), valid_keys)
            or f" The keys here are {', '.join(valid_keys)}."
        )
        message = f"unknown key '{key}'.{hint}"
        location = location[:-1]
    elif details["type"] == "missing":
        message = f"the key '{location[-1]}' is missing."
        location = location[:-1]
    elif details["type"] == "value_error":
        message = str(details["ctx"]["error"])
    elif details["type"] == "model_type":
        message = (
            f"expected keys and values, and found {str(details['input'])[:MAX_INPUT_LENGTH]!r}."
        )
    else:
        message = f"{details['msg']}, but it is {str(details['input'])[:MAX_INPUT_LENGTH]!r}."
    return _format_location(document, location), message


def _format_location(document: Any, location: tuple[Any, ...]) -> str:
    """Format a pydantic error `location`, with list items' names instead of their indices."""
    segments = []
    for segment in location:
        if isinstance(document, list) and isinstance(segment, int):
            document = document[segment]
            name = document.get("name") if isinstance(document, dict) else None
            segments.append(str(name or segment + 1))
        elif isinstance(document, dict) and segment in document:
            document = document[segment]
            segments.append(str(segment))
    return " > ".join(segments)


def _get_valid_keys(schema: type[BaseModel], location: tuple[Any, ...]) -> list[str]:
    """Return the field names of the model at `location` in `schema`."""
    for segment in location:
        if segment in schema.model_fields:
            schema = _find_model_type(schema.model_fields[segment].annotation) or schema
    return list(schema.model_fields)


def _find_model_type(annotation: Any) -> type[BaseModel] | None:
    """Return the first pydantic model in a type annotation, or None."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_find_model_type, get_args(annotation))), None)
