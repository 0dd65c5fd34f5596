"""The documents table: one row for each input row, in input order."""

import re
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.arrays import Array
from stickbreak.corpus import Corpus
from stickbreak.sources import Documents

DECIMALS = 6
_TYPES: dict[str, Any] = {
    "id": str,
    "status": str,
    "tokens": "int64",
    "topic": "Int64",
    "probability": "float64",
    "novelty": "float64",
}
_SHARE = re.compile(r"topic_\d+")


def source_rows(documents: Documents, n_before: int = 0) -> pd.DataFrame:
    """Return the ids and the user's other columns, renamed where they would clash with ours.

    Ids that are only row numbers count on from `n_before`.
    """
    ids, numbers = documents.ids, range(1, len(documents.ids) + 1)
    if n_before and documents.id_column is None and ids == list(map(str, numbers)):
        ids = [str(n_before + number) for number in numbers]
    rows, taken = {"id": pd.Series(ids)}, set(documents.columns)
    for name, column in documents.columns.items():
        free = str(name)
        if _is_ours(free.lower()):
            while free in taken:
                free = f"source_{free}"
            taken.add(free)
        rows[free] = column
    return pd.DataFrame(rows)


def text_status(corpus: Corpus) -> pd.DataFrame:
    tokens = corpus.row_lengths
    status = np.select([corpus.blank, tokens == 0], ["empty", "no_known_words"], "ok")
    return pd.DataFrame({"status": status, "tokens": tokens})


def choices(kind: str, probabilities: Array, ok: Array) -> pd.DataFrame:
    """Return each row's likeliest component and its probability. Only `ok` rows get one."""
    best = pd.Series(probabilities.argmax(axis=1), dtype="Int64")
    probability = pd.Series(probabilities.max(axis=1).round(DECIMALS))
    return pd.DataFrame({kind: best.where(ok), "probability": probability.where(ok)})


def documents_table(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([rows[["id"]], answers, rows.drop(columns="id")], axis=1)


def appended(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Join two tables. The earlier rows have no share of the topics that came after them."""
    table = pd.concat([earlier, later], ignore_index=True)
    ours = [name for name in later if _is_ours(str(name))]
    table = table[ours + [name for name in table if name not in ours]]
    new_shares = [name for name in ours if name not in earlier]
    table.loc[: len(earlier) - 1, new_shares] = np.where(
        earlier[["status"]] == "ok", 0, np.nan
    ).repeat(len(new_shares), axis=1)
    return table


def column_type(name: str) -> Any:
    """The type of a column of the table, when it is read back. The user's cells stay as typed."""
    return "float64" if _SHARE.fullmatch(name) else _TYPES.get(name, str)


def _is_ours(name: str) -> bool:
    return name in _TYPES or bool(_SHARE.fullmatch(name))
