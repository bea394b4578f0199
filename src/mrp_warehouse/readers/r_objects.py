"""Parse R's serialization format into vectors with attributes. No R code is evaluated."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from mrp_warehouse import limits

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
NUMERIC_TYPES = ("LGL", "INT", "REAL")
BLOCK_BYTES = 1 << 24


@dataclass(frozen=True)
class RVector:
    """An atomic vector (`values` is an array) or a list (`values` is a list of `RVector`)."""

    values: Any
    attributes: dict[str, "RVector"] = field(default_factory=dict)

    def get_strings(self, attribute: str) -> list[str]:
        """Return the elements of `attribute` as strings, or an empty list if it is not set."""
        vector = self.attributes.get(attribute)
        return [] if vector is None else [str(value) for value in vector.values]

    def has_class(self, name: str) -> bool:
        """Return whether `name` is one of the S3 classes of this vector."""
        return name in self.get_strings("class")

    def get_items(self) -> list[tuple[str, "RVector"]]:
        """Return the (name, element) pairs of a named list. Names may repeat."""
        if not isinstance(self.values, list):
            return []
        return list(zip(self.get_strings("names"), self.values, strict=False))


def parse_r_object(content: bytes, encoding: str | None = None) -> RVector:
    """Parse an .rds or .RData file. A workspace becomes a named list.

    `encoding` applies to strings that declare none. Functions, environments and other objects that
    are not vectors become empty lists.
    """
    import rdata

    if content.startswith(ZSTD_MAGIC):
        content = _decompress_zstd(content)
    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(content)
        return _convert_node(parsed.object, encoding or parsed.extra.encoding or "utf-8")


def _decompress_zstd(content: bytes) -> bytes:
    """R 4.5 writes zstd, which rdata does not decompress."""
    decompressed = bytearray()
    with pa.CompressedInputStream(pa.BufferReader(content), "zstd") as stream:
        while block := stream.read(BLOCK_BYTES):
            decompressed += block
            limits.check_limit(
                limits.MAX_DECOMPRESSED_BYTES, len(decompressed), "Bytes in an R file"
            )
    return bytes(decompressed)


def _convert_node(node: Any, encoding: str) -> RVector:
    from rdata.conversion import convert_char

    node = node.referenced_object or node
    node_type = node.info.type.name
    values: Any
    if node_type == "LIST":
        elements = dict(_convert_pairlist(node, encoding))
        return RVector([*elements.values()], {"names": RVector(np.array([*elements], object))})
    if node_type in NUMERIC_TYPES:
        values = node.value
    elif node_type == "STR":
        values = np.array(
            [convert_char(string, default_encoding=encoding) for string in node.value], object
        )
    elif node_type == "VEC":
        values = [_convert_node(element, encoding) for element in node.value]
    else:
        return RVector([])
    return RVector(values, dict(_convert_pairlist(node.attributes, encoding)))


def _convert_pairlist(node: Any, encoding: str) -> Iterator[tuple[str, RVector]]:
    from rdata.conversion import convert_char

    while node is not None and node.info.type.name == "LIST":
        head, tail = node.value
        if node.tag is not None:
            symbol = node.tag.referenced_object or node.tag
            name = convert_char(symbol.value, default_encoding=encoding)
            yield str(name), _convert_node(head, encoding)
        node = tail
