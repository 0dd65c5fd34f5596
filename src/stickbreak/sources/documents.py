"""The one way in: any source becomes texts, ids and other columns, row for row."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import (
    as_strings,
    each_string,
    find_column,
    guess_id_column,
    guess_text_column,
    has_long_cells,
    match_column,
    split_names,
    with_long_cells_read,
)
from stickbreak.sources.loading import AnyPath, as_paths, load_table
from stickbreak.sources.table import Settings, Table
from stickbreak.sources.word_lists import read_vocabulary
from stickbreak.text_store import PackedTexts, Texts

Source: TypeAlias = (
    AnyPath | Sequence[os.PathLike[str]] | pd.DataFrame | pd.Series | Iterable[str | None]
)


@dataclass(frozen=True)
class Documents:
    """One entry for each row of a source, in its order."""

    texts: Texts | BagsOfWords  # "" where missing
    ids: list[str]  # as typed; else relative paths, or row numbers from 1
    columns: pd.DataFrame  # the other columns; cells from a file are strings, as typed
    text_column: str | None  # several are joined by commas
    id_column: str | None
    encoding: str | None  # None unless the source was a file of text


def read_documents(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    vocabulary: AnyPath | Iterable[str] | None = None,
    usual_text: str | None = None,
    usual_id: str | None = None,
    apart: Sequence[str] = (),
) -> Documents:
    """Read files, folders, a DataFrame or some strings. A lone string is a path, or "-" for a pipe.

    `text` and `id` name columns that must exist. `usual_text` and `usual_id` name those that a
    saved model was fitted on, which are used if they exist. Otherwise the columns are guessed,
    though never from those in `apart`.
    """
    if paths := as_paths(source):
        words = None if vocabulary is None else read_vocabulary(vocabulary)
        table = load_table(paths, Settings(encoding, format, sheet, header, words))
    else:
        table = _table_in_memory(source)
    frame = table.frame
    if len(frame) == 0 or (frame.empty and table.bags is None):
        raise InputError("The table has no rows of data; give one with at least one document.")

    if table.fixed:
        if text not in (None, "text") or id is not None:
            raise InputError(
                "This source has no columns to choose from; drop --text and --id, "
                "or if it is a table, give --format csv."
            )
        texts, id = ["text"] if table.bags is None else [], "id" if "id" in frame else None
    else:
        texts, id = _choose_columns(frame, text, id, usual_text, usual_id, apart)
    table.require_everywhere(texts)
    return Documents(
        texts=_joined(frame, texts) if table.bags is None else table.bags,
        ids=_row_numbers(len(frame)) if id is None else as_strings(frame[id]),
        columns=with_long_cells_read(_without(frame, *texts, id)),
        text_column=None if table.fixed else ",".join(texts),
        id_column=None if table.fixed else id,
        encoding=table.encoding,
    )


def _joined(frame: pd.DataFrame, names: list[str]) -> Texts:
    parts = zip(*(each_string(frame[name]) for name in names), strict=True)
    joined = (row[0] if len(row) == 1 else "\n\n".join(filter(None, row)) for row in parts)
    large = any(has_long_cells(frame[name]) for name in names)
    return PackedTexts.of(joined) if large else list(joined)


def _choose_columns(
    frame: pd.DataFrame,
    text: str | Sequence[str] | None,
    id: str | None,
    usual_text: str | None,
    usual_id: str | None,
    apart: Sequence[str],
) -> tuple[list[str], str | None]:
    names = list(frame.columns)
    if text is None and usual_text is not None:
        usual = [match_column(names, name) for name in split_names(names, usual_text)]
        text = list(filter(None, usual))
    wanted = split_names(names, text) if isinstance(text, str) else [] if text is None else text
    texts = list(dict.fromkeys(find_column(names, name) for name in wanted))
    if id is not None:
        id = find_column(names, id)
    elif len(names) > 1:
        others = _without(frame, *texts)
        id = match_column(others.columns, usual_id) or guess_id_column(others)
    free = _without(frame, *{id, *(match_column(names, name) for name in apart)})
    return texts or [guess_text_column(free if len(free.columns) else frame)], id


def _table_in_memory(source: Any) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return Table.of_frame(source)
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise InputError(
            f"Cannot read documents from a value of type {type(source).__name__}; "
            "give a path, a DataFrame or a list of strings."
        )
    items = list(source)
    if not items:
        raise InputError("There are no documents; give at least one text.")
    for number, item in enumerate(items, 1):
        if not isinstance(item, str) and pd.isna(item) is not True:
            raise InputError(
                f"Document {number} is of type {type(item).__name__}; give each one as a string."
            )
    return Table.of_texts([item if isinstance(item, str) else "" for item in items], None)


def _without(frame: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    return frame.drop(columns=[name for name in names if name is not None])


def _row_numbers(n_rows: int) -> list[str]:
    return [str(number) for number in range(1, n_rows + 1)]
