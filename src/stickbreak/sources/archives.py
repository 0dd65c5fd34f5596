"""Files as bytes, and the limit on what a packed one may unpack to."""

import errno
import gzip
import io
import mmap
import os
import shutil
import stat
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Self, TypeAlias, TypeVar

from stickbreak.errors import InputError
from stickbreak.memory import Spool, number_in_budget
from stickbreak.parallel.processes import spread, useful_helpers
from stickbreak.storage import MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO

AnyPath: TypeAlias = str | os.PathLike[str]
_Result = TypeVar("_Result")

ZIP_MAGIC = b"PK\x03\x04"
PIPE = "standard input"

_GZIP_MAGIC, _USUAL_PACKING = b"\x1f\x8b", 4
_COPIES = 5  # Of a file that a helper reads: its bytes, its text and its table, on either side.


@dataclass(frozen=True)
class File:
    name: str  # as the user would recognise it
    data: bytes | mmap.mmap  # A large one is mapped.

    def __str__(self) -> str:
        return self.name


Files: TypeAlias = dict[str, Callable[[], File]]  # By name. Each is read only in its turn.


@dataclass(frozen=True)
class StoredFile:
    """One of `Files` that a helper can read for itself, if it sees the very same file."""

    path: Path
    located: Path  # For one that works in another folder.
    stamp: tuple[int, int] | None  # Its size and time; None for a pipe, or what cannot be seen.

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, path.absolute(), _stamp(path))

    @property
    def likely_size(self) -> int:
        """Once it is unpacked."""
        size = self.stamp[0] if self.stamp else 0
        return size * (_USUAL_PACKING if self.path.suffix.lower() == ".gz" else 1)

    def __call__(self) -> File:
        return read_file(self.path)

    def read_unchanged(self) -> File:
        if _stamp(self.located) != self.stamp:
            raise InputError(f"{self.path} changed while it was being read; try again.")
        return replace(read_file(self.located), name=str(self.path))


def read_each(
    function: Callable[[File], _Result], reads: Sequence[Callable[[], File]], effort: int = 1
) -> Iterator[_Result]:
    """Helpers take the files if there is enough to do. `effort` a byte is 1 for plain text."""
    stored = [read for read in reads if isinstance(read, StoredFile) and read.stamp]
    size = sum(read.stamp[0] for read in stored if read.stamp)
    if len(stored) == len(reads) > 1 and useful_helpers(effort * size):
        largest = max(read.likely_size for read in stored)  # A helper has it all in memory.
        return spread(partial(_on_stored, function), stored, number_in_budget(_COPIES * largest))
    return (function(read()) for read in reads)


def _on_stored(function: Callable[[File], _Result], stored: StoredFile) -> _Result:
    return function(stored.read_unchanged())


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        if stat.S_ISREG((status := path.stat()).st_mode):
            return status.st_size, status.st_mtime_ns
    return None


def as_path(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on "~name.csv"


def read_file(path: Path) -> File:
    """Read a file, and unpack it if it is gzipped, whatever its name."""
    try:
        with path.open("rb") as stream:
            return _unpacked(str(path), stream)
    except OSError as error:
        if error.errno == errno.ENOSPC:  # No fault of the file's.
            raise
        raise unreadable(path, error) from None


def read_standard_input() -> File:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input; pipe a file in, or name it.")
    return _unpacked(PIPE, sys.stdin.buffer)


def _unpacked(name: str, stream: IO[bytes]) -> File:
    spool = Spool()
    shutil.copyfileobj(stream, spool)
    return gunzip(File(name, spool.to_buffer()))


def unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file or folder called {path}; check the path.")
    return InputError(f"Cannot read {path} ({error.strerror}); check the path and its permissions.")


def format_suffix(name: str) -> str:
    """Return the suffix that names the format: ".csv" for both a.csv and A.CSV.gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def gunzip(file: File) -> File:
    if file.data[:2] != _GZIP_MAGIC:
        return file
    unpacked, packed = Spool(), io.BytesIO(file.data) if isinstance(file.data, bytes) else file.data
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as stream:
            while block := stream.read(1 << 20):
                unpacked.write(block)
                check_unpacked_size(file, unpacked.size)
    except InputError:
        raise
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{file} is a damaged or incomplete gzip file; copy it again.") from None
    return File(file.name, unpacked.to_buffer())


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """Open a zip whose stated sizes are within the limit."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            check_unpacked_size(file, sum(member.file_size for member in archive.infolist()))
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise InputError(
            f"{file} is damaged, incomplete or locked with a password; save or copy it again."
        ) from None


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the stated size, which `zipfile` can promise only for these methods."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{member.filename} is zipped in an unusual way; unpack the zip first.")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def check_unpacked_size(packed: File, n_bytes: int) -> None:
    if n_bytes > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * len(packed.data)):
        raise InputError(
            f"{packed} unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit; "
            "if you trust it, unpack it first or save it as CSV."
        )
