"""Write the reference pages from the study's schema and the marts' YAML, and SQL's copy of the
rules in `normalization.py`."""

import re
from pathlib import Path
from typing import Any

import yaml

from mrp_warehouse.config.schema import Study
from mrp_warehouse.utils import normalization

DOCS = Path(__file__).parent
MARTS = DOCS.parent / "models" / "marts"
NOTICE = "<!-- Written by docs/make_reference.py. -->"
PLAIN = {"string": "text", "boolean": "true or false", "integer": "whole number"}


def spelled(node: dict[str, Any]) -> str:
    if "$ref" in node:
        name = node["$ref"].rsplit("/", 1)[1]
        return f"[{name}](#{name.lower()})"
    if "enum" in node or "const" in node:
        return " or ".join(f"`{value}`" for value in node.get("enum") or [node["const"]])
    if options := node.get("anyOf") or node.get("oneOf"):
        # One item may stand for a list of one, so only the list is shown.
        lists = [option for option in options if option.get("type") == "array"]
        shown = lists or [option for option in options if option.get("type") != "null"]
        return " or ".join(dict.fromkeys(map(spelled, shown)))
    if node["type"] == "array":
        return f"list of {spelled(node.get('items') or node['prefixItems'][0])}"
    if node["type"] == "object":
        values = node.get("additionalProperties") or next(iter(node["patternProperties"].values()))
        return f"names to {spelled(values)}"
    return PLAIN.get(node["type"], node["type"])


def study_reference() -> str:
    schema = Study.model_json_schema()
    lines = [NOTICE, "# Study keys", "", "[study.md](study.md) shows these keys in use."]
    lines += ["A single item may stand for a list of one, except in the lists of named parts."]
    for name, part in {"Study": schema, **schema["$defs"]}.items():
        lines += ["", f"## {name}", ""]
        lines += [part["description"], ""] if "description" in part else []
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, node in part["properties"].items():
            default = node.get("default")
            shown = f"`{str(default).lower()}`" if isinstance(default, str | int | float) else ""
            shown = "required" if key in part.get("required", []) else shown
            meaning = " ".join(node["description"].split())
            lines.append(f"| `{key}` | {spelled(node)} | {shown} | {meaning} |")
    return "\n".join(lines) + "\n"


def tables_reference() -> str:
    blocks = (MARTS / "_columns.md").read_text()
    shared = dict(re.findall(r"{% docs (\w+) %}\n(.*?)\n{% enddocs %}", blocks))
    lines = [NOTICE, "# Published tables", ""]
    lines += ["Every table also has `is_simulated`. Those that a study doesn't use are empty."]
    for group in ("opinion", "scales", "elections", "validation", "provenance"):
        for mart in yaml.safe_load((MARTS / f"_{group}.yml").read_text())["models"]:
            lines += ["", f"## {mart['name']}", "", mart["description"], ""]
            lines += ["| Column | Type | Meaning |", "|---|---|---|"]
            for column in (each for each in mart["columns"] if each["name"] != "is_simulated"):
                text = re.sub(
                    r"{{ doc\((?:'\w+', )?'(\w+)'\) }}",
                    lambda m: shared[m[1]],
                    column["description"],
                )
                lines.append(f"| `{column['name']}` | {column['data_type']} | {text} |")
    return "\n".join(lines) + "\n"


def spelling_macros() -> str:
    spaced = (
        f"regexp_replace(nfc_normalize({{{{ text }}}}), "
        f"'{normalization.WHITESPACE_PATTERN}', ' ', 'g')"
    )
    macros = {
        "match_key": rf"regexp_replace(lower(trim({spaced}, ' ')), "
        rf"'{normalization.REDUNDANT_TEXT_PATTERN}', '\1\2\3')",
        "is_missing_mark": "lower({{ text }}) in ('"
        + "', '".join(normalization.MISSING_MARKERS)
        + "')",
        "is_total_mark": "lower({{ text }}) in ('"
        + "', '".join(normalization.TOTAL_MARKERS)
        + "')",
    }
    return (
        "{# Written by docs/make_reference.py from normalization.py, which explains it. #}\n"
        + "".join(
            f"\n{{% macro {name}(text) -%}}\n    {sql}\n{{%- endmacro %}}\n"
            for name, sql in macros.items()
        )
    )


PAGES = {
    "study-keys.md": study_reference,
    "tables.md": tables_reference,
    "../macros/spelling.sql": spelling_macros,
}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
