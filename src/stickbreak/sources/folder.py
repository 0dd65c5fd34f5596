"""A folder in which each text file is one document."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from stickbreak.errors import InputError
from stickbreak.sources.decoding import Decoded, read_text, unreadable
from stickbreak.sources.formats import format_suffix

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")


def read_folder(folder: Path, encoding: str | None) -> dict[str, Decoded]:
    """Return the text files at any depth, by relative path and in order of it."""
    paths = {path.relative_to(folder).as_posix(): path for path in _text_files(folder)}
    if not paths:
        raise InputError(
            f"{folder} holds no text files ({', '.join(TEXT_SUFFIXES)} or no extension); "
            "to read a table, name its file."
        )
    return {_printable(name): read_text(paths[name], encoding) for name in sorted(paths)}


def _text_files(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder, onerror=_refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            path = Path(parent, name)
            suffix = format_suffix(path)
            is_text = suffix in ("", *TEXT_SUFFIXES) or suffix[1:].isdigit()  # as in "mail.17"
            if is_text and not name.startswith(".") and path.is_file():
                yield path


def _refuse(error: OSError) -> NoReturn:
    raise unreadable(Path(error.filename), error) from None


def _printable(name: str) -> str:
    """Escape any bytes in a file's name that are not UTF-8, so that it can be written out."""
    return os.fsencode(name).decode(errors="backslashreplace")
