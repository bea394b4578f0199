"""A JSON Schema of the study file, for editors."""

from typing import Any

from mrp_warehouse.config.schema import Study


def build_study_json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a study file as it is written, before pydantic's validators run."""
    schema = Study.model_json_schema()
    definitions = schema["$defs"]
    # An election may define its questions inline, without names, so `questions` is optional.
    inline_question = {
        key: value for key, value in definitions["Question"].items() if key != "required"
    }
    for role in ("turnout", "preference"):
        definitions["Election"]["properties"][role]["anyOf"].append(inline_question)
    schema["required"].remove("questions")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_widen_string_types(schema),
    }


def _widen_string_types(node: Any) -> Any:
    """Let strings be numbers or booleans too, as an editor parses YAML's `2016` and `yes`."""
    if isinstance(node, list):
        return [_widen_string_types(item) for item in node]
    if not isinstance(node, dict):
        return node
    is_text = node.get("type") == "string" and not {"enum", "const"} & node.keys()
    widened = {key: _widen_string_types(value) for key, value in node.items()}
    return widened | {"type": ["string", "number", "boolean"]} if is_text else widened
