"""The supported file formats, and the errors for files that can't be read."""

from collections.abc import Iterator
from contextlib import contextmanager

from mrp_warehouse.errors import InputError, MrpError
from mrp_warehouse.readers.archives import get_extension
from mrp_warehouse.readers.metadata import ENCODING_ADVICE, TableMetadata

ARROW_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".feather": "ipc", ".arrow": "ipc"}
READSTAT_FUNCTIONS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
R_EXTENSIONS = (".rds", ".rda", ".rdata")
WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A file with an unknown extension is read as delimited text. These would be misread as such.
UNSUPPORTED_TEXT_EXTENSIONS = (
    ".pdf",
    ".html",
    ".htm",
    ".xml",
    ".rtf",
    ".por",
    ".jsonl",
    ".ndjson",
    ".geojson",
)
DEFAULT_ENCODING = "utf-8"
MAX_DETAIL_LENGTH = 160
CONTEXT_BYTES = 20


def build_format_error(metadata: TableMetadata) -> InputError:
    """Return the error for a file in an unsupported format."""
    return InputError(
        f"{metadata.path} is in a format that isn't read, or has another format's extension. "
        "Save it as CSV, Parquet, Feather, a workbook, or a Stata, SPSS, SAS or R file. If it is "
        "UTF-16 text with no byte-order mark, set `encoding: utf-16-le`."
    )


def build_encoding_error(metadata: TableMetadata, column: str | None, value: bytes) -> InputError:
    """Return the error for `value`, which is invalid in the encoding that the file is read in."""
    location = f"{metadata.path}, column '{column}'" if column else metadata.path
    text = value[:MAX_DETAIL_LENGTH].decode("ascii", "backslashreplace")
    return InputError(
        f"{location}: '{text}' is not valid {metadata.encoding or DEFAULT_ENCODING}. "
        f"{ENCODING_ADVICE}"
    )


@contextmanager
def translate_read_errors(metadata: TableMetadata) -> Iterator[None]:
    """Convert a reader library's exception in the block to an InputError that names the file."""
    try:
        yield
    except (MrpError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        context = error.object[max(error.start - CONTEXT_BYTES, 0) : error.end + CONTEXT_BYTES]
        raise build_encoding_error(metadata, None, context) from None
    except Exception as error:  # Each format's library raises different exceptions.
        message = f"{metadata.path} can't be read."
        if not metadata.relation:
            message += " It is damaged, or not what its extension says."
        # Some libraries quote the bytes at which parsing failed.
        detail = str(error).partition("\n")[0]
        if detail and detail.isascii() and detail.isprintable() and "\\x" not in detail:
            message += f" ({detail[:MAX_DETAIL_LENGTH]})"
        if get_extension(metadata) in READSTAT_FUNCTIONS:
            message += f" It may also declare the wrong encoding. {ENCODING_ADVICE}"
        raise InputError(message) from None
