"""The sufficient statistics of a topic sampler, with the priors that they are weighed against."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Floats, Ints, TopicIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.averages import moved
from stickbreak.inference.topics.word_tables import (
    DenseTable,
    SparseTable,
    WordTable,
    count_word_topics,
)
from stickbreak.kernels.topics import tallies
from stickbreak.kernels.topics.drawn_topics import PIN
from stickbreak.kernels.vectors import padded
from stickbreak.parallel.threads import ONE_THREAD, Threads

MAX_TOPICS = 65_000  # Slots are numbered in 16 bits, and some must be spare.
KERNELS = "auto", "dense", "sparse"

_SPARSE_FROM = 450  # Topics.


def uses_sparse_table(kernel: str, n_topics: int) -> bool:
    return kernel == "sparse" or (kernel == "auto" and n_topics >= _SPARSE_FROM)


@dataclass
class TopicCounts:
    """Topics live in slots, as many as `width`. A slot whose `doc_prior` is zero is spare.

    Each token's topic is kept by a `Sweeper`, since it may lie on another machine.
    """

    tokens: Tokens
    doc_prior: Floats  # (width,)
    word_prior: float
    table: WordTable
    topic_totals: Counts  # (width,)
    anchors: Anchors  # The table and the totals include these.
    kernel: str = "dense"

    @classmethod
    def of(
        cls,
        tokens: Tokens,
        topics: TopicIds,
        doc_prior: Floats,
        word_prior: float,
        anchors: Anchors | None = None,
        kernel: str = "dense",
    ) -> Self:
        shape = n_words, width = len(tokens.frequencies), padded(len(doc_prior))
        anchors = anchors or Anchors.none(n_words)
        totals = np.pad(anchors.totals, (0, width - len(anchors))).astype(np.int32)
        counts = anchors.counts.T.tocsr().astype(np.int32)
        counts.resize(shape)
        table: WordTable
        if uses_sparse_table(kernel, int(np.count_nonzero(doc_prior))):
            own = count_word_topics(tokens.words, topics, shape)
            totals += own.sum(axis=0, dtype=np.int32)
            table = _sparse_table(sparse.csr_array(counts + own), tokens, anchors)
        else:
            table = DenseTable.of(counts)
            tallies.add_word_counts(tokens.words, topics, table.layout, totals)
        doc_prior = np.pad(doc_prior, (0, width - len(doc_prior)))
        return cls(tokens, doc_prior, word_prior, table, totals, anchors, kernel)

    @property
    def width(self) -> int:
        return len(self.doc_prior)

    @property
    def n_topics(self) -> int:
        return int(np.count_nonzero(self.doc_prior))

    @property
    def n_words(self) -> int:
        return len(self.tokens.frequencies)

    @property
    def word_totals(self) -> Ints:
        return np.asarray(self.tokens.frequencies + self.anchors.counts.sum(axis=0))

    @property
    def masses(self) -> Floats:
        """Each slot's total, with the prior's."""
        return self.topic_totals.astype(np.float64) + self.n_words * self.word_prior

    @property
    def own_totals(self) -> Ints:
        """Each slot's tokens, without its anchor."""
        return np.pad(-self.anchors.totals, (0, self.width - len(self.anchors))) + self.topic_totals

    def add(self, changes: CountMatrix) -> None:
        """Add changes of shape (n_words, width)."""
        self.table.add(changes)
        self.topic_totals += changes.sum(axis=0, dtype=np.int32)

    def move(self, before: TopicIds, after: TopicIds, threads: Threads) -> None:
        """Follow every token from one topic to another, or to the same."""
        self.topic_totals += self.table.move(self.tokens.words, before, after, threads)

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Hold the tokens of seed words in their topics while tokens move.

        Their cells are raised so far that any kernel all but surely draws the same topic again. No
        other token reads those cells, and the totals stay, so its step is unchanged.
        """
        if self.anchors.pins is None:
            yield
            return
        slots, words = self.anchors.pins.nonzero()
        cells = np.full(len(words), PIN, np.int32), (words, slots)
        self.table.add(sparse.csr_array(cells, (self.n_words, self.width)))
        try:
            yield
        finally:
            self.table.add(-sparse.csr_array(cells, (self.n_words, self.width)))

    def choose_table(self) -> None:
        """Switch between the dense and the sparse table, if the number of topics calls for it."""
        is_sparse = isinstance(self.table, SparseTable)
        if uses_sparse_table(self.kernel, self.n_topics) != is_sparse:
            counts = self.table.to_sparse()
            if is_sparse:
                self.table = DenseTable.of(counts)
            else:
                self.table = _sparse_table(counts, self.tokens, self.anchors)

    def spare_slots(self, at_least: int = 0, threads: Threads = ONE_THREAD) -> Ints:
        """Return the spare slots, after widening the tables if there are too few."""
        if (wanted := self.n_topics + at_least) > self.width:
            self.keep(np.arange(self.width), padded(wanted), threads)
        return np.flatnonzero(self.doc_prior == 0)

    def merge(self, targets: Ints, threads: Threads) -> None:
        """Move each slot's counts and prior to its target. A target must stay where it is."""
        moving = np.flatnonzero(targets != np.arange(self.width))
        self.table.regroup(targets, self.width, threads)
        for by_slot in (self.topic_totals, self.doc_prior):
            by_slot[targets[moving]] += by_slot[moving]
            by_slot[moving] = 0

    def keep(self, slots: Ints, width: int, threads: Threads) -> Ints:
        """Move `slots`, which must hold every token, to the front of tables of a new width.

        Returns where each slot went.
        """
        targets = np.zeros(self.width, np.int64)
        targets[slots] = np.arange(len(slots))
        self.table.regroup(targets, width, threads)
        self.topic_totals = moved(self.topic_totals, slots, width)
        self.doc_prior = moved(self.doc_prior, slots, width)
        return targets


def _sparse_table(counts: CountMatrix, tokens: Tokens, anchors: Anchors) -> SparseTable:
    # In one sweep each token can add a topic to its word's list.
    anchored = np.bincount(anchors.counts.indices, minlength=len(tokens.frequencies))
    return SparseTable(counts, 2 * tokens.frequencies + anchored)
