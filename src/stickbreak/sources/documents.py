"""The one way in: any source becomes texts, ids and other columns, row for row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import (
    as_strings,
    as_token,
    each_string,
    find_column,
    guess_id_column,
    guess_text_column,
    has_long_cells,
    holds_tokens,
    match_column,
    mended,
    split_names,
    with_long_cells_read,
)
from stickbreak.sources.counts import with_counts_as_bags
from stickbreak.sources.loading import load
from stickbreak.sources.table import Table
from stickbreak.text_store import PackedTexts, Texts

# A list of words as Python, JSON or DuckDB writes it into a cell.
_WRITTEN_LIST = re.compile(r"\[[^\[\]]*\]")
_WRITTEN_TOKEN = re.compile(r"""'([^']*+)'|"([^"]*+)"|([^,\s][^,]*+)""")


@dataclass(frozen=True)
class Documents:
    """One entry for each row of a source, in its order."""

    texts: Texts | BagsOfWords  # "" where missing
    ids: list[str]  # as typed; else relative paths, or row numbers from 1
    columns: pd.DataFrame  # the other columns; cells from a file are strings, as typed
    text_column: str | None  # several are joined by commas
    id_column: str | None
    encoding: str | None  # None unless the source was a file of text
    tokenised: bool = False  # whether the words are those between spaces, as they are
    notes: tuple[str, ...] = ()  # on how the source was read


def read_documents(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    usual_text: str | None = None,
    usual_id: str | None = None,
    apart: Sequence[str] = (),
    tokenised: bool = False,
    **settings: Any,
) -> Documents:
    """Read any source that `load` takes, with its settings.

    `text` and `id` name columns that must exist. `usual_text` and `usual_id` name those that a
    saved model was fitted on, which are used if they exist. Otherwise the columns are guessed,
    though never from those in `apart`.
    """
    table = load(source, tokenised=tokenised, **settings)
    if len(table.frame) == 0 or (table.frame.empty and table.bags is None):
        raise InputError("The table has no rows of data; give one with at least one document.")

    if table.fixed:
        if text not in (None, "text") or id is not None:
            raise InputError(
                "This source has no columns to choose from; drop --text and --id, "
                "or if it is a table, give --format csv."
            )
        texts, id = ["text"] if table.bags is None else [], "id" if "id" in table.frame else None
    else:
        texts = _named_texts(table, text, usual_text)
        spared = {match_column(table.frame.columns, name) for name in apart}
        if not texts and table.bags is None:
            table = with_counts_as_bags(table, (*apart, id, usual_id))
        id = _choose_id(table, texts, id, usual_id, spared)
        if not texts and table.bags is None:
            free = _without(table.frame, *{id, *spared})
            texts = [guess_text_column(free if len(free.columns) else table.frame, tokenised)]
    table.require_everywhere(texts)
    frame, hidden = table.frame, (name for name in texts if name != table.title_column)
    tokenised = tokenised or {holds_tokens(frame[name].tolist()) for name in texts} == {True}
    return Documents(
        texts=_joined(frame, texts, tokenised) if table.bags is None else table.bags,
        ids=_row_numbers(len(frame)) if id is None else as_strings(frame[id]),
        columns=with_long_cells_read(_without(frame, *hidden, id)),
        text_column=None if table.fixed else ",".join(texts) or None,
        id_column=None if table.fixed else id,
        encoding=table.encoding,
        tokenised=tokenised,
        notes=table.notes,
    )


def _joined(frame: pd.DataFrame, names: list[str], tokenised: bool) -> Texts:
    parts = zip(*(_each_text(frame[name], tokenised) for name in names), strict=True)
    joined = (row[0] if len(row) == 1 else "\n\n".join(filter(None, row)) for row in parts)
    large = any(has_long_cells(frame[name]) for name in names)
    return PackedTexts.of(joined) if large else list(joined)


def _each_text(column: "pd.Series[Any]", tokenised: bool) -> Iterator[str]:
    """A list of words has spaces put between them, and a list of sentences line breaks."""
    for cell, written in zip(column.tolist(), each_string(column), strict=True):
        if isinstance(cell, list | tuple | np.ndarray):
            parts = list(map(str, cell))
            yield mended(" ".join(map(as_token, parts)) if tokenised else "\n".join(parts))
        elif tokenised and _WRITTEN_LIST.fullmatch(written):
            yield " ".join(as_token("".join(t)) for t in _WRITTEN_TOKEN.findall(written[1:-1]))
        else:
            yield written


def _named_texts(
    table: Table, text: str | Sequence[str] | None, usual_text: str | None
) -> list[str]:
    """The columns that the user, a saved model or the format names, if any does."""
    names = list(table.frame.columns)
    if text is None:
        usual = split_names(names, usual_text) if usual_text else []
        text = list(filter(None, (match_column(names, n) for n in usual))) or table.text_columns
    wanted = split_names(names, text) if isinstance(text, str) else text
    return list(dict.fromkeys(find_column(names, name) for name in wanted))


def _choose_id(
    table: Table, texts: list[str], id: str | None, usual_id: str | None, spared: set[str | None]
) -> str | None:
    if id is not None:
        return find_column(table.frame.columns, id)
    if len(table.frame.columns) == 1 and table.bags is None:
        return None
    others = _without(table.frame, *texts)
    id = match_column(others.columns, usual_id) or guess_id_column(others)
    if id is None and table.bags is not None:  # The first column names the documents.
        first = [name for name in others.columns[:1] if name not in spared]
        id = next((name for name in first if others[name].astype(str).is_unique), None)
    return id


def _without(frame: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    return frame.drop(columns=[name for name in names if name is not None])


def _row_numbers(n_rows: int) -> list[str]:
    return [str(number) for number in range(1, n_rows + 1)]
