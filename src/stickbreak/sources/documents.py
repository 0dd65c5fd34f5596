"""The one way in: any source becomes texts, ids and other columns, row for row."""

import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.sources.columns import (
    as_strings,
    find_column,
    guess_id_column,
    guess_text_column,
    match_column,
)
from stickbreak.sources.decoding import unreadable
from stickbreak.sources.folder import read_folder
from stickbreak.sources.formats import read_table
from stickbreak.sources.table import Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series | Iterable[str | None]


@dataclass(frozen=True)
class Documents:
    """One entry for each row of a source, in its order."""

    texts: list[str]  # "" where missing
    ids: list[str]  # as typed; else relative paths, or row numbers from 1
    columns: pd.DataFrame  # the other columns; cells from a file are strings, as typed
    text_column: str | None
    id_column: str | None
    encoding: str | None  # None for data that was already in memory


def read_documents(
    source: Source,
    *,
    text: str | None = None,
    id: str | None = None,
    encoding: str | None = None,
    usual_text: str | None = None,
    usual_id: str | None = None,
) -> Documents:
    """Read a file, a folder, a DataFrame or some strings. A lone string is a path.

    `text` and `id` name columns that must exist. `usual_text` and `usual_id` name those that a
    saved model was fitted on, which are used if they exist. Otherwise the columns are guessed.
    """
    loaded = _load(source, encoding)
    if isinstance(loaded, Documents):
        if text is not None or id is not None:
            raise InputError("A folder or a list of texts has no columns; drop --text and --id.")
        return loaded

    frame = loaded.frame
    if frame.empty:
        raise InputError("The table has no rows of data; give one with at least one document.")
    names = list(frame.columns)
    text = match_column(names, usual_text) if text is None else find_column(names, text)
    if id is not None:
        id = find_column(names, id)
    elif len(names) > 1:
        others = _without(frame, text)
        id = match_column(others.columns, usual_id) or guess_id_column(others)
    if text is None:
        text = guess_text_column(_without(frame, id) if len(names) > 1 else frame)
    return Documents(
        texts=as_strings(frame[text]),
        ids=_row_numbers(len(frame)) if id is None else as_strings(frame[id]),
        columns=_without(frame, text, id),
        text_column=text,
        id_column=id,
        encoding=loaded.encoding,
    )


def _load(source: Source, encoding: str | None) -> Table | Documents:
    """Return a table, or at once the documents of a source that has no columns to choose from."""
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's raises on "~name.csv"
        return _from_folder(path, encoding) if _is_folder(path) else read_table(path, encoding)
    if isinstance(source, pd.DataFrame):
        return Table.of_frame(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | Mapping):
        return _from_strings(source)
    raise InputError(
        f"Cannot read documents from a value of type {type(source).__name__}; "
        "give a path, a DataFrame or a list of strings."
    )


def _is_folder(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except OSError as error:
        raise unreadable(path, error) from None


def _from_folder(folder: Path, encoding: str | None) -> Documents:
    files = read_folder(folder, encoding)
    encodings = {file.encoding for file in files.values()} - {"ascii"}
    texts = [file.text for file in files.values()]
    return _plain(texts, list(files), ", ".join(sorted(encodings)) or "ascii")


def _from_strings(source: Iterable[Any]) -> Documents:
    items = list(source)
    if not items:
        raise InputError("There are no documents; give at least one text.")
    for number, item in enumerate(items, 1):
        if not isinstance(item, str) and pd.isna(item) is not True:
            raise InputError(
                f"Document {number} is of type {type(item).__name__}; give each one as a string."
            )
    texts = [str(item) if isinstance(item, str) else "" for item in items]
    return _plain(texts, _row_numbers(len(texts)), None)


def _plain(texts: list[str], ids: list[str], encoding: str | None) -> Documents:
    no_columns = pd.DataFrame(index=pd.RangeIndex(len(texts)))
    return Documents(texts, ids, no_columns, text_column=None, id_column=None, encoding=encoding)


def _without(frame: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    return frame.drop(columns=[name for name in names if name is not None])


def _row_numbers(n_rows: int) -> list[str]:
    return [str(number) for number in range(1, n_rows + 1)]
