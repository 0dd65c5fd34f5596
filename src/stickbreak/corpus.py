"""Prepared text as flat arrays: word ids in reading order, grouped into passages and rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Flags, Ints, WordIds
from stickbreak.storage import checked, checked_starts


@dataclass(frozen=True)
class Corpus:
    """The known words of some texts, in order, with the place that each passage came from.

    Every row has at least one passage, even a row with no words. A row that was not cut has
    exactly one.
    """

    words: WordIds  # (n_tokens,) indices into the vocabulary
    n_words: int  # the size of that vocabulary
    passage_starts: Ints  # (n_passages + 1,) where each passage starts in `words`
    passage_spans: Ints  # (n_passages, 2) its start and end, in characters of its row's text
    row_starts: Ints  # (n_rows + 1,) each row's first passage
    unknown: Ints  # (n_passages,) words that are neither function words nor in the vocabulary
    blank: Flags  # (n_rows,) whether the text was missing or only white space

    @property
    def n_rows(self) -> int:
        return len(self.row_starts) - 1

    @property
    def passage_lengths(self) -> Ints:
        return np.diff(self.passage_starts)

    @property
    def row_lengths(self) -> Ints:
        return np.diff(self.passage_starts[self.row_starts])

    def counts(self) -> CountMatrix:
        """Return the word counts of each passage, of shape (n_passages, n_words)."""
        ones = np.ones(len(self.words), np.int32)
        shape = len(self.passage_starts) - 1, self.n_words
        counts = sparse.csr_array((ones, self.words, self.passage_starts), shape=shape, copy=True)
        counts.sum_duplicates()
        return counts

    def sum_by_row(self, by_passage: Array) -> Array:
        return np.add.reduceat(by_passage, self.row_starts[:-1], axis=0)

    def to_arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if name != "n_words"}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_words: int) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        words = checked(arrays["words"], np.uint32, (None,), below=n_words)
        passage_starts = checked_starts(arrays["passage_starts"], len(words))
        n_passages = len(passage_starts) - 1
        row_starts = checked_starts(arrays["row_starts"], n_passages)
        return cls(
            words,
            n_words,
            passage_starts,
            checked(arrays["passage_spans"], np.int64, (n_passages, 2)),
            row_starts,
            checked(arrays["unknown"], np.int64, (n_passages,)),
            checked(arrays["blank"], np.bool_, (len(row_starts) - 1,)),
        )
