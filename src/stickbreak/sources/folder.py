"""The files of a folder or a zip that are worth reading: its documents, or else its tables."""

import os
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NoReturn

from stickbreak import ownership
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import partitions
from stickbreak.sources.archives import (
    File,
    Files,
    StoredFile,
    check_unpacked_size,
    format_suffix,
    gunzip,
    open_zip,
    read_member,
    unreadable,
)
from stickbreak.sources.formats import SUFFIXES
from stickbreak.sources.readers.whole_files import INSTALL_EXTRA, can_open, is_word_or_pdf

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".html", ".htm")

_UNREAD_DOCUMENTS = (".doc", ".odt", ".rtf", ".epub", ".pptx")
_NOTES = ("readme", "license", "licence")
_UTF8_NAME = 0x800  # The flag of a zip's member.


def read_folder(folder: Path) -> Files:
    """Return files at any depth, by relative path and in order of it."""
    paths = {printable(path.relative_to(folder).as_posix()): path for path in _walk(folder)}
    return {name: StoredFile.at(paths[name]) for name in _choose(paths, str(folder))}


def read_zip(file: File) -> Files:
    """Like `read_folder`. A folder that holds everything is left out of the paths."""
    with open_zip(file) as archive:
        members = {
            _name_of(member).replace("\\", "/"): member
            for member in archive.infolist()
            if not member.filename.endswith(("/", "\\"))
        }
        names = _choose(members, file.name)
        top = names[0].partition("/")[0] + "/"
        top *= all(name.startswith(top) for name in names)
        files: Files = {}
        n_bytes = 0
        for name in names:
            member = gunzip(File(f"{file}/{name}", read_member(archive, members[name])))
            n_bytes += len(member.data)
            check_unpacked_size(file, n_bytes)  # the members may be packed themselves
            files[name.removeprefix(top)] = partial(File, member.name, member.data)
    return files


def is_document(name: str) -> bool:
    return _is_text(name) or is_word_or_pdf(name)


def is_note(name: str) -> bool:
    return PurePosixPath(name).name.lower().startswith(_NOTES)


def printable(name: str) -> str:
    """Escape any bytes in a file's name that are not UTF-8, so that it can be written out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_text(name: str) -> bool:
    suffix = format_suffix(name)
    is_plain = suffix in ("", *TEXT_SUFFIXES) or suffix[1:].isdigit()  # as in "mail.17"
    return is_plain and not partitions.is_part(name)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without the flag that says so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _choose(names: Collection[str], where: str) -> list[str]:
    partitions.refuse_versioned(names, where)
    names = sorted(name for name in names if not _is_hidden(PurePosixPath(name).parts))
    tables = [name for name in names if format_suffix(name) in SUFFIXES or partitions.is_part(name)]
    texts, others = list(filter(_is_text, names)), list(filter(is_word_or_pdf, names))
    opened = list(filter(can_open, others))
    only_notes = all(map(is_note, texts))
    # A PDF or two beside the tables explain them, and a table beside many PDFs lists them.
    is_of_tables = tables and only_notes and len(opened) <= len(tables) + 1
    chosen = tables if is_of_tables else sorted(texts + opened)
    cure = INSTALL_EXTRA if len(opened) < len(others) else None
    if not chosen:
        raise InputError(
            f"{where} holds no text files ({', '.join(TEXT_SUFFIXES)} or no extension) and no "
            f"tables; {cure or 'save the documents as plain text, PDF or .docx'}."
        )
    foreign = [name for name in names if format_suffix(name) in _UNREAD_DOCUMENTS]
    if unread := sorted({*others, *foreign, *tables}.difference(chosen)):
        warnings.warn(
            f"Only the {'tables' if is_of_tables else 'documents'} in {where} were read, and not "
            + unread[0]
            + f" or {len(unread) - 1:,} more" * (len(unread) > 1)
            + f"; {cure or 'name those on their own, as text, PDF, .docx or tables'}.",
            StickbreakWarning,
            stacklevel=2,
        )
    return chosen


def _is_hidden(parts: Iterable[str]) -> bool:
    return any(
        part.startswith((".", "~$")) or part == "__MACOSX" or partitions.is_bookkeeping(part)
        for part in parts
    )


def _walk(folder: Path) -> Iterator[Path]:
    """Follow links to folders elsewhere, but enter none twice."""
    root = folder.resolve()
    entered = {root}
    for parent, subfolders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        shown, subfolders[:] = sorted(name for name in subfolders if not _is_hidden([name])), []
        for name in shown:
            place = Path(parent, name).resolve()
            is_inward = place.is_relative_to(root) or root.is_relative_to(place)
            if place not in entered and not (is_inward and Path(parent, name).is_symlink()):
                entered.add(place)
                subfolders.append(name)
        own = ownership.own_files(Path(parent))  # The results of an earlier run are no input.
        for path in (Path(parent, name) for name in names):
            if path.is_file() and (path.name not in own or ownership.is_edited(path, own)):
                yield path


def _refuse(error: OSError) -> NoReturn:
    raise unreadable(Path(error.filename), error) from None
