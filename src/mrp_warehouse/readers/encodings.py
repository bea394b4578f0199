"""Detect the encoding of delimited text."""

from itertools import islice

import chardet

from mrp_warehouse import limits
from mrp_warehouse.readers.archives import open_decompressed
from mrp_warehouse.readers.metadata import TableMetadata

BLOCK_BYTES = 1 << 16
SAMPLE_BLOCKS = 16


def detect_encoding(metadata: TableMetadata) -> str | None:
    """Return UTF-8, Windows-1252 or UTF-16, or None if the file is valid in none of them."""
    # charset-normalizer reads some short UTF-8 files, such as one with "€50", as Windows-1252.
    return chardet.detect(
        _sample_non_ascii_blocks(metadata),
        max_bytes=SAMPLE_BLOCKS * BLOCK_BYTES,
        include_encodings=("utf-8", "cp1252", "utf-16"),
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]


def _sample_non_ascii_blocks(metadata: TableMetadata) -> bytes:
    """Return the first blocks that are not ASCII, which may be at the end of a large file."""
    with open_decompressed(metadata) as stream:
        blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
        blocks = islice(blocks, limits.MAX_DECOMPRESSED_BYTES // BLOCK_BYTES + 1)
        return b"".join(islice((block for block in blocks if not block.isascii()), SAMPLE_BLOCKS))
