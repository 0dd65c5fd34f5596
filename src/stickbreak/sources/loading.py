"""From any source to one table: one or several paths, a pipe, or an object in memory."""

import io
import os
import stat
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from stickbreak.errors import InputError
from stickbreak.sources import partitions
from stickbreak.sources.archives import (
    File,
    Files,
    StoredFile,
    as_path,
    format_suffix,
    read_each,
    read_file,
    read_standard_input,
    unreadable,
)
from stickbreak.sources.cells.long_cells import with_long_cells_stored
from stickbreak.sources.folder import is_document, is_note, printable, read_folder, read_zip
from stickbreak.sources.formats import read_table
from stickbreak.sources.objects import table_of_array, table_of_object
from stickbreak.sources.readers.references import holds_references
from stickbreak.sources.readers.whole_files import is_word_or_pdf, table_of_documents
from stickbreak.sources.table import Settings, Table
from stickbreak.sources.word_lists import read_vocabulary

STANDARD_INPUT = "-"


def load(source: Any, *, vocabulary: Any = None, **settings: Any) -> Table:
    """A lone string is a path, or "-" for a pipe. The keywords are those of `Settings`."""
    if isinstance(source, Table):
        return source
    words = None if vocabulary is None else read_vocabulary(vocabulary)
    if not (paths := as_paths(source)):
        if settings.get("split") is not None:
            raise InputError("--split is for files of text, and these rows are in memory; drop it.")
        return table_of_object(source, words)
    if isinstance(source, str) and not (
        source == STANDARD_INPUT or (source and os.path.lexists(paths[0]))
    ):
        raise InputError(
            f"There is no file or folder called {source[:200]!r}; check the path, or if this is a "
            "text, pass it in a list."
        )
    if len(paths) == 1 and format_suffix(paths[0].name) == ".npy":
        return table_of_array(_load_npy(paths[0]))
    return _load_files(paths, Settings(vocabulary=words, **settings))


def as_paths(source: object) -> list[Path] | None:
    """Return the paths that a source names, or None if it is data. Strings in a list are texts."""
    if isinstance(source, str | os.PathLike):
        return [as_path(source)]
    if isinstance(source, Sequence) and source and all(isinstance(s, os.PathLike) for s in source):
        return [as_path(item) for item in source]
    return None


def _load_files(paths: Sequence[Path], settings: Settings) -> Table:
    """Read each text file among several as a document, and stack the rows of tables."""
    files, is_lone = _gather(paths)
    has_rows = any((settings.format, settings.vocabulary is not None, settings.split is not None))
    if is_lone and is_word_or_pdf(name := printable(paths[0].name)):
        files, is_lone = {name: files[""]}, False
    if not (is_lone or has_rows) and all(map(is_document, files)):
        exports = {name: read for name, read in files.items() if not is_note(name)}
        if not exports or any(
            is_word_or_pdf(name) or not holds_references(read()) for name, read in exports.items()
        ):
            return table_of_documents(files, settings.encoding)
        files = exports
    tables, found = {}, read_each(partial(_table_of, settings, is_lone), list(files.values()))
    for name, table in zip(files, found, strict=True):
        if table:
            frame = table.frame if is_lone else with_long_cells_stored(table.frame)
            tables[name] = replace(table, frame=partitions.with_keys(frame, name))
    if not tables:
        raise InputError(f"The parts in {paths[0]} are all empty; give a folder with some rows.")
    return Table.stack(tables)


def _table_of(settings: Settings, is_lone: bool, file: File) -> Table | None:
    """None for one of the empty parts that Spark leaves."""
    is_left = not (len(file.data) or is_lone) and partitions.is_part(PurePath(file.name).name)
    return None if is_left else read_table(file, settings)


def _gather(paths: Sequence[Path]) -> tuple[Files, bool]:
    """Return the files by their names, and whether just one was given, which has no name."""
    files: Files = {}
    for path in paths:
        name = printable(path.as_posix())
        for inner, read in _files_at(path).items():
            key = "/".join(filter(None, [name * (len(paths) > 1), inner]))
            if key in files:
                raise InputError(f"{key} is given twice; name each file once.")
            files[key] = read
    return files, "" in files


def _files_at(path: Path) -> Files:
    if path == Path(STANDARD_INPUT):
        return {"": read_standard_input}
    if _is_folder(path):
        return read_folder(path)
    if format_suffix(path.name) == ".zip":
        return read_zip(read_file(path))
    return {"": StoredFile.at(path)}


def _is_folder(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except OSError as error:
        raise unreadable(path, error) from None


def _load_npy(path: Path) -> Any:
    data = read_file(path).data
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except (ValueError, MemoryError):
        raise InputError(
            f"{path} is not a complete array of plain numbers; write it with numpy.save."
        ) from None
