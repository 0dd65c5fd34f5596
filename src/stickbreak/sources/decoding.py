"""From the bytes of a file to its text."""

from dataclasses import dataclass
from pathlib import Path

import chardet

from stickbreak.errors import InputError
from stickbreak.sources.archives import File, read_file


@dataclass(frozen=True)
class Decoded:
    text: str  # every line end is "\n"
    encoding: str


def read_text(path: Path, encoding: str | None) -> Decoded:
    return decode(read_file(path), encoding)


def decode(file: File, encoding: str | None) -> Decoded:
    """Return a file's text, in the given encoding or else the detected one."""
    data = file.data
    if not data:
        return Decoded("", "ascii")
    encoding = (
        encoding or chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    )
    if encoding is None:
        raise InputError(f"{file} does not look like text; if it is, name its --encoding.")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding called {encoding!r}; try --encoding utf-8 or windows-1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line} of {file} is not valid {encoding}; name the right one with --encoding."
        ) from None
    is_ascii = text.isascii() and len(text) == len(data)
    return Decoded(_tidy(text), "ascii" if is_ascii else encoding.lower())


def _tidy(text: str) -> str:
    """Drop the byte-order mark and the DOS end-of-file mark, and make all line ends alike."""
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    # "\r\r\n" is what a Windows program writes when it translates "\r\n" a second time.
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    return text
