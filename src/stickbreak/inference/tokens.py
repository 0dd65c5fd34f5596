"""The tokens of a corpus, and the schedule by which threads share them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from stickbreak.arrays import CountMatrix, Ints, WordIds
from stickbreak.kernels.topics.dense_sweep import STREAMS, Block
from stickbreak.kernels.topics.tallies import spell_out
from stickbreak.memory import scratch
from stickbreak.parallel.threads import equal_ranges

_LEAST_BLOCK = 20_000  # Tokens. Handing a smaller block to a thread costs more than it saves.
_MOST_BLOCKS = 32
_LARGE = 4 * _LEAST_BLOCK  # Tokens. Below this there is one block.
_LEAST_RUN = 4000  # Runs grow with the corpus: a million tokens make 126, a hundred million 1,251.


@dataclass(frozen=True)
class Tokens:
    """Documents and vocabulary, each cut into P ranges of equal token mass.

    A sweep has P rounds of P blocks, and the blocks of a round share no document and no word.
    P follows from the data alone, so one seed gives one result on any number of threads.
    """

    words: WordIds  # (n_tokens,) by document, then by ascending word
    doc_starts: Ints  # (n_docs + 1,)
    frequencies: Ints  # (n_words,)
    doc_ranges: list[tuple[int, int]]
    word_ranges: list[tuple[int, int]]
    is_large: bool = False  # Enough to be swept a document at a time, on any number of threads.

    @classmethod
    def from_counts(cls, counts: CountMatrix, n_blocks: int | None = None) -> Self:
        """With `n_blocks`, every sweep is in that many blocks, whatever the size."""
        words = scratch((int(counts.data.sum(dtype=np.int64)),), np.uint32)
        frequencies = np.zeros(counts.shape[1], np.int64)
        row_starts = counts.indptr.astype(np.int64)
        doc_starts = spell_out(row_starts, counts.indices, counts.data, words, frequencies)
        is_large = n_blocks is None and len(words) >= _LARGE
        n_blocks = n_blocks or default_n_blocks(len(words), len(doc_starts) - 1)
        doc_ranges = equal_ranges(doc_starts, n_blocks)
        word_ranges = equal_ranges(np.r_[0, frequencies.cumsum()], n_blocks)
        return cls(words, doc_starts, frequencies, doc_ranges, word_ranges, is_large)

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Ranges of documents, none without tokens: the tasks of any pass that needs no blocks."""
        starts, n_tokens = self.doc_starts, len(self.words)
        ranges = equal_ranges(starts, 1 + n_tokens // max(_LEAST_RUN, 8 * math.isqrt(n_tokens)))
        return [(first, end) for first, end in ranges if starts[first] < starts[end]]

    @property
    def n_docs(self) -> int:
        return len(self.doc_starts) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.doc_starts)

    @cached_property
    def length_counts(self) -> tuple[Ints, Ints]:
        """The distinct lengths, and how many documents have each."""
        return np.unique(self.lengths, return_counts=True)

    @property
    def n_blocks(self) -> int:
        return len(self.doc_ranges)

    def round(self, number: int) -> list[Block]:
        """The documents rotate, so that a thread can keep its words' counts in its cache."""
        shifted = self.doc_ranges[number:] + self.doc_ranges[:number]
        return [
            Block(end_doc, *words, np.array([first_doc]), np.zeros((3, STREAMS), np.int64))
            for (first_doc, end_doc), words in zip(shifted, self.word_ranges, strict=True)
        ]


def default_n_blocks(n_tokens: int, n_docs: int) -> int:
    """Return a power of two, which divides evenly among the usual numbers of cores.

    Each round visits each document, so P also stays well below the length of a document.
    """
    most = min((n_tokens / _LEAST_BLOCK) ** 0.5, max(4, n_tokens / n_docs / 32), _MOST_BLOCKS)
    return 1 << max(int(most).bit_length() - 1, 0)
