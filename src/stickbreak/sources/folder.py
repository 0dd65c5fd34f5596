"""The files of a folder or a zip that are worth reading: its texts, or else its tables."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NoReturn

from stickbreak import ownership
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import (
    File,
    check_unpacked_size,
    format_suffix,
    gunzip,
    open_zip,
    read_file,
    read_member,
    unreadable,
)
from stickbreak.sources.decoding import decode
from stickbreak.sources.formats import SUFFIXES
from stickbreak.sources.table import Table, joint_encoding

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".html", ".htm")

_UNREAD_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".pptx")
_NOTES = ("readme", "license", "licence")


def read_folder(folder: Path) -> dict[str, File]:
    """Return files at any depth, by relative path and in order of it."""
    paths = {printable(path.relative_to(folder).as_posix()): path for path in _walk(folder)}
    return {name: read_file(paths[name]) for name in _choose(paths, str(folder))}


def read_zip(file: File) -> dict[str, File]:
    """Like `read_folder`. A folder that holds everything is left out of the paths."""
    with open_zip(file) as archive:
        members = {
            member.filename.replace("\\", "/"): member
            for member in archive.infolist()
            if not member.filename.endswith(("/", "\\"))
        }
        names = _choose(members, file.name)
        top = names[0].partition("/")[0] + "/"
        top *= all(name.startswith(top) for name in names)
        files, n_bytes = {}, 0
        for name in names:
            member = gunzip(File(f"{file}/{name}", read_member(archive, members[name])))
            n_bytes += len(member.data)
            check_unpacked_size(file, n_bytes)  # the members may be packed themselves
            files[name.removeprefix(top)] = member
    return files


def is_text(name: str) -> bool:
    suffix = format_suffix(name)
    return suffix in ("", *TEXT_SUFFIXES) or suffix[1:].isdigit()  # as in "mail.17"


def table_of_texts(files: dict[str, File], encoding: str | None) -> Table:
    """Make each file a document, with its folder as a column if that tells any apart."""
    texts = [decode(file, encoding) for file in files.values()]
    folders = [name.rpartition("/")[0] for name in files]
    return Table.of_texts(
        [decoded.text for decoded in texts],
        joint_encoding(decoded.encoding for decoded in texts),
        id=list(files),
        **({"folder": folders} if len(set(folders)) > 1 else {}),
    )


def printable(name: str) -> str:
    """Escape any bytes in a file's name that are not UTF-8, so that it can be written out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _choose(names: Collection[str], where: str) -> list[str]:
    names = sorted(name for name in names if not _is_hidden(PurePosixPath(name).parts))
    texts = [name for name in names if is_text(name)]
    tables = [name for name in names if format_suffix(name) in SUFFIXES]
    if tables and all(PurePosixPath(name).name.lower().startswith(_NOTES) for name in texts):
        return tables
    if not texts:
        raise InputError(
            f"{where} holds no text files ({', '.join(TEXT_SUFFIXES)} or no extension) and no "
            "tables; save the documents as plain text."
        )
    if unread := [name for name in names if format_suffix(name) in _UNREAD_DOCUMENTS] + tables:
        warnings.warn(
            f"Only the text files in {where} were read, and not {unread[0]}"
            + f" or {len(unread) - 1:,} more" * (len(unread) > 1)
            + "; save other documents as plain text, and name a table on its own.",
            StickbreakWarning,
            stacklevel=2,
        )
    return texts


def _is_hidden(parts: Iterable[str]) -> bool:
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder, onerror=_refuse):
        subfolders[:] = [name for name in subfolders if not _is_hidden([name])]
        own = ownership.own_files(Path(parent))  # The results of an earlier run are no input.
        for path in (Path(parent, name) for name in names):
            if path.is_file() and (path.name not in own or ownership.is_edited(path, own)):
                yield path


def _refuse(error: OSError) -> NoReturn:
    raise unreadable(Path(error.filename), error) from None
