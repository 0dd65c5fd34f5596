"""From a file on disk to its text."""

import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path

import chardet

from stickbreak.errors import InputError

# Text packs about four to one. A gzip file is refused only when it is past both limits.
MAX_UNPACKED_RATIO = 100
MAX_UNPACKED_BYTES = 256 << 20

_GZIP_MAGIC = b"\x1f\x8b"


@dataclass(frozen=True)
class Decoded:
    text: str  # every line end is "\n"
    encoding: str


def read_text(path: Path, encoding: str | None) -> Decoded:
    """Read a file as text, in the given encoding or else the detected one."""
    data = read_bytes(path)
    if not data:
        return Decoded("", "ascii")
    encoding = (
        encoding or chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    )
    if encoding is None:
        raise InputError(f"{path} does not look like text; if it is, name its --encoding.")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding called {encoding!r}; try --encoding utf-8 or windows-1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line} of {path} is not valid {encoding}; name the right one with --encoding."
        ) from None
    is_ascii = text.isascii() and len(text) == len(data)
    return Decoded(_tidy(text), "ascii" if is_ascii else encoding.lower())


def read_bytes(path: Path) -> bytes:
    """Read a file, and unpack it if it is gzipped, whatever its name."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    return _unpack(data, path) if data.startswith(_GZIP_MAGIC) else data


def unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file or folder called {path}; check the path.")
    return InputError(f"Cannot read {path} ({error.strerror}); check the path and its permissions.")


def _unpack(packed: bytes, path: Path) -> bytes:
    limit = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * len(packed))
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            while unpacked.tell() <= limit and (block := stream.read(1 << 20)):
                unpacked.write(block)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or incomplete gzip file; copy it again.") from None
    if unpacked.tell() > limit:
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit; "
            "if you trust it, unpack it first."
        )
    return unpacked.getvalue()


def _tidy(text: str) -> str:
    """Drop the byte-order mark and the DOS end-of-file mark, and make all line ends alike."""
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    # "\r\r\n" is what a Windows program writes when it translates "\r\n" a second time.
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    return text
