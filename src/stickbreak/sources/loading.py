"""From one or several paths to one table."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from stickbreak.errors import InputError
from stickbreak.sources.archives import (
    File,
    format_suffix,
    read_file,
    read_standard_input,
    unreadable,
)
from stickbreak.sources.folder import is_text, printable, read_folder, read_zip, table_of_texts
from stickbreak.sources.formats import read_table
from stickbreak.sources.table import Settings, Table

AnyPath: TypeAlias = str | os.PathLike[str]

STANDARD_INPUT = "-"


def as_paths(source: object) -> list[Path] | None:
    """Return the paths that a source names, or None if it is data. Strings in a list are texts."""
    if isinstance(source, str | os.PathLike):
        return [as_path(source)]
    if isinstance(source, Sequence) and source and all(isinstance(s, os.PathLike) for s in source):
        return [as_path(item) for item in source]
    return None


def as_path(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on "~name.csv"


def load_table(paths: Sequence[Path], settings: Settings) -> Table:
    """Read each text file among several as a document, and stack the rows of tables."""
    files: dict[str, File] = {}
    lone_file = False
    for path in paths:
        name = printable(path.as_posix())
        if name != STANDARD_INPUT and _is_folder(path):
            found = read_folder(path)
        else:
            file = read_standard_input() if name == STANDARD_INPUT else read_file(path)
            if format_suffix(name) == ".zip":
                found = read_zip(file)
            else:
                found, lone_file = {"": file}, len(paths) == 1
        for inner, file in found.items():
            key = "/".join(filter(None, [name * (len(paths) > 1), inner]))
            if key in files:
                raise InputError(f"{file} is given twice; name each file once.")
            files[key] = file

    only_texts = all(map(is_text, files)) and (settings.format, settings.vocabulary) == (None, None)
    if only_texts and not lone_file:
        return table_of_texts(files, settings.encoding)
    return Table.stack({name: read_table(file, settings) for name, file in files.items()})


def _is_folder(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except OSError as error:
        raise unreadable(path, error) from None
