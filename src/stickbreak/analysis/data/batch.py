"""Some rows of input, read and prepared."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from stickbreak.analysis.output.spreadsheet import read_csv, write_csv
from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus
from stickbreak.sources.readers.whole_files import PROBLEM, UNREADABLE
from stickbreak.storage import nested
from stickbreak.table.columns import within_range
from stickbreak.text_store import PackedTexts, Texts, take_texts

_STATUSES = np.array(["ok", "empty", "no_known_words", "invalid"], object)


@dataclass(frozen=True)
class Batch:
    """Rows of numbers have a corpus without words, and rows of text have values without columns."""

    rows: pd.DataFrame  # The ids and the user's other columns.
    tokens: Ints  # Each row's known words, or its usable numbers.
    status: Array
    corpus: Corpus
    values: Floats  # (n_rows, n_columns), NaN where a cell holds no number
    texts: Texts | BagsOfWords = ()
    repeats: Flags | None = None  # Rows to answer but not to fit, if duplicates are dropped.

    @classmethod
    def of_text(
        cls, rows: pd.DataFrame, corpus: Corpus, texts: Texts | BagsOfWords, repeats: Flags | None
    ) -> Self:
        is_damaged = corpus.blank & (
            PROBLEM in rows and rows[PROBLEM].isin([UNREADABLE]).to_numpy()
        )
        faults = [is_damaged, corpus.blank, corpus.row_lengths == 0]
        status = _STATUSES.take(np.select(faults, [3, 1, 2]))
        no_numbers = np.zeros((len(rows), 0))
        return cls(rows, corpus.row_lengths, status, corpus, no_numbers, texts, repeats)

    @classmethod
    def of_numbers(cls, rows: pd.DataFrame, values: Floats) -> Self:
        values = within_range(values)
        tokens = np.isfinite(values).sum(axis=1)
        status = _STATUSES.take(np.where(tokens, 0, 3))
        no_words = Corpus.of_words(np.zeros(0), np.zeros(len(rows), np.int64), 0)
        return cls(rows, tokens, status, no_words, values)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def usable(self) -> Flags:
        return np.asarray(self.status == "ok")

    @property
    def prose(self) -> Texts:
        """The texts that can be quoted, if there are any."""
        return () if isinstance(self.texts, BagsOfWords) else self.texts

    def take(self, rows: Ints) -> Self:
        by_row = self.rows.iloc[rows], self.tokens[rows], self.status[rows]
        texts = take_texts(self.texts, rows)
        return type(self)(*by_row, self.corpus.take(rows), self.values[rows], texts)

    def distinct(self) -> Self:
        """The rows to fit."""
        return self if self.repeats is None else self.take(np.flatnonzero(~self.repeats))

    def followed_by(self, later: Self) -> Self:
        both = self, later
        texts = chain.from_iterable(each.prose or [""] * len(each) for each in both)
        repeats = [np.zeros(len(b), bool) if b.repeats is None else b.repeats for b in both]
        return type(self)(
            pd.concat([self.rows, later.rows], ignore_index=True),
            np.r_[self.tokens, later.tokens],
            np.r_[self.status, later.status],
            self.corpus.followed_by(later.corpus),
            np.r_[self.values, later.values],
            PackedTexts.of(texts) if self.prose or later.prose else (),
            np.concatenate(repeats) if any(map(np.any, repeats)) else None,
        )

    def without_columns(self) -> Self:
        """With only the ids, and what `of_text` takes a row's status from."""
        return replace(self, rows=self.rows.filter(["id", PROBLEM]))

    def to_arrays(self) -> dict[str, Array]:
        write_csv(self.rows, rows := io.StringIO())
        arrays: dict[str, Array] = {"rows": np.frombuffer(rows.getvalue().encode(), np.uint8)}
        arrays |= nested("corpus", self.corpus.to_arrays() if self.corpus.n_words else {})
        arrays |= {"values": self.values} if self.values.size else {}
        arrays |= {} if self.repeats is None else {"repeats": self.repeats}
        return arrays | nested("texts", vars(PackedTexts.of(self.prose)) if self.prose else {})


def stored_rows(arrays: Mapping[str, Array]) -> pd.DataFrame:
    """The `rows` of what `Batch.to_arrays` returned."""
    return read_csv(io.StringIO(arrays["rows"].tobytes().decode()))


def source_rows(ids: list[str], columns: pd.DataFrame) -> pd.DataFrame:
    """The ids, then the user's other columns. One of those that is called id is renamed."""
    name = "id"
    while name in columns:
        name = f"source_{name}"
    return pd.concat([pd.Series(ids, name="id"), columns.rename(columns={"id": name})], axis=1)
