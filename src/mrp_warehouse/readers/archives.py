"""Open compressed files and the members of zip archives."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.readers.metadata import TableMetadata

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Documentation files that vendors and data.census.gov include in an archive.
DOCUMENTATION_PATTERN = re.compile(
    r"(?i)read.?me|licen[cs]e|-metadata\.|-table-notes\.|\.(pdf|docx?|html?|md)$"
)
BLOCK_BYTES = 1 << 24


def split_archive_path(path: Path) -> tuple[Path, str | None]:
    """Split `data.zip/2020/poll.sav` into the archive and its member, or return (path, None)."""
    archive = next((parent for parent in path.parents if is_archive(parent)), None)
    return (archive, path.relative_to(archive).as_posix()) if archive else (path, None)


def is_archive(path: Path) -> bool:
    """Return whether `path` is an existing file with the extension `.zip`."""
    return path.suffix.lower() == ".zip" and path.is_file()


def list_members(path: Path) -> list[str]:
    """Return the member names of the archive at `path`, without directories and hidden files."""
    with zipfile.ZipFile(path) as archive:
        files = (
            member_info.filename for member_info in archive.infolist() if not member_info.is_dir()
        )
        return [name for name in files if not PurePosixPath(name).name.startswith(".")]


def resolve_member(metadata: TableMetadata) -> TableMetadata:
    """Return `metadata` with `member` resolved, if its path is an archive.

    The member is the one that the path or `sheet` names, or else the archive's only data file.
    """
    if not is_archive(metadata.path):
        return metadata
    names = list_members(metadata.path)
    requested_name = metadata.member or metadata.sheet
    matches = [name for name in names if name == requested_name]
    if not matches:
        matches = [name for name in names if PurePosixPath(name).name == requested_name]
    if metadata.member and not matches:
        hint = format_suggestion(metadata.member, names) or f" It holds {format_values(names)}."
        raise InputError(f"{metadata.path} has no file '{metadata.member}'.{hint}")
    candidates = (
        matches or [name for name in names if not DOCUMENTATION_PATTERN.search(name)] or names
    )
    if not candidates:
        raise InputError(f"{metadata.path} is empty.")
    if len(candidates) > 1:
        raise InputError(
            f"{metadata.path} holds {format_values(candidates)}. Name one in the path, as in "
            f"{metadata.path.name}/{candidates[0]}."
        )
    sheet = None if matches and not metadata.member else metadata.sheet
    return metadata.model_copy(update={"member": candidates[0], "sheet": sheet})


def get_extension(metadata: TableMetadata) -> str:
    """Return the lowercase extension of the data file, ignoring any archive or compression."""
    name = PurePosixPath(metadata.name.lower())
    return PurePosixPath(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


@contextmanager
def open_decompressed(metadata: TableMetadata) -> Iterator[IO[bytes]]:
    """Yield a binary stream of the file's contents, extracted and decompressed."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(metadata.path.open("rb"))
        if metadata.member:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            _check_decompressed_size(metadata, archive.getinfo(metadata.member).file_size)
            stream = stack.enter_context(archive.open(metadata.member))
        if decompress := COMPRESSIONS.get(PurePosixPath(metadata.name.lower()).suffix):
            stream = stack.enter_context(decompress(stream))
        yield stream


@contextmanager
def open_local_file(metadata: TableMetadata) -> Iterator[Path]:
    """Yield the path of the file, or of a temporary decompressed copy, for libraries that need one.

    A shapefile's sidecar files are extracted to the same directory.
    """
    extension = get_extension(metadata)
    if extension == metadata.path.suffix.lower():
        yield metadata.path
        return
    stem = metadata.name.rpartition(".")[0]
    member_names = list_members(metadata.path) if metadata.member and extension == ".shp" else []
    sidecar_names = [
        name for name in member_names if name.rpartition(".")[0] == stem and name != metadata.member
    ]
    sidecars = [metadata.model_copy(update={"member": name}) for name in sidecar_names]
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        for file_metadata in [metadata, *sidecars]:
            copy_path = Path(directory, "data" + get_extension(file_metadata))
            with open_decompressed(file_metadata) as stream, copy_path.open("wb") as file:
                while file.write(stream.read(BLOCK_BYTES)):
                    _check_decompressed_size(metadata, file.tell())
        yield Path(directory, "data" + extension)


def _check_decompressed_size(metadata: TableMetadata, size: int) -> None:
    limits.check_limit(limits.MAX_DECOMPRESSED_BYTES, size, f"Bytes in {metadata.path}, unpacked")
