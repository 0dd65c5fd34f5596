"""Prepared text as flat arrays: word ids in reading order, grouped into passages and rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Flags, Ints, WordIds
from stickbreak.memory import STRETCH, Spool
from stickbreak.storage import checked, checked_starts
from stickbreak.validation import within_token_limit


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

    @classmethod
    def of_words(cls, words: Array, lengths: Ints, n_words: int) -> Self:
        """Rows that came from no text, each as one passage."""
        n, starts = len(lengths), offsets(lengths)
        spans, unknown = np.zeros((n, 2), np.int64), np.zeros(n, np.int64)
        words = words.astype(np.uint32, copy=False)
        return cls(words, n_words, starts, spans, np.arange(n + 1), unknown, lengths == 0)

    @property
    def n_rows(self) -> int:
        return len(self.row_starts) - 1

    @property
    def passage_lengths(self) -> Ints:
        return np.diff(self.passage_starts)

    @property
    def row_lengths(self) -> Ints:
        return np.diff(self.passage_starts[self.row_starts])

    @property
    def passage_rows(self) -> Ints:
        return np.arange(self.n_rows).repeat(np.diff(self.row_starts))

    def parts(self, most_rows: int = STRETCH) -> Iterator[Self]:
        """Yield runs of whole rows that are small enough to work on at once."""
        marks = np.arange(0, len(self.words), STRETCH)
        by_tokens = self.passage_starts[self.row_starts].searchsorted(marks)
        cuts = np.unique(np.r_[by_tokens, 0 : self.n_rows : most_rows, self.n_rows])
        return (self.between(first, end) for first, end in pairwise(cuts))

    def between(self, first_row: int, end_row: int) -> Self:
        passages = slice(self.row_starts[first_row], self.row_starts[end_row])
        starts = self.passage_starts[passages.start : passages.stop + 1]
        return type(self)(
            self.words[starts[0] : starts[-1]],
            self.n_words,
            starts - starts[0],
            self.passage_spans[passages],
            self.row_starts[first_row : end_row + 1] - passages.start,
            self.unknown[passages],
            self.blank[first_row:end_row],
        )

    def take(self, rows: Ints) -> Self:
        passages = runs(self.row_starts, rows)
        return type(self)(
            self.words[runs(self.passage_starts, passages)],
            self.n_words,
            offsets(self.passage_lengths[passages]),
            self.passage_spans[passages],
            offsets(np.diff(self.row_starts)[rows]),
            self.unknown[passages],
            self.blank[rows],
        )

    def keeping(self, choose: Callable[[Self], Flags]) -> Self:
        """Keep the tokens that `choose` marks. It is given each of the `parts` in turn."""
        words, lengths = Spool(), Spool()
        for part in self.parts():
            kept = choose(part)
            words.write(part.words[kept])
            lengths.write(np.diff(offsets(kept)[part.passage_starts]))
        starts = offsets(lengths.to_array(np.int64))
        return replace(self, words=words.to_array(np.uint32), passage_starts=starts)

    def followed_by(self, later: Self) -> Self:
        """The later rows' vocabulary may be larger."""
        return type(self)(
            np.r_[self.words, later.words],
            later.n_words,
            np.r_[self.passage_starts, later.passage_starts[1:] + len(self.words)],
            np.r_[self.passage_spans, later.passage_spans],
            np.r_[self.row_starts, later.row_starts[1:] + len(self.unknown)],
            np.r_[self.unknown, later.unknown],
            np.r_[self.blank, later.blank],
        )

    def counts(self) -> CountMatrix:
        """Return the word counts of each passage, of shape (n_passages, n_words)."""
        values, columns, sizes = Spool(), Spool(), [np.zeros(0, np.int64)]
        for part in self.parts():
            # One sort of all the cells is several times as fast as a sort for each passage.
            rows = np.arange(len(part.unknown), dtype=np.int64) << 32
            cells = np.sort(rows.repeat(part.passage_lengths) | part.words)
            firsts = np.flatnonzero(np.diff(cells, prepend=-1) != 0)
            values.write(np.diff(firsts, append=len(cells)).astype(np.int32))
            columns.write(cells[firsts].astype(np.int32))  # The lower half.
            sizes.append(np.diff(firsts.searchsorted(part.passage_starts)))
        within_token_limit(len(self.words))
        starts = offsets(np.concatenate(sizes)).astype(np.int32)
        arrays = values.to_array(np.int32), columns.to_array(np.int32), starts
        return sparse.csr_array(arrays, shape=(len(self.unknown), self.n_words))

    def sum_by_row(self, by_passage: Array) -> Array:
        if len(by_passage) == self.n_rows:
            return by_passage
        return np.add.reduceat(by_passage, self.row_starts[:-1], axis=0)

    def sparse_sum_by_row(self, by_passage: CountMatrix) -> CountMatrix:
        n = len(self.unknown)
        summing = sparse.csr_array((np.ones(n), np.arange(n), self.row_starts), (self.n_rows, n))
        return sparse.csr_array(summing @ by_passage).sorted_indices()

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


def offsets(lengths: Array) -> Ints:
    """Return where each of some consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def stable_order(keys: Array) -> Ints:
    """As a stable `argsort` of whole numbers from 0 to 2³¹, in a fifth of the time."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def sampled(lengths: Ints, most_tokens: int, most_docs: int | None = None) -> Ints:
    """Return, in order, a fixed random choice of the documents that are not empty.

    It takes a hundred even if they have more tokens.
    """
    docs = np.random.default_rng(0).permutation(np.flatnonzero(lengths))[:most_docs]
    return np.sort(docs[: max(lengths[docs].cumsum().searchsorted(most_tokens), 100)])


def runs(starts: Ints, chosen: Array) -> Ints:
    """Return the positions within some of the runs that begin at `starts`, end to end."""
    lengths = starts[1:][chosen] - starts[chosen]
    places = np.repeat(starts[chosen] - offsets(lengths)[:-1], lengths)
    places += np.arange(len(places))
    return places
