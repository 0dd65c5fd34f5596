"""Prepared text as flat arrays: word ids in reading order, grouped into passages and rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Flags, Ints, WordIds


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
