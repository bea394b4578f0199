"""Remove comments and respondents' identifiers from what is published of a study."""

import re
from collections.abc import Collection, Iterator

import yaml

from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.readers.metadata import normalize_column_name

WITHHELD = "(withheld)"
# A comment that is alone on its line is matched with the whole line.
COMMENT_PATTERN = re.compile(r"(?<=\n)[ \t]*#[^\n]*\n|[ \t]*#[^\r\n]*")


def redact_plan(plan: Plan, identifier_keys: Collection[str]) -> Plan:
    """Return `plan` without the codes of `identifier_keys` in the conditions of `describes`."""
    replacements = {
        str(condition): f"{condition.name} {WITHHELD}"
        for survey in plan.get_inputs("survey")
        for condition in survey.filters
        if normalize_column_name(condition.name) in identifier_keys
    }
    fits = []
    for fit in plan.fits:
        conditions = dict.fromkeys(replacements.get(text, text) for text in fit.respondents_only)
        fits.append(fit.model_copy(update={"respondents_only": list(conditions)}))
    return plan.model_copy(update={"fits": fits})


def redact_study_text(text: str, identifier_keys: Collection[str]) -> str:
    """Return the YAML `text` without comments, its scheduler, or the codes of `identifier_keys`.

    All other text is preserved exactly. A value with aliases is redacted at its anchor.
    """
    root = yaml.compose(text, yaml.SafeLoader)
    private_nodes = _find_private_nodes(root, identifier_keys) if root else ()
    leaves = (leaf for node in private_nodes for leaf in _get_leaves(node))
    end_indices = {leaf.end_mark.index for leaf in leaves if leaf.end_mark}
    parts = []
    index = 0
    for token in yaml.scan(text, yaml.SafeLoader):
        start, end = token.start_mark.index, token.end_mark.index  # type: ignore[union-attr]
        if start == end:
            continue
        # Only whitespace and comments lie between tokens.
        parts.append(_strip_comments(text, index, start))
        source = text[start:end]
        index = end
        if isinstance(token, yaml.ScalarToken) and end in end_indices:
            source = WITHHELD + source[len(source.rstrip()) :]
        elif isinstance(token, yaml.ScalarToken) and token.style in ("|", ">"):
            header, line_break, body = source.partition("\n")
            source = COMMENT_PATTERN.sub("", header) + line_break + body
        parts.append(source)
    return "".join([*parts, _strip_comments(text, index, len(text))])


def _strip_comments(text: str, start: int, end: int) -> str:
    starts_line = start == 0 or text[start - 1] == "\n"
    # One character of context tells the pattern's lookbehind whether `start` begins a line.
    context = "\n" if starts_line else ":"
    return COMMENT_PATTERN.sub("", context + text[start:end])[1:]


def _find_private_nodes(node: yaml.Node, identifier_keys: Collection[str]) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _find_private_nodes(item, identifier_keys)
        return
    for key, value in _get_items(node):
        named_nodes = (
            child
            for name, child in _get_items(value)
            if normalize_column_name(name) in identifier_keys
        )
        if key == "only":
            yield from named_nodes
        elif key == "variables":
            for recodes in named_nodes:
                yield from (
                    child for name, child in _get_items(recodes) if name in ("levels", "missing")
                )
        elif key == "expectations":
            for expectation in value.value if isinstance(value, yaml.SequenceNode) else ():
                items = dict(_get_items(expectation))
                if (
                    items.keys() >= {"column", "value_set"}
                    and normalize_column_name(items["column"].value) in identifier_keys
                ):
                    yield items["value_set"]
        elif key == "compute":
            yield from (child for name, child in _get_items(value) if name == "scheduler")
        yield from _find_private_nodes(value, identifier_keys)


def _get_items(node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
    """Yield the keys and values of a mapping or a list of mappings, with merge keys expanded."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _get_items(item)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.value == "<<":
                yield from _get_items(value)
            else:
                yield str(key.value), value


def _get_leaves(node: yaml.Node) -> Iterator[yaml.Node]:
    """Yield the scalar values under `node`, but not the keys of its mappings."""
    if isinstance(node, yaml.ScalarNode):
        yield node
        return
    for child in node.value:
        yield from _get_leaves(child[1] if isinstance(node, yaml.MappingNode) else child)
